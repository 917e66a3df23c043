"""Benchmark of commands and API calls by study size: `python -m benchmarks.studies [SIZE ...]`."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.synthetic_study import create_synthetic_study
from benchmarks.timing import STUDY_SIZES, TimingTable, time_call, time_command, use_temporary_home
from streetsafe import api
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.vision.variables import PAPER_VARIABLES
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training.runs import train_model


def benchmark_study_size(timings: TimingTable, photo_count: int, temporary_directory: Path) -> None:
    study = create_synthetic_study(photo_count)
    record_timing = partial(timings.add_timing, f"{photo_count:,} photos")
    record_timing("Scoring again from stored measurements", time_call(lambda: compute_study_results(study)))
    for layer in ("photos", "hot_spots"):
        record_timing(f"`api.read_study`, the `{layer}` layer", time_call(partial(api.read_study, study.name, layer)))
    record_timing("`analyse`, when there are no new photos", *time_command("analyse", study.name))
    record_timing("`train`, on up to 9,000 labels", *time_command("train", study.name, "--no-adopt"))
    record_timing(
        "Training, when PyTorch is already loaded",
        time_call(lambda: train_model(study, TrainingConfig(list(PAPER_VARIABLES)))),
    )
    if photo_count < 1000:
        record_timing("`evaluate`, without the image networks", *time_command("evaluate", study.name, "--image-models"))
    for suffix in (".csv", ".gpkg", ".xlsx"):
        record_timing(
            f"`export` to {suffix}",
            *time_command("export", study.name, "--out", temporary_directory / f"{photo_count}{suffix}"),
        )
    record_timing("`backup`", *time_command("backup", study.name, "--out", temporary_directory / f"{photo_count}.zip"))
    record_timing("`restore`", *time_command("restore", temporary_directory / f"{photo_count}.zip"))


def main(sizes: list[int]) -> None:
    with use_temporary_home() as temporary_directory:
        timings = TimingTable()
        train_model(create_synthetic_study(100), TrainingConfig(["sky"]))  # Warm-up: torch imports many modules lazily.
        for size in sizes:
            benchmark_study_size(timings, size, temporary_directory)
        print(timings)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:] or STUDY_SIZES)))
