"""Report and shared map export benchmark: `python -m benchmarks.handover [SIZE ...]`."""

import io
import os
import shutil
import sys
from pathlib import Path

from PIL import Image

from benchmarks.synthetic_study import create_synthetic_study
from benchmarks.timing import TimingTable, time_command, use_temporary_home
from streetsafe.inference.pipeline import load_pipeline
from streetsafe.photo_features import QualityRecord
from streetsafe.storage import feature_store, photos
from streetsafe.storage.database import Study
from tests.support.frames import FRAME_PATHS

STUDY_SIZES = (1000, 45_412)
FULL_HD_SIZE = (1920, 1080)
MAX_HARD_LINKS = 1000
"""The approximate limit of hard links per file on Windows."""


def add_photo_files(study: Study) -> None:
    """Give each photo a file and a segmentation mask, from a fixture frame resized to `FULL_HD_SIZE`.

    File names are unique, so no photo hits the blurred-image cache entry of another.
    """
    photo_ids = photos.read_photo_table(study).index.tolist()
    file_names = {photo_id: f"{photos.compute_digest(str(photo_id).encode())}.jpg" for photo_id in photo_ids}
    group_count = len(FRAME_PATHS) * (1 + len(photo_ids) // (MAX_HARD_LINKS * len(FRAME_PATHS)))
    masks = {}
    for group in range(group_count):
        image = Image.open(FRAME_PATHS[group % len(FRAME_PATHS)]).resize(FULL_HD_SIZE)
        buffer = io.BytesIO()
        image.save(buffer, "JPEG", quality=90)
        link_target = photos.get_photo_path(
            study, photos.store_photo_file(study, buffer.getvalue(), f"frame-{group}", ".jpg")
        )
        mask = feature_store.encode_mask_png(load_pipeline().segmenter.segment_view(image)[0])
        for photo_id in photo_ids[group::group_count]:
            masks[photo_id] = mask
            photos.get_photo_path(study, file_names[photo_id]).parent.mkdir(exist_ok=True)
            photos.get_photo_path(study, file_names[photo_id]).hardlink_to(link_target)
    with study.open_transaction("photos") as connection:
        connection.executemany("UPDATE photos SET file = ?2 WHERE id = ?1", file_names.items())
    feature_store.store_feature_arrays(study, {}, masks, [], dict.fromkeys(photo_ids, QualityRecord()))


def _get_child_cpu_seconds() -> float:
    """Return the total CPU time of terminated child processes. It is always 0 on Windows."""
    times = os.times()
    return times.children_user + times.children_system


def benchmark_study_size(timings: TimingTable, photo_count: int, temporary_directory: Path) -> None:
    study = create_synthetic_study(photo_count)
    add_photo_files(study)
    column = f"{photo_count:,} photos"
    for command_name, suffix in (("report", ".docx"), ("report", ".html"), ("share", ".html")):
        output_path = temporary_directory / f"{command_name}{suffix}"
        shutil.rmtree(study.directory / "blurred", ignore_errors=True)
        cpu_seconds_start = _get_child_cpu_seconds()
        timings.add_timing(
            column, f"`{command_name}` to {suffix}", *time_command(command_name, study.name, "--out", output_path)
        )
        timings.set_cell(
            column,
            f"CPU seconds of `{command_name}` to {suffix}",
            f"{_get_child_cpu_seconds() - cpu_seconds_start:.1f}",
        )
        timings.set_cell(
            column, f"Size of the `{command_name}` {suffix} file", f"{output_path.stat().st_size / 1e6:.1f} MB"
        )


def main(sizes: list[int]) -> None:
    with use_temporary_home() as temporary_directory:
        timings = TimingTable()
        for size in sizes:
            benchmark_study_size(timings, size, temporary_directory)
        print(timings)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:] or STUDY_SIZES)))
