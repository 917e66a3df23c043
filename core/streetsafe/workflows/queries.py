"""The read-only storage queries that the front ends display without further computation."""

from streetsafe.photo_status import PhotoStatus
from streetsafe.storage.baselines import list_adoption_dates, read_baseline
from streetsafe.storage.complaint_records import count_complaint_rows
from streetsafe.storage.feature_store import read_processed_locations, read_quality_record
from streetsafe.storage.imports import ImportRecord, get_import, list_imports
from streetsafe.storage.judgements import read_judgements
from streetsafe.storage.layers import POINT_LAYERS, LayerName, count_layer_features, read_layer
from streetsafe.storage.models import (
    get_model_directory,
    get_model_history,
    load_active_model,
    load_bundled_model,
    load_study_model,
    matches_time_of_day,
)
from streetsafe.storage.photos import count_photos_by_status, has_photo_files, read_photo_table, select_empty_points
from streetsafe.storage.readouts import list_taught_conditions, read_correction_revision, read_taught_labels
from streetsafe.storage.votes import count_voter_votes

__all__ = [
    "POINT_LAYERS",
    "ImportRecord",
    "LayerName",
    "PhotoStatus",
    "count_complaint_rows",
    "count_layer_features",
    "count_photos_by_status",
    "count_voter_votes",
    "get_import",
    "get_model_directory",
    "get_model_history",
    "has_photo_files",
    "list_adoption_dates",
    "list_imports",
    "list_taught_conditions",
    "load_active_model",
    "load_bundled_model",
    "load_study_model",
    "matches_time_of_day",
    "read_baseline",
    "read_correction_revision",
    "read_judgements",
    "read_layer",
    "read_photo_table",
    "read_processed_locations",
    "read_quality_record",
    "read_taught_labels",
    "select_empty_points",
]
