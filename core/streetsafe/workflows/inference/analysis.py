"""Runs inference on a study's photos. Results are stored in batches, so an interrupted run resumes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from itertools import batched
from pathlib import Path

import pandas as pd

from streetsafe.errors import InputError, PhotoError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.inference.local import (
    InferenceInput,
    InferenceRunner,
    compute_photo_embedding,
    extract_photo_features,
    run_locally,
)
from streetsafe.inference.network_config import NetworkConfig
from streetsafe.inference.pipeline import fetch_networks, get_embedding_id, load_pipeline
from streetsafe.parallel import WRITE_BATCH_SIZE
from streetsafe.photo_features import PhotoFeatures
from streetsafe.photo_status import PhotoStatus, select_usable_photos
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.scoring.camera_advice import format_camera_advice
from streetsafe.storage import feature_store, photos
from streetsafe.storage.database import Study
from streetsafe.storage.examples import require_user_study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.workflows.inference.model_selection import assign_initial_model
from streetsafe.workflows.inference.network_selection import (
    select_study_networks,
)

NIGHT_PHOTOS_MESSAGE = gettext_noop(
    "Night photos get no score, because the model has learned only from daytime photos. This study has {count:,}. "
    "To survey them, make a night study under “Set aside” on the Study page, or with `streetsafe after-dark`."
)


@dataclass
class InferenceSummary:
    """Result of an inference run. Jobs serialise it to JSON, so the field names are a stored format."""

    measured: int = 0
    set_aside: dict[str, RejectionReason] = field(default_factory=dict)
    """Rejection reason by photo name."""
    notes: list[Message] = field(default_factory=list)
    advice: list[Message] = field(default_factory=list)
    """Messages about camera mounting and night photos."""


def require_photo_copies(study: Study, pending_rows: pd.DataFrame) -> None:
    """Raise `InputError` if a file of `pending_rows` is missing. A missing file must not cause a photo's rejection."""
    for name, file in zip(pending_rows["name"], pending_rows["file"], strict=True):
        if not photos.get_photo_path(study, file).is_file():
            raise InputError(
                Message(
                    "The study's copy of the photo {name} is missing from {folder}. Move the study's \"photos\" "
                    "folder back to its original place, or import the photos again.",
                    name=name,
                    folder=study.directory,
                )
            )


def set_study_segmenter(study: Study, name: str | None) -> None:
    """Verify that the SegFormer `name` loads, then save it in the study's settings. None selects the bundled one."""
    if name:
        require_user_study(study)
    load_pipeline(NetworkConfig(name))
    with study.edit_settings() as settings:
        settings.segmenter = str(Path(name).absolute()) if name and Path(name).is_dir() else name


def compute_missing_embeddings(
    study: Study,
    backbone: str,
    photo_ids: pd.Index,
    progress: ProgressCallback = ignore_progress,
    runner: InferenceRunner = run_locally,
) -> str:
    """Store the `backbone` embedding of each of `photo_ids` that has a file but no embedding. Return the network id."""
    embedding_key = get_embedding_id(backbone, progress)
    pending_rows = select_usable_photos(photos.read_photo_table(study))
    pending_rows = pending_rows[
        pending_rows.index.isin(photo_ids.difference(feature_store.list_embedded_photo_ids(study, embedding_key)))
    ]
    if pending_rows.empty:
        return embedding_key
    require_photo_copies(study, pending_rows)
    network_config = NetworkConfig(study.settings.segmenter, backbone)
    fetch_networks(network_config, progress)
    quality_records = feature_store.read_quality_records(study)
    paths = {photo_id: photos.get_photo_path(study, file) for photo_id, file in pending_rows["file"].to_dict().items()}
    inputs = (InferenceInput(path, quality_record=quality_records.get(photo_id)) for photo_id, path in paths.items())
    results = zip(paths, runner(compute_photo_embedding, network_config, inputs), strict=True)
    for batch_index, batch in enumerate(batched(results, WRITE_BATCH_SIZE, strict=False)):
        embedding_rows = [
            (embedding_key, photo_id, result) for photo_id, result in batch if not isinstance(result, PhotoError)
        ]
        feature_store.store_feature_arrays(study, {}, {}, embedding_rows)
        progress(
            ProgressUpdate(
                gettext_noop("Measuring photos"), batch_index * WRITE_BATCH_SIZE + len(batch), len(pending_rows)
            )
        )
    return embedding_key


def _format_study_advice(study: Study) -> list[Message]:
    """Return the messages about the study's camera mounting and night photos."""
    quality_records = feature_store.read_quality_records(study).values()
    rejection_counts = photos.count_rejection_reasons(study)
    night_messages = (
        [Message(NIGHT_PHOTOS_MESSAGE, count=rejection_counts[RejectionReason.NIGHT])]
        if rejection_counts[RejectionReason.NIGHT]
        else []
    )
    return format_camera_advice(quality_records, rejection_counts[RejectionReason.OBSTRUCTED]) + night_messages


@with_study_lock(StudyOperation.ANALYSIS)
def run_inference(
    study: Study,
    network_config: NetworkConfig,
    progress: ProgressCallback = ignore_progress,
    runner: InferenceRunner = run_locally,
    *,
    check_all: bool = False,
) -> InferenceSummary:
    """Run inference on each photo that lacks features for `network_config`, and return the summary.

    With `check_all`, photos whose features were extracted without quality checks are reprocessed, which can change
    their scores.
    """
    segmenters = feature_store.read_features(study)["segmenter"]
    completed_ids = segmenters.index[segmenters == load_pipeline(NetworkConfig(network_config.segmenter)).segmenter.id]
    if check_all:
        completed_ids = completed_ids.difference(
            [
                photo_id
                for photo_id, quality_record in feature_store.read_quality_records(study).items()
                if not quality_record.checked
            ]
        )
    usable_rows = select_usable_photos(photos.read_photo_table(study))
    pending_rows = usable_rows.drop(completed_ids, errors="ignore")
    require_photo_copies(study, pending_rows)
    results: Iterable[PhotoFeatures | PhotoError] = ()
    if len(pending_rows):
        fetch_networks(network_config, progress)
        paths = (photos.get_photo_path(study, file) for file in pending_rows["file"])
        results = runner(
            extract_photo_features,
            network_config,
            map(InferenceInput, paths, pending_rows["status"] == PhotoStatus.REINSTATED, strict=True),
        )
    summary = InferenceSummary()
    with study.defer_stretch_sync() as deferring_study:
        for batch in batched(zip(pending_rows.index, results, strict=True), WRITE_BATCH_SIZE, strict=False):
            rejection_reasons = {
                photo_id: result.rejection_reason for photo_id, result in batch if isinstance(result, PhotoError)
            }
            feature_store.store_features(
                deferring_study, {photo_id: result for photo_id, result in batch if isinstance(result, PhotoFeatures)}
            )
            photos.reject_photos(deferring_study, rejection_reasons)
            summary.measured += len(batch) - len(rejection_reasons)
            summary.set_aside |= {
                pending_rows.at[photo_id, "name"]: rejection_reason
                for photo_id, rejection_reason in rejection_reasons.items()
            }
            progress(
                ProgressUpdate(
                    gettext_noop("Measuring photos"), summary.measured + len(summary.set_aside), len(pending_rows)
                )
            )
    if network_config.backbone:
        compute_missing_embeddings(study, network_config.backbone, usable_rows.index, progress, runner)
    summary.advice = _format_study_advice(study) if len(pending_rows) else []
    return summary


@with_study_lock(StudyOperation.ANALYSIS)
def analyse_study(
    study: Study, progress: ProgressCallback = ignore_progress, runner: InferenceRunner = run_locally
) -> InferenceSummary:
    """Run inference on the study's new photos for its active model, and return the summary."""
    notes = assign_initial_model(study, progress) if photos.has_photo_files(study) else []
    summary = run_inference(study, select_study_networks(study), progress, runner)
    return replace(summary, notes=notes)


def select_inference_runner(scheduler: str | None) -> InferenceRunner:
    """Return the runner for the Dask scheduler at the address `scheduler`, or the local runner if it is None."""
    if scheduler is None:
        return run_locally
    if find_spec("distributed") is None:
        raise InputError(Message('--scheduler needs Dask. Install it with: pip install "dask[distributed]"'))
    from streetsafe.inference.cluster import run_on_cluster

    return partial(run_on_cluster, scheduler)
