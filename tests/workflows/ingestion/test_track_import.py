import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from streetsafe.errors import InputError
from streetsafe.spatial.datums import convert_from_wgs84
from streetsafe.storage import imports, photos
from streetsafe.workflows.ingestion.file_import import import_files
from tests.support.frames import FRAME_PATHS

pytestmark = pytest.mark.slow


def test_photos_are_located_on_track_by_timestamp(edge_case_photo_directory, study, tmp_path):
    for name, time in (("on.jpg", "2024:05:01 16:00:30"), ("off.jpg", "2024:05:01 19:00:00")):
        tags = Image.Exif()
        tags.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = time
        Image.open(edge_case_photo_directory / "UPPER.JPG").save(tmp_path / name, exif=tags)
    points = "".join(
        f'<trkpt lat="{31 + n / 100}" lon="103.6"><time>2024-05-01T08:0{n}:00Z</time></trkpt>' for n in range(2)
    )
    (track := tmp_path / "ride.gpx").write_text(f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>')
    with pytest.raises(InputError, match="ahead of UTC"):
        import_files(study, [tmp_path], track)
    assert "no position for 1 of" in str(import_files(study, [tmp_path], track, utc_offset=8).notes[-1])
    assert photos.read_photo_table(study).set_index("name")["lat"].dropna().to_dict() == {
        "on.jpg": pytest.approx(31.005)
    }


@pytest.fixture
def long_track(tmp_path):
    """A GPX track from 01:00 to 03:59 UTC, heading north from latitude 31 at 0.0001 degrees per minute."""
    points = "".join(
        f'<trkpt lat="{31 + n / 10_000}" lon="103.6"><time>2024-05-01T0{1 + n // 60}:{n % 60:02}:00Z</time></trkpt>'
        for n in range(180)
    )
    (tmp_path / "long.gpx").write_text(f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>')
    return tmp_path / "long.gpx"


def write_timestamped_photo(directory, time, frame_index=0):
    directory.mkdir(exist_ok=True)
    tags = Image.Exif()
    tags.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"2024:05:01 {time}:00"
    Image.open(FRAME_PATHS[frame_index]).save(directory / f"{time.replace(':', '')}.jpg", exif=tags)
    return directory


def get_latitudes(study):
    return photos.read_photo_table(study)["lat"].fillna(0).round(6).tolist()


@pytest.mark.parametrize("method", ["with the folder", "alone", "correct"])
def test_offset_correction_relocates_photos_and_clears_off_track_locations(study, long_track, tmp_path, cli, method):
    photo_directory = write_timestamped_photo(write_timestamped_photo(tmp_path / "day", "08:30"), "10:00")
    import_files(study, [photo_directory], long_track, utc_offset=7)
    assert get_latitudes(study) == [31.003, 31.012]
    commands = {
        "with the folder": ["import", study.name, photo_directory, "--locations", long_track],
        "alone": ["import", study.name, long_track],
        "correct": ["correct", study.name, 1],
    }
    assert "hanged: 2." in cli(*commands[method], "--utc-offset", 8).out
    assert get_latitudes(study) == [0, 31.006]


def test_utc_offset_is_stored_per_import(study, long_track, tmp_path):
    import_files(study, [write_timestamped_photo(tmp_path / "one", "10:00")], long_track, utc_offset=8)
    import_files(study, [write_timestamped_photo(tmp_path / "two", "10:00", 1)], long_track, utc_offset=7)
    assert get_latitudes(study) == [31.006, 31.012]
    imports.undo_import(study, 1)
    assert get_latitudes(study) == [31.012]


def test_track_is_converted_from_specified_datum(study, long_track, tmp_path):
    import_files(study, [write_timestamped_photo(tmp_path / "day", "10:00")], long_track, "gcj02", utc_offset=8)
    table = photos.read_photo_table(study)
    lon, lat = convert_from_wgs84(table["lon"].to_numpy(), table["lat"].to_numpy(), "gcj02")
    assert [*lon, *lat] == pytest.approx([103.6, 31.006], abs=1e-7)
