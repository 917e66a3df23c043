"""Edge-case input files: photos, tables and roads with unusual formats or defects.

The images are two of the fixture frames. All locations and votes are synthetic.
"""

import json
import shutil
import zipfile
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import numpy as np
import pandas as pd
import pillow_heif
import shapely
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from tests.support.frames import FRAME_PATHS

INJECTION_FILE_NAME = "IMG_{{7x7}}_[a](b)_=1+1.jpg"
"""Contains template, Markdown link and spreadsheet formula syntax."""
CLEAN_IMAGE_VARIANTS = [
    "rotated-exif6.jpg", "gps-zero-denominator.jpg", "gps-null-island.jpg", "gps-south-west.jpg", "cmyk.jpg",
    "rgba.png", "palette.png", "phone.heic", "web.webp", "really-png.jpg", "black-bars.jpg", "grey-16bit.png",
]  # fmt: skip
"""Files that contain the same image as clean.jpg."""
EXPECTED_REJECTION_REASONS = {
    "truncated.jpg": "damaged",
    "baidu-error.jpg": "not an image",
    "all-black.jpg": "blank",
    "empty.jpg": "empty",
}
EXIF_LOCATIONS = {
    "clean.jpg": (30.99, 103.62),
    "rotated-exif6.jpg": (30.99, 103.62),
    "gps-south-west.jpg": (-22.9068, -43.1729),
    "phone.heic": (30.9915, 103.6235),
}
A, B, C, D, E, F = "clean.jpg", "UPPER.JPG", "cmyk.jpg", "rgba.png", "palette.png", "web.webp"
TABLE_LOCATIONS = pd.DataFrame(
    {
        "lat": [30.99, 30.9912, 30.9924, 30.9886, 30.9873, 30.9931],
        "lon": [103.62, 103.6214, 103.6228, 103.6231, 103.6187, 103.6172],
    },
    pd.Index([A, B, C, D, E, F], name="photo"),
)
"""The contents of every location table, in WGS 84."""
_UTM_48N = {
    "x": [368237.06, 368372.39, 368507.72, 368531.16, 368109.21, 367973.96],
    "y": [3429310.80, 3429442.15, 3429573.51, 3429151.96, 3429013.07, 3429657.73],
}
_BD09 = {
    "lat": [30.9931092, 30.9943145, 30.9955215, 30.9917207, 30.9904048, 30.9962072],
    "lon": [103.6286409, 103.6300421, 103.6314428, 103.6317423, 103.6273390, 103.6258380],
}
_GPANO_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" GPano:ProjectionType="equirectangular"/>'
    b"</rdf:RDF></x:xmpmeta>"
)


def build_gps_tags(lat, lon):
    """Return EXIF GPS tags for `lat` and `lon`: degrees, minutes, seconds and the hemisphere reference."""

    def convert_to_dms(angle):
        return int(abs(angle)), int(abs(angle) * 60 % 60), abs(angle) * 3600 - 60 * int(abs(angle) * 60)

    return {
        GPS.GPSLatitude: convert_to_dms(lat),
        GPS.GPSLatitudeRef: "NS"[lat < 0],
        GPS.GPSLongitude: convert_to_dms(lon),
        GPS.GPSLongitudeRef: "EW"[lon < 0],
    }


def _encode_exif(gps, orientation=1):
    tags = Image.Exif()
    tags[Base.Orientation] = orientation
    tags.get_ifd(IFD.GPSInfo).update(gps)
    return tags.tobytes()


def write_edge_case_photos(directory):
    """Write 21 valid and invalid photo files to `directory`, plus macOS and Windows metadata files."""
    clean_image, second_frame_path = Image.open(FRAME_PATHS[0]), FRAME_PATHS[4]
    _write_geotagged_photos(directory, clean_image)
    _write_other_formats(directory, clean_image)
    (directory / "都江堰街景").mkdir()
    for name in ("UPPER.JPG", INJECTION_FILE_NAME, "都江堰街景/幸福路 01.jpg"):
        shutil.copyfile(second_frame_path, directory / name)
    collage = Image.new("RGB", (1024, 512), "grey")  # The grey lower half is the road; the horizon is at mid-height.
    for index, image in enumerate([clean_image, Image.open(second_frame_path)]):
        collage.paste(image.resize((512, 280)), (512 * index, 0))
    collage.save(directory / "panorama.jpg", quality=90, xmp=_GPANO_XMP)
    _write_invalid_files(directory)
    return directory


def _write_geotagged_photos(directory, clean_image):
    no_fix = dict.fromkeys([GPS.GPSLatitude, GPS.GPSLongitude], (IFDRational(0, 0),) * 3)
    for name, gps in {
        "clean.jpg": build_gps_tags(*EXIF_LOCATIONS["clean.jpg"]),
        "gps-south-west.jpg": build_gps_tags(*EXIF_LOCATIONS["gps-south-west.jpg"]),
        "gps-null-island.jpg": build_gps_tags(0, 0),
        "gps-zero-denominator.jpg": build_gps_tags(0, 0) | no_fix,
    }.items():
        clean_image.save(directory / name, quality=90, exif=_encode_exif(gps))
    rotated_exif = _encode_exif(build_gps_tags(*EXIF_LOCATIONS["rotated-exif6.jpg"]), orientation=6)
    clean_image.transpose(Image.Transpose.ROTATE_90).save(
        directory / "rotated-exif6.jpg", quality=90, exif=rotated_exif
    )
    heic_exif = _encode_exif(build_gps_tags(*EXIF_LOCATIONS["phone.heic"]))
    # The encoder's thread pool crashes under Wine.
    pillow_heif.from_pillow(clean_image).save(
        directory / "phone.heic", quality=70, exif=heic_exif, enc_params={"x265:pools": "none"}
    )


def _write_other_formats(directory, clean_image):
    clean_image.convert("CMYK").save(directory / "cmyk.jpg", quality=90)
    Image.fromarray(np.asarray(clean_image.convert("L"), np.uint16) * 257).save(directory / "grey-16bit.png")
    rgba_image = clean_image.convert("RGBA")
    rgba_image.paste((0, 0, 0, 0), (0, 0, 24, 24))
    rgba_image.save(directory / "rgba.png")
    clean_image.quantize(256).save(directory / "palette.png")
    clean_image.save(directory / "web.webp", quality=90)
    clean_image.save(directory / "really-png.jpg", "PNG")
    ImageOps.expand(clean_image, (0, 80)).save(directory / "black-bars.jpg", quality=90)


def _write_invalid_files(directory):
    content = (directory / "clean.jpg").read_bytes()
    (directory / "truncated.jpg").write_bytes(content[: len(content) // 2])
    quota_error = json.dumps({"status": 302, "message": "天配额超限，限制访问"}, ensure_ascii=False)
    (directory / "baidu-error.jpg").write_bytes(quota_error.encode())
    Image.new("RGB", (480, 410)).save(directory / "all-black.jpg")
    (directory / "empty.jpg").touch()
    (directory / "._clean.jpg").write_bytes(b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X".ljust(4096, b"\0"))
    (directory / "Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(1536, b"\0"))


def write_edge_case_tables(directory):
    """Write `TABLE_LOCATIONS` in several formats, vote tables for photos A to F, and a road shapefile."""
    TABLE_LOCATIONS.to_csv(directory / "photos.csv")
    chinese_csv = "都江堰街景采样点,,\n图片,纬度,经度\n" + TABLE_LOCATIONS.to_csv(header=False)
    (directory / "photos-gbk.csv").write_bytes(chinese_csv.encode("gbk"))
    TABLE_LOCATIONS.to_csv(directory / "photos-semicolons.csv", sep=";", decimal=",", encoding="utf-8-sig")
    table_with_empty_rows = TABLE_LOCATIONS.reset_index().reindex([0, 1, 2, -1, 3, 4, 5, -2, -3])
    table_with_empty_rows.to_excel(directory / "photos-empty-rows.xlsx", index=False, startrow=2)
    TABLE_LOCATIONS[["lon", "lat"]].set_axis(["lat", "lon"], axis=1).to_csv(directory / "photos-swapped.csv")
    pd.DataFrame(_UTM_48N, TABLE_LOCATIONS.index).to_csv(directory / "photos-metres.csv")
    pd.DataFrame(_BD09, TABLE_LOCATIONS.index).to_csv(directory / "photos-bd09.csv")
    first, second, third = _generate_ordered_votes(A, B, C)
    for name, rows in {
        "votes.csv": _generate_ordered_votes(A, B, C, D, E, F),
        "votes-cycle.csv": [(A, B, "left"), (B, C, "left"), (C, A, "left")],
        "votes-all-ties.csv": [(left, right, "equal") for left, right, _ in _generate_ordered_votes(A, B, C, D)],
        "votes-upset.csv": [*_generate_ordered_votes(A, B, C, D) * 3, (D, A, "left")],
        "votes-two-groups.csv": [*_generate_ordered_votes(A, B, C), *_generate_ordered_votes(D, E, F)],
        "votes-self.csv": [first, second, (B, B, "left"), third],
        "votes-unknown-winner.csv": [first, second, (A, B, "maybe"), third],
    }.items():
        pd.DataFrame(rows, columns=["left", "right", "winner"]).to_csv(directory / name, index=False)
    _write_gbk_roads(directory / "roads-gbk.zip")
    return directory


def _write_gbk_roads(output_path):
    """Write a zipped shapefile of two roads, 551 m and 638 m long, with GBK text and no .cpg file."""
    lines = shapely.linestrings([[(103.62, 30.99), (103.62, 30.99497)], [(103.62, 30.99), (103.62668, 30.99)]])
    roads = geopandas.GeoDataFrame({"名称": ["幸福路", "建设路"]}, geometry=lines, crs=4326)
    with TemporaryDirectory() as temporary_directory, zipfile.ZipFile(output_path, "w") as archive:
        roads.to_file(Path(temporary_directory, "roads.shp"), encoding="gbk")
        for suffix in ("shp", "shx", "dbf", "prj"):
            archive.write(Path(temporary_directory, f"roads.{suffix}"), f"roads.{suffix}")


def _generate_ordered_votes(*photos):
    """Return one vote per pair of `photos`. The earlier photo wins, alternating between left and right."""
    pairs = enumerate(combinations(photos, 2))
    return [(loser, winner, "right") if index % 2 else (winner, loser, "left") for index, (winner, loser) in pairs]
