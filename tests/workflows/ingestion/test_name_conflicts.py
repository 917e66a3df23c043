import pytest

from streetsafe.storage import photos
from streetsafe.workflows.ingestion.file_import import import_files

pytestmark = pytest.mark.slow

DAY_1 = "photo,lat,lon IMG_1.jpg,30.99,103.621 IMG_2.jpg,30.99,103.622"
DAY_2 = DAY_1.replace("30.99", "31.05")


def get_latitudes(study):
    return photos.read_photo_table(study)["lat"].fillna(0).tolist()


@pytest.mark.parametrize("single_import", [True, False], ids=["with its folder", "after its folder"])
def test_duplicate_filenames_retain_locations_per_directory(study, photo_directory_factory, csv_factory, single_import):
    for name, frame_indices, rows in (("day1", (0, 1), DAY_1), ("day2", (2, 3), DAY_2)):
        locations_csv = csv_factory(f"{name}.csv", rows)
        import_files(study, [photo_directory_factory(name, *frame_indices)], locations_csv if single_import else None)
        if not single_import:
            import_files(study, [locations_csv])
    assert get_latitudes(study) == [30.99, 30.99, 31.05, 31.05]


@pytest.mark.parametrize("directory_option", ["day2", "2"])
def test_ambiguous_table_requires_directory_option(study, photo_directory_factory, csv_factory, cli, directory_option):
    import_files(study, [photo_directory_factory("day1", 0, 1)])
    import_files(study, [photo_directory_factory("day2", 2, 3)])
    locations_csv = csv_factory("gps.csv", DAY_2)
    assert "Which folder does gps.csv describe? Add --folder" in cli("import", study.name, locations_csv).err
    assert get_latitudes(study) == [0, 0, 0, 0]
    cli("import", study.name, locations_csv, "--folder", directory_option)
    assert get_latitudes(study) == [0, 0, 31.05, 31.05]


def test_table_with_deduplicated_names_is_unambiguous(study, photo_directory_factory, tmp_path):
    import_files(study, [photo_directory_factory("day1", 0)])
    import_files(study, [photo_directory_factory("day2", 1)])
    (tmp_path / "gps.csv").write_text("photo,lat,lon\nIMG_1.jpg,31,103.6\nIMG_1 (2).jpg,31.1,103.6")
    import_files(study, [tmp_path / "gps.csv"])
    assert get_latitudes(study) == [31, 31.1]
