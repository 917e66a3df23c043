import shutil

import pytest

from tests.support import frames


@pytest.fixture
def csv_factory(tmp_path):
    """Return a function that writes a CSV file from whitespace-separated `rows`."""

    def write_csv(name, rows):
        (tmp_path / name).write_text("\n".join(rows.split()), encoding="utf-8")
        return tmp_path / name

    return write_csv


@pytest.fixture
def photo_directory_factory(tmp_path):
    """Return a function that creates a directory of IMG_1.jpg, IMG_2.jpg, ... from the frames at `frame_indices`."""

    def create_directory(name, *frame_indices):
        (tmp_path / name).mkdir(parents=True)
        for file_number, frame_index in enumerate(frame_indices, 1):
            shutil.copyfile(frames.FRAME_PATHS[frame_index], tmp_path / name / f"IMG_{file_number}.jpg")
        return tmp_path / name

    return create_directory
