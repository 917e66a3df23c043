import pytest
import shapely

from streetsafe.errors import InputError
from streetsafe.storage import layers, photos
from streetsafe.workflows.ingestion import sampling_plan
from streetsafe.workflows.ingestion.photo_import import import_photos
from tests.support.services import create_openstreetmap_handler

SQUARE = shapely.box(103.6, 31.0, 103.62, 31.02)


@pytest.mark.slow
def test_plan_command_geocodes_area_and_samples_roads(study, mock_server_factory, cli):
    mock_server_factory(create_openstreetmap_handler(103.6, 31, 6, 0.004), "NOMINATIM", "OVERPASS")
    result = cli("plan", study.name, "--place", "测试市", "--spacing", 100, "--points", 40)
    points, roads = photos.read_photo_table(study), layers.read_layer(study, "roads")
    assert result.status == 0
    assert len(points) == 40
    assert "Planned 40 of 2" in result.out
    assert {"东0路", "北5街"} < set(roads["name"])
    assert shapely.distance(shapely.union_all(roads["shape"]), shapely.points(points[["lon", "lat"]])).max() < 1e-5
    assert set(points["heading"]) <= {0, 90, 180, 270}
    assert "no boundary" in cli("plan", study.name, "--place", "Atlantis").err
    sampling_plan.plan_points(study, 100, 10)
    assert len(photos.read_photo_table(study)) == 10


def test_openstreetmap_failure_suggests_alternative_and_grid_works(study):
    sampling_plan.set_area_by_vertices(study, list(SQUARE.exterior.coords))
    with pytest.raises(InputError, match=r"no answer from.*import the roads from a file"):
        sampling_plan.import_osm_roads(study)
    assert sampling_plan.plan_points(study, 200, 30).planned == 30


@pytest.mark.slow
def test_new_points_do_not_reuse_filled_point_names(study, sample_photo_directory):
    sampling_plan.set_area_by_vertices(study, list(SQUARE.exterior.coords))
    sampling_plan.plan_points(study, 200, 10)
    sampling_plan.plan_points(study, 200, 10)
    for name, path in zip(
        photos.read_photo_table(study)["name"], sorted(sample_photo_directory.iterdir())[:10], strict=True
    ):
        import_photos(study, path.rename(sample_photo_directory / f"{name}.jpg"))
    assert sampling_plan.plan_points(study, 200, 20).planned == 10
    assert len(photos.select_empty_points(photos.read_photo_table(study))) == 10
