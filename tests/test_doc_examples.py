"""Run every shell and Python example of the documentation, on generated files and mock services."""

import re
import shlex
import shutil
from itertools import combinations
from pathlib import Path

import geopandas
import pandas as pd
import pytest
import shapely
from PIL import Image

from streetsafe import settings
from streetsafe.plotting import basemaps
from tests.support import clips, frames, services
from tests.support.processes import find_free_port, manage_dask_processes

pytestmark = pytest.mark.slow
SCHEDULER_PORT = "8786"
DOC_PATHS = [settings.BUNDLE_DIRECTORY / "README.md", *sorted(settings.BUNDLE_DIRECTORY.glob("docs/*.md"))]


def collect_examples(language, pattern):
    return [
        pytest.param(source, id=f"{path.stem}-{index}")
        for path in DOC_PATHS
        for index, source in enumerate(re.findall(rf"```{language}\n(.*?)```", path.read_text("utf-8"), re.DOTALL))
        if re.search(pattern, source, re.MULTILINE)
    ]


def write_photo_inputs(ride_photo_directory):
    Path("photos").mkdir()
    locations = pd.read_csv(ride_photo_directory / "photos.csv").iloc[::2]
    locations.to_csv("photos.csv", index=False)
    for name in locations["photo"]:
        shutil.copyfile(ride_photo_directory / name, Path("photos", name))
    votes = [(left, right, "left") for left, right in combinations(locations["photo"], 2)]
    pd.DataFrame(votes, columns=["left", "right", "winner"]).to_csv("votes.csv", index=False)


def write_gis_inputs():
    locations = pd.read_csv(frames.LOCATIONS_CSV)[["lat", "lon"]]
    road = shapely.LineString(locations[["lon", "lat"]].to_numpy())
    geopandas.GeoDataFrame({"name": ["Luoyu Road"]}, geometry=[road], crs=4326).to_file("roads.shp.zip")
    Path("roads.shp.zip").rename("roads.zip")
    Path("area.geojson").write_text(shapely.to_geojson(shapely.box(103.601, 30.981, 103.603, 30.983)))
    locations.assign(category="Lighting", date="2026-03-01").to_excel("hotline.xlsx", index=False)
    prices = {"Measure": "Bundle cables", "Problem": "cables", "Unit": "m", "Quantity per metre": 1, "Unit cost": 90}
    pd.DataFrame([prices]).to_excel("prices.xlsx", index=False)


def write_video_inputs():
    images = [Image.open(path) for path in frames.FRAME_PATHS[:3] for _ in range(2 * clips.FPS)]
    Path("clips").mkdir()
    shutil.copyfile(clips.write_clip(Path("clips/GX010042.MP4"), images), "clip.mp4")
    clips.write_track(Path("ride.gpx"), clips.generate_northward_track(30), clips.START_TIMESTAMP - 10)


@pytest.fixture
def example_home(tmp_path, monkeypatch, mock_server_factory, ride_photo_directory):
    """A new home and working directory with the files that the examples name. Every service is mocked."""
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    write_photo_inputs(ride_photo_directory)
    write_gis_inputs()
    write_video_inputs()
    osm_handler = services.create_openstreetmap_handler(103.6, 30.98, 6, 0.004)
    mock_server_factory(
        lambda path, _query, headers: osm_handler(path, {"q": "测试"}, headers), "NOMINATIM", "OVERPASS"
    )
    image_url = mock_server_factory(
        lambda _path, query, _headers: (200, services.encode_unique_jpeg(frames.FRAME_PATHS[0], str(query))), "BAIDU"
    )
    basemaps.save_basemap(basemaps.Basemap("own", image_url + "/{z}/{x}/{y}.png"))
    monkeypatch.setenv(settings.API_KEY_ENV_VAR, services.MockBaiduService.API_KEY)


def install_required_models(source, request):
    if "search" in source:
        request.getfixturevalue("installed_search_model")


@pytest.mark.parametrize("source", collect_examples("sh", r"^streetsafe "))
def test_shell_example_succeeds(source, example_home, cli, tmp_path, request):
    install_required_models(source, request)
    port = str(find_free_port())
    with manage_dask_processes(tmp_path) as start_dask:
        for line in source.replace(SCHEDULER_PORT, port).splitlines():
            program, *arguments = shlex.split(re.sub(r"^\w+=\S+ ", "", line), comments=True)
            if program == "dask":
                start_dask(*arguments, *([f"--port={port}"] if "scheduler" in arguments else ["--no-nanny"]))
                continue
            result = cli(*arguments)
            assert (program, result.status) == ("streetsafe", 0), f"{line}\n{result.err}"
            if "--out" in arguments:
                assert Path(arguments[arguments.index("--out") + 1]).stat().st_size > 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("source", collect_examples("python", "streetsafe"))
def test_python_example_succeeds(source, example_home, monkeypatch, request):
    install_required_models(source, request)
    monkeypatch.setattr(Image.Image, "show", lambda _image: None)
    namespace = {}
    exec(source, namespace)
    assert all(len(value) for value in namespace.values() if isinstance(value, pd.DataFrame))
    assert all(Path(name).is_file() for name in re.findall(r'to_file\("(.+?)"', source))
