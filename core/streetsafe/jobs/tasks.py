"""Task registry of background jobs. Arguments and results are JSON; each task imports its workflow lazily."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from streetsafe.errors import NO_ANSWERS, Answers
from streetsafe.i18n import gettext_noop
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.progress import ProgressCallback, ProgressUpdate
from streetsafe.settings import API_KEY_ENV_VAR
from streetsafe.storage.database import Study, open_study_directory
from streetsafe.storage.locking import StudyOperation, lock_study

SURVEY_SERVING_STAGE = gettext_noop("The survey is open")
PHOTO_SUMMARY_TASKS = ("import", "download", "plan")
"""Tasks whose result describes the study's photos, and is outdated once their counts change."""
MANUAL_RESUME_TASKS = ("download", "survey", "restore")
"""Never resumed automatically: they spend money with an unstored API key, open a port, or add a study."""
TASKS_BEFORE_INSPECTION = ("import", "download", "analyse", "update", "adopt", "go_back")
"""These can leave photos to inspect, so each is followed by an "inspect" job."""


@dataclass(frozen=True)
class TaskContext:
    study_directory: str | None
    upload_directory: Path
    """The directory of uploaded files. Relative paths in task arguments are resolved against it."""
    progress: ProgressCallback

    @cached_property
    def study(self) -> Study:
        assert self.study_directory is not None
        return open_study_directory(Path(self.study_directory))


def _run_analyse_task(context: TaskContext, **choice: str | None) -> object:
    from streetsafe.workflows.inference.analysis import analyse_study, set_study_segmenter

    if "segmenter" in choice:
        set_study_segmenter(context.study, choice["segmenter"])
    return analyse_study(context.study, context.progress)


def _run_inspect_task(context: TaskContext, all_photos: bool = False) -> object:
    from streetsafe.workflows.results.inspection import inspect_study

    return inspect_study(context.study, context.progress, all_photos=all_photos)


def _run_update_task(context: TaskContext) -> object:
    from streetsafe.workflows.training.upgrades import upgrade_study

    return upgrade_study(context.study, context.progress)


def _run_import_task(
    context: TaskContext,
    sources: list[str],
    locations: str | None,
    datum: str,
    utc_offset: float | None,
    encoding: str | None = None,
    answers: Answers = NO_ANSWERS,
    sampling: dict[str, Any] | None = None,
) -> object:
    from streetsafe.rides.sampling_options import FrameSampling
    from streetsafe.workflows.ingestion.file_import import import_and_analyse

    paths = [context.upload_directory / source for source in sources]
    locations_path = context.upload_directory / locations if locations else None
    sampling_options = TypeAdapter(FrameSampling).validate_python(sampling or {})
    return import_and_analyse(
        context.study, paths, locations_path, datum, utc_offset, context.progress, encoding, answers, sampling_options
    )


def _run_after_dark_task(context: TaskContext) -> object:
    from streetsafe.workflows.ingestion.night_study import copy_night_photos

    return copy_night_photos(context.study, context.progress)


def _run_plan_task(context: TaskContext, spacing: float, count: int, fetch_roads: bool) -> object:
    from streetsafe.workflows.ingestion.sampling_plan import plan_points

    return plan_points(context.study, spacing, count, context.progress, refresh_roads=fetch_roads)


def _run_roads_task(context: TaskContext) -> object:
    from streetsafe.workflows.ingestion.sampling_plan import import_osm_roads

    return import_osm_roads(context.study, context.progress)


def _run_adopt_task(context: TaskContext, model: str) -> object:
    from streetsafe.storage import models
    from streetsafe.workflows.training.activation import activate_model

    activate_model(context.study, models.load_study_model(context.study, model), context.progress)
    return None


def _run_go_back_task(context: TaskContext, from_key: str) -> object:
    from streetsafe.workflows.training.activation import revert_model

    revert_model(context.study, from_key, context.progress)
    return None


def _run_get_model_task(context: TaskContext, source: str | None) -> object:
    from streetsafe.inference.pipeline import prepare_detailed_network

    prepare_detailed_network(source, context.progress)
    return None


def _run_get_search_task(context: TaskContext, source: str | None) -> object:
    from streetsafe.vision.network_download import SIGLIP, fetch_network

    fetch_network(source, context.progress, SIGLIP)
    return None


def _run_download_task(context: TaskContext, provider: str, rate: float, may_store: bool, ask_again: bool) -> object:
    from streetsafe.workflows.ingestion.downloads import download_photos

    api_key = os.environ.get(API_KEY_ENV_VAR, "")
    return download_photos(
        context.study, provider, api_key, rate, context.progress, may_store=may_store, retry_misses=ask_again
    )


def _run_survey_task(context: TaskContext, port: int, network: bool) -> object:
    from streetsafe.survey_server.server import serve_survey

    serve_survey(
        context.study,
        port,
        network,
        context.progress,
        lambda _port: context.progress(ProgressUpdate(SURVEY_SERVING_STAGE, 0, 0)),
    )
    return None


def _run_train_task(context: TaskContext, recipe: dict[str, Any], name: str | None) -> object:
    from streetsafe.workflows.training.runs import train_model

    return train_model(context.study, TrainingConfig(**recipe), name, context.progress)


def _run_evaluate_task(context: TaskContext, recipe: dict[str, Any], image_models: list[str]) -> object:
    from streetsafe.workflows.training.evaluations import evaluate_study

    evaluate_study(context.study, TrainingConfig(**recipe), image_models, progress=context.progress)
    return None


def _run_backup_task(context: TaskContext, target: str) -> object:
    from streetsafe.storage.backups import create_backup

    return target, create_backup(context.study, Path(target), context.progress)


def _run_restore_task(context: TaskContext, source: str) -> object:
    from streetsafe.storage.backups import restore_backup

    return restore_backup(context.upload_directory / source, progress=context.progress).name


TASKS: dict[str, Callable[..., object]] = {
    "analyse": _run_analyse_task,
    "inspect": _run_inspect_task,
    "update": _run_update_task,
    "import": _run_import_task,
    "after_dark": _run_after_dark_task,
    "backup": _run_backup_task,
    "restore": _run_restore_task,
    "plan": _run_plan_task,
    "roads": _run_roads_task,
    "download": _run_download_task,
    "survey": _run_survey_task,
    "train": _run_train_task,
    "adopt": _run_adopt_task,
    "go_back": _run_go_back_task,
    "get_model": _run_get_model_task,
    "get_search": _run_get_search_task,
    "evaluate": _run_evaluate_task,
}
TASK_OPERATIONS = {
    **dict.fromkeys(("import", "after_dark", "plan", "roads", "restore"), StudyOperation.IMPORT),
    **dict.fromkeys(("analyse", "update", "adopt", "go_back"), StudyOperation.ANALYSIS),
    **dict.fromkeys(("download", "get_model", "get_search"), StudyOperation.DOWNLOAD),
    "inspect": StudyOperation.INSPECTION,
    "backup": StudyOperation.BACKUP,
    "survey": StudyOperation.SURVEY,
    "train": StudyOperation.TRAINING,
    "evaluate": StudyOperation.EVALUATION,
}
"""The operation for which each of `TASKS` holds the study lock."""


def run_task(task: str, context: TaskContext, arguments: dict[str, Any]) -> object:
    """Run `task` with `arguments`, holding the lock of its study, if any, and return its result."""
    directory = context.study_directory
    with lock_study(Path(directory), TASK_OPERATIONS[task]) if directory else nullcontext():
        return TASKS[task](context, **arguments)
