import shutil
from pathlib import Path

import pytest

from streetsafe.errors import InputError
from streetsafe.imagery.discovery import open_photos


@pytest.fixture
def source_directory(tmp_path):
    (tmp_path / "in" / "raw").mkdir(parents=True)
    for name in ("a.jpg", "raw/b.CR2", "c.docx", "Thumbs.db", "._a.jpg"):
        (tmp_path / "in" / name).write_bytes(b"x")
    return tmp_path / "in"


@pytest.mark.parametrize("zipped", [False, True])
def test_skipped_files_are_reported_except_system_files(source_directory, zipped):
    source = Path(shutil.make_archive(source_directory, "zip", source_directory)) if zipped else source_directory
    with open_photos(source) as photo_source:
        assert [str(note).split(": ")[1] for note in photo_source.notes] == ["2 (c.docx, raw/b.CR2)."]


def test_unsupported_clip_is_discovered_and_not_reported_as_skipped(source_directory):
    (source_directory / "d.avi").write_bytes(b"x")
    with open_photos(source_directory) as photo_source:
        assert list(photo_source.clips) == ["d.avi"]
        assert "d.avi" not in str(photo_source.notes[0])


def test_location_table_is_not_reported_as_skipped(source_directory):
    (source_directory / "photos.csv").touch()
    with open_photos(source_directory, locations_path=source_directory / "photos.csv") as photo_source:
        assert "photos.csv" not in str(photo_source.notes[0])


def test_symlinked_directory_is_reported_when_no_photos_exist(source_directory, tmp_path):
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "day 2").symlink_to(source_directory)
    with pytest.raises(InputError, match=r"Links to other folders that were skipped: 1 \(day 2\)"):
        open_photos(tmp_path / "links").__enter__()
