"""Photo sources that only the quality detectors need: night scenes, non-street images and panoramas."""

from pathlib import Path

import pandas as pd

from training.sources.git_tree import GitSource, GitTreeReader

_PEXELS = GitSource("jayeshsaita/Day-Night-Classifier", "af46618", "day_night_dataset")
_SOLAR = GitSource("LandscapeWL/SHAPClab_SolarRadiation_SpatiotemporalChanges", "94f147d", "processing_code")
EDGE_CASE_SOURCES = {
    "objects": (GitSource("EliSchwartz/imagenet-sample-images", "bc69043", ""), r".*\.JPEG"),
    "pexels-day": (_PEXELS, r"\w+/day/.*\.jpe?g"),
    "pexels-night": (_PEXELS, r"\w+/night/.*\.jpe?g"),
    "city-nights": (
        GitSource("jinyeying/nighttime_dehaze", "9fc73c5", "paired_data/clean_data"),
        r".*\.(png|jpe?g|JPG)",
    ),
    "panoramas-baidu": (_SOLAR, r".*/1\.streetview_original/.*\.jpg"),
    "panoramas-google": (GitSource("qianmingduowan/Sat2Density", "aee554d", "demo_img"), r".*groundview\.image\.png"),
    "panoramas-zensvi": (
        GitSource("koito19960406/ZenSVI", "905ef6d", "tests/data/input/visualization/images"),
        r".*\.jpg",
    ),
    "chicago": (GitSource("sumeetsk/NEXT-1", "cffb327", "examples/chicago_streetscore/chicagoimages"), r"\d\d?\.jpg"),
}
LONDON = GitSource("onatakca/geo-image-retrieval", "24d6118", "")


def write_edge_case_source(clones_directory: Path, name: str, output_directory: Path) -> None:
    """Extract the source `name` of `EDGE_CASE_SOURCES` to `output_directory`."""
    origin, pattern = EDGE_CASE_SOURCES[name]
    output_directory.mkdir(parents=True, exist_ok=True)
    with GitTreeReader(clones_directory, origin) as tree:
        for match in tree.match_paths(pattern):
            try:
                (output_directory / match[0].replace("/", "_")).write_bytes(tree.read_bytes(match[0]))
            except FileNotFoundError:
                continue  # A partial clone lacks the largest files.


def write_london_pairs(clones_directory: Path, pairs_path: Path, output_directory: Path) -> None:
    """Extract only the frames listed in `pairs_path`, to the `night` and `day` subdirectories."""
    with GitTreeReader(clones_directory, LONDON) as tree:
        for kind, paths in pd.read_csv(pairs_path, usecols=["night", "day"]).items():
            (output_directory / str(kind)).mkdir(parents=True, exist_ok=True)
            for path in paths:
                (output_directory / str(kind) / Path(path).name).write_bytes(tree.read_bytes(path))
