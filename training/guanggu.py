"""Build the Guanggu example, and the roads of the Wuhan example.

Inference runs on the frames before they are blurred, as in any study. RIDE is the directory of frames. With --choose,
it must also contain their photos.csv (GCJ-02), and the photos are selected and blurred again: inspect every one
afterwards, and add missed regions to `EXTRA_BLUR_BOXES_CSV`.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import pandas as pd
import shapely
from PIL import ImageFilter

from streetsafe import cli, settings
from streetsafe.storage import photos
from streetsafe.storage.database import Study, open_study_directory
from streetsafe.workflows.results.photo_images import load_blurred_image
from training.example_export import export_example

DATA_DIRECTORY = settings.BUNDLE_DIRECTORY / "data"
EXAMPLE_DIRECTORY = DATA_DIRECTORY / "guanggu"
AUTHOR = "ylsislove"
LICENCE = "Mulan PSL v2"
METRIC_CRS = 32650
"""The UTM zone of Wuhan."""
FRAME_SPACING_METRES = 20
JPEG_QUALITY = 68
EXCLUDED_HIGHWAY_TYPES = ("cycleway", "footway", "path", "steps")
EXTRA_BLUR_BOXES_CSV = Path(__file__).with_name("guanggu-touch-ups.csv")
"""Model-labelled pixel boxes around possible heads and number plates that automatic blurring missed."""


def _run_command(*arguments: object) -> None:
    if cli.main([str(argument) for argument in arguments]):
        raise SystemExit(f"The command {arguments[0]} failed.")


def select_frames(ride_directory: Path) -> pd.DataFrame:
    """Return the rows of the ride's photos.csv for the first frame in every `FRAME_SPACING_METRES`."""
    frames = pd.read_csv(ride_directory / "photos.csv")
    points = geopandas.GeoSeries.from_xy(frames["lon"], frames["lat"], crs=4326).to_crs(METRIC_CRS)
    cumulative_metres = points.distance(points.shift()).fillna(0).cumsum()
    frames["date"] = frames.pop("time").str.partition(" ")[0]
    return frames[~(cumulative_metres // FRAME_SPACING_METRES).duplicated()]


def _create_analysed_study(ride_directory: Path, frames: pd.DataFrame, datum: str, work_directory: Path) -> Study:
    """Import `frames` into a new study, run inference with the detailed model, and return the study."""
    (work_directory / "frames").mkdir()
    for name in frames["photo"]:
        shutil.copyfile(ride_directory / name, work_directory / "frames" / name)
    frames.to_csv(work_directory / "frames.csv", index=False)
    _run_command(
        "import",
        work_directory / "Guanggu",
        work_directory / "frames",
        "--locations",
        work_directory / "frames.csv",
        "--datum",
        datum,
    )
    _run_command("analyse", work_directory / "Guanggu", "--model", settings.DETAILED_MODEL)
    return open_study_directory(work_directory / "Guanggu")


def _write_photos(study: Study) -> None:
    extra_blur_boxes = pd.read_csv(EXTRA_BLUR_BOXES_CSV, index_col="photo")
    shutil.rmtree(EXAMPLE_DIRECTORY / "photos", ignore_errors=True)
    (EXAMPLE_DIRECTORY / "photos").mkdir(parents=True)
    for photo_id, name, file in photos.read_photo_table(study)[["name", "file"]].itertuples():
        image = load_blurred_image(study, photo_id, file)
        assert image is not None
        for box in extra_blur_boxes[extra_blur_boxes.index == name].to_numpy().tolist():
            image.paste(image.filter(ImageFilter.GaussianBlur(4)).crop(box), box)
        image.save(EXAMPLE_DIRECTORY / "photos" / name, quality=JPEG_QUALITY, optimize=True, progressive=True)


def _write_features(study: Study) -> None:
    with study.open_transaction() as connection:
        for path in (EXAMPLE_DIRECTORY / "photos").iterdir():
            values = [photos.compute_digest(path.read_bytes()), AUTHOR, LICENCE, path.name]
            connection.execute("UPDATE photos SET digest = ?, author = ?, licence = ? WHERE name = ?", values)
    with study.edit_settings() as study_settings:
        study_settings.example = "guanggu"
    export_example(study, EXAMPLE_DIRECTORY, photos.read_photo_table(study).index)


def build_example(ride_directory: Path, *, reselect_frames: bool = False) -> None:
    """Rerun inference on the example's frames. With `reselect_frames`, also select and blur them again."""
    with TemporaryDirectory() as work_directory:
        if reselect_frames:
            study = _create_analysed_study(ride_directory, select_frames(ride_directory), "gcj02", Path(work_directory))
            _write_photos(study)
        else:
            frames = pd.read_csv(EXAMPLE_DIRECTORY / "photos.csv")[["name", *photos.LOCATION_COLUMNS]]
            study = _create_analysed_study(
                ride_directory, frames.rename(columns={"name": "photo", "taken": "date"}), "wgs84", Path(work_directory)
            )
        _write_features(study)


def _write_roads(roads: geopandas.GeoDataFrame, example_directory: Path) -> None:
    roads = roads[~roads.is_empty].explode().rename(columns={"highway": "road_class"})
    lines = roads.to_crs(METRIC_CRS).set_index(["name", "road_class"]).simplify(2).to_crs(4326)
    table = lines.to_wkt(rounding_precision=6).rename("wkt")
    table.to_csv(example_directory / "roads.csv", lineterminator="\n")


def write_example_roads(source_directory: Path) -> None:
    """Write both examples' roads. guanggu.geojson has more streets, so it takes precedence within its bounds."""
    city_roads = geopandas.read_file(source_directory / "city.geojson").replace({"name": {"": None}})
    _write_roads(city_roads, DATA_DIRECTORY / "wuhan")
    guanggu_roads = geopandas.read_file(source_directory / "guanggu.geojson")
    guanggu_bounds = shapely.box(*guanggu_roads.total_bounds)
    # The ride follows the carriageway and never enters the tunnel.
    guanggu_roads = guanggu_roads[
        ~guanggu_roads["highway"].isin(EXCLUDED_HIGHWAY_TYPES) & ~guanggu_roads["name"].str.endswith("通道", na=False)
    ]
    locations = pd.read_csv(EXAMPLE_DIRECTORY / "photos.csv")
    buffered_bounds = shapely.multipoints(locations[["lon", "lat"]]).envelope.buffer(0.012, join_style="mitre")
    roads = pd.concat([guanggu_roads, city_roads.clip(buffered_bounds - guanggu_bounds, keep_geom_type=True)]).dissolve(
        "osm_id"
    )
    _write_roads(roads.set_geometry(roads.line_merge()), EXAMPLE_DIRECTORY)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.guanggu", description=__doc__)
    parser.add_argument("ride", type=Path)
    parser.add_argument("--choose", action="store_true")
    parser.add_argument("--roads", type=Path, help="a folder with city.geojson and guanggu.geojson")
    args = parser.parse_args()
    build_example(args.ride, reselect_frames=args.choose)
    if args.roads:
        write_example_roads(args.roads)


if __name__ == "__main__":
    main()
