"""Extract the photos that the bundled models are trained on.

CLONES contains each repository as <owner>+<name>/repo. Labelled photos are written to OUT/seg/<name>/{images,labels},
and the others to OUT/plain/<name>.
"""

import argparse
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from training.sources.edge_cases import EDGE_CASE_SOURCES, write_edge_case_source, write_london_pairs
from training.sources.git_tree import GitSource, GitTreeReader
from training.sources.labelled import ADE, ADE_CEILING, HANGZHOU_REPO, LABELLED_SOURCES, LabelledSample, read_ade_scenes
from training.sources.place_pulse import read_place_pulse_ids

UNLABELLED_SOURCES = {
    "hangzhou": GitSource(HANGZHOU_REPO, "c444fe1", "Streetview_Download/save_images"),
    "ride": GitSource(
        "ylsislove/Urban-Perception-Assessment-Based-on-CNN", "84ddf58", "代码和数据/可视化/static/images"
    ),
    "mapillary": GitSource("Streetwise/streetwise-data", "d180c9f", "images320"),
    "pulse": GitSource("Streetwise/streetwise-data", "a08a43c8", "imagesgoogle_cleaned"),
    "wuhan": GitSource("13282355090/test", "7dfead5", "image"),
    "baidu": GitSource("xiuwenni/urban-disorder-survey", "bd01af0", "docs/images"),
    "saudi": GitSource("kalthommusa/Visual-Pollution-Object-Detection", "0444122", "images"),
    "seattle": GitSource("ProjectSidewalk/validation-study", "bb77e4d", "seattle_gsv_download"),
    "streetpsych": GitSource("kywch/StreetPsych", "790bee9", "images_main"),
}
MACAO = GitSource("Ted1201/urban-street-perception", "92a4486", "assets/thumbnails")
ADE_FLOOR = 976
ADE_SKY = 2420


def write_unlabelled_photos(tree: GitTreeReader, output_directory: Path, stems: set[str] | None) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    for match in tree.match_paths(r"([^/]+)(?<!_mirror)\.jpg"):
        if stems is None or match[1] in stems:
            (output_directory / match[0]).write_bytes(tree.read_bytes(match[0]))


def write_zipped_photos(tree: GitTreeReader, output_directory: Path) -> None:
    for match in tree.match_paths(r".+\.zip"):
        with zipfile.ZipFile(io.BytesIO(tree.read_bytes(match[0]))) as archive:
            archive.extractall(output_directory)


def write_indoor_photos(tree: GitTreeReader, output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, photo, ids in read_ade_scenes(tree):
        if np.isin(ids, [ADE_CEILING, ADE_FLOOR]).any() and ADE_SKY not in ids:
            photo.convert("RGB").save(output_directory / name, quality=95)


def write_labelled_samples(samples: Iterator[LabelledSample], image_directory: Path, label_directory: Path) -> None:
    image_directory.mkdir(parents=True, exist_ok=True)
    label_directory.mkdir(parents=True, exist_ok=True)
    for name, photo, label in samples:
        (image_directory / name).write_bytes(photo)
        Image.fromarray(label).save((label_directory / name).with_suffix(".png"))


def write_wuhan_locations(directory: Path) -> None:
    """Write photos.csv from the file names in `directory`, which have the form month_number_lon_lat_heading."""
    names = pd.Series(sorted(path.name for path in directory.glob("*.jpg")), name="photo")
    fields = names.str.extract(r"(?P<date>\d+)_\d+_(?P<lon>[\d.]+)_(?P<lat>[\d.]+)_(?P<heading>\d+)")
    fields["date"] = fields["date"].str[:4] + "-" + fields["date"].str[4:]
    pd.concat([names, fields], axis=1).to_csv(directory / "photos.csv", index=False)


def main() -> None:
    names = [*UNLABELLED_SOURCES, "macao", "indoors", *LABELLED_SOURCES, *EDGE_CASE_SOURCES, "london"]
    parser = argparse.ArgumentParser("python -m training.sources", description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("scores", type=Path, help="the Place Pulse table; london/pairs.csv lies beside its folder")
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    args = parser.parse_args()
    for name in args.only:
        unlabelled_directory = args.out / "plain" / name
        labelled_directory = args.out / "seg" / name
        if name in LABELLED_SOURCES:
            origin, read_samples = LABELLED_SOURCES[name]
            with GitTreeReader(args.clones, origin) as tree:
                write_labelled_samples(read_samples(tree), labelled_directory / "images", labelled_directory / "labels")
        elif name in EDGE_CASE_SOURCES:
            write_edge_case_source(args.clones, name, unlabelled_directory)
        elif name == "london":
            write_london_pairs(args.clones, args.scores.parents[1] / "london" / "pairs.csv", args.out / name)
        elif name == "macao":
            with GitTreeReader(args.clones, MACAO) as tree:
                write_zipped_photos(tree, unlabelled_directory)
        elif name == "indoors":
            with GitTreeReader(args.clones, ADE) as tree:
                write_indoor_photos(tree, unlabelled_directory)
        else:
            with GitTreeReader(args.clones, UNLABELLED_SOURCES[name]) as tree:
                write_unlabelled_photos(
                    tree, unlabelled_directory, read_place_pulse_ids(args.scores) if name == "pulse" else None
                )
            if name == "wuhan":
                write_wuhan_locations(unlabelled_directory)


if __name__ == "__main__":
    main()
