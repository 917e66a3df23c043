import pytest
import shapely

from streetsafe.storage import imports, photos
from streetsafe.workflows.ingestion.file_import import import_files

pytestmark = pytest.mark.slow


@pytest.fixture
def wuhan_study(study, photo_directory_factory, csv_factory):
    import_files(
        study, [photo_directory_factory("own", 0)], csv_factory("own.csv", "photo,lat,lon IMG_1.jpg,30.5,114.3")
    )
    return study


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [("other.jpg", "1,023 km from the rest of the study"), ("IMG_1.jpg", "would move 1 of the photos")],
)
def test_distant_table_requires_confirmation(wuhan_study, csv_factory, cli, name, expected_message):
    distant_csv = csv_factory("other.csv", f"photo,lat,lon {name},30.99,103.62")
    result = cli("import", wuhan_study.name, distant_csv)
    assert result.status == 2
    assert expected_message in result.err
    assert "--allow-far" in result.err
    assert photos.read_photo_table(wuhan_study)["lon"].tolist() == [114.3]
    cli("import", wuhan_study.name, distant_csv, "--allow-far")
    assert photos.read_photo_table(wuhan_study)["lon"].iloc[-1] == 103.62


def test_distant_photos_and_layers_require_confirmation(
    wuhan_study, edge_case_photo_directory, photo_directory_factory, csv_factory, cli, tmp_path
):
    (tmp_path / "roads.geojson").write_text(shapely.to_geojson(shapely.LineString([(103.6, 31), (103.7, 31)])))
    for arguments in (
        [edge_case_photo_directory / "clean.jpg"],
        [
            photo_directory_factory("other", 1),
            "--locations",
            csv_factory("other.csv", "photo,lat,lon IMG_1.jpg,30.99,103.62"),
        ],
        [tmp_path / "roads.geojson", "--layer", "roads"],
    ):
        assert "km from the rest of the study" in cli("import", wuhan_study.name, *arguments).err
    assert len(imports.list_imports(wuhan_study)) == 1


def test_same_city_import_needs_no_confirmation(wuhan_study, csv_factory):
    assert import_files(wuhan_study, [csv_factory("north.csv", "photo,lat,lon north.jpg,30.8,114.3")]).added == 1
