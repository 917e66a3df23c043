"""Corpus of the quality detectors: source directories, the train/test split and photo labels."""

import zlib
from functools import cache
from pathlib import Path

import pandas as pd
from PIL import Image

from streetsafe import settings

STREET_PHOTO_COUNTS = {
    "plain/pulse": 750, "plain/mapillary": 650, "plain/wuhan": 300, "plain/hangzhou": 300, "plain/ride": 250,
    "seg/idd/images": 250, "seg/kitti/images": 50, "seg/camvid/images": 100,
}  # fmt: skip
"""The number of training photos from each directory."""
LOWER_CROP_COUNTS = {
    "plain/mapillary": 200,
    "plain/pulse": 150,
    "plain/wuhan": 40,
    "plain/hangzhou": 40,
    "seg/idd/images": 70,
}
"""The number of photos from each directory that are also used with their upper region cropped off."""
NON_STREET_PHOTO_COUNTS = {
    "plain/indoors": 400,
    "plain/objects": 450,
    "plain/pexels-day": 200,
    "plain/pexels-night": 300,
}
ENCLOSED_STREET_COUNT = 400
HOLDOUT_MODULUS = 4
"""One photo in this many is held out from training."""


@cache
def read_mapillary_labels() -> pd.DataFrame:
    """Return `kind` (day, night, covered or unclear) and `vehicle` (a fraction of the height), both model-labelled."""
    return pd.read_csv(Path(__file__).with_name("mapillary.csv"), index_col="photo")


def _get_group_key(path: Path) -> bytes:
    """Return a key that photos of one location share, so that they fall on the same side of the split."""
    if path.parent.name == "hangzhou":
        return path.name.split("_")[0].encode()
    if path.parent.name == "ride":
        return path.name[:5].encode()  # The minute of capture.
    if path.parents[1].name == "camvid":
        return path.stem[:-3].encode()
    return path.read_bytes()  # Some photos occur under two names.


@cache
def list_split_photos(directory: Path, *, held_out: bool) -> list[Path]:
    """Return the training or `held_out` photos in `directory`, deduplicated, in a deterministic shuffled order."""
    paths = sorted(path for path in directory.iterdir() if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    split_paths = [path for path in paths if (zlib.crc32(_get_group_key(path)) % HOLDOUT_MODULUS == 0) == held_out]
    labelled_last = sorted(split_paths, key=lambda path: path.name in read_mapillary_labels().index)
    paths_by_checksum = {zlib.adler32(path.read_bytes()): path for path in labelled_last}
    return sorted(paths_by_checksum.values(), key=lambda path: zlib.crc32(path.name.encode()))


def list_mapillary_photos(photo_directory: Path, query: str, *, held_out: bool) -> list[Path]:
    """Return the Mapillary photos whose labels match a pandas query."""
    names = read_mapillary_labels().query(query).index
    return [
        path for path in list_split_photos(photo_directory / "plain/mapillary", held_out=held_out) if path.name in names
    ]


def list_lane_photos(photo_directory: Path, *, held_out: bool) -> list[Path]:
    """Return ADE20K's alleys and roads, most of them photographed on foot. The list is model-labelled."""
    names = Path(__file__).with_name("lanes.txt").read_text(encoding="utf-8").split()
    return [
        path for path in list_split_photos(photo_directory / "seg/ade/images", held_out=held_out) if path.name in names
    ]


def list_enclosed_street_photos(photo_directory: Path) -> list[Path]:
    """Return the Place Pulse training photos with the largest wall and building share, which resemble corridors."""
    shares = pd.read_csv(settings.BUNDLE_DIRECTORY / "data/place-pulse/photos.csv", index_col="name")
    names = (shares["building"] + shares["wall"]).nlargest(ENCLOSED_STREET_COUNT).index
    return [path for path in list_split_photos(photo_directory / "plain/pulse", held_out=False) if path.name in names]


@cache
def load_dashboard_crops(photo_directory: Path, *, held_out: bool) -> list[Image.Image]:
    """Return real dashboards and bonnets, cropped from the bottom of Mapillary photos."""
    strips = []
    for path in list_mapillary_photos(photo_directory, "vehicle >= 0.12", held_out=held_out):
        photo = Image.open(path).convert("RGB")
        top = photo.height * (1 - read_mapillary_labels()["vehicle"][path.name])
        strips.append(photo.crop((0, top, photo.width, photo.height)))
    return strips
