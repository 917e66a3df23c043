"""Edits of one transaction each. They take no study lock, so they succeed while a long operation runs."""

from streetsafe.storage.baselines import delete_baseline
from streetsafe.storage.database import Study
from streetsafe.storage.judgements import set_judgement
from streetsafe.storage.models import store_model
from streetsafe.storage.photos import reinstate_photos
from streetsafe.storage.problem_records import delete_planner_problems
from streetsafe.storage.stretches import rename_stretch
from streetsafe.storage.votes import erase_voter, set_voters_excluded
from streetsafe.storage.walks import delete_walk, set_walk_weighted

__all__ = [
    "delete_baseline",
    "delete_planner_problems",
    "delete_walk",
    "erase_voter",
    "reinstate_photos",
    "rename_stretch",
    "set_judgement",
    "set_rating_method",
    "set_survey_options",
    "set_voters_excluded",
    "set_walk_weighted",
    "store_model",
]


def set_rating_method(study: Study, method: str) -> None:
    """Store the `method` that computes ratings from votes."""
    with study.edit_settings() as settings:
        settings.rating_method = method


def set_survey_options(study: Study, *, is_adaptive: bool, photo_count: int) -> None:
    """Store the survey's pairing mode and its sample size `photo_count`."""
    with study.edit_settings() as settings:
        settings.adaptive = is_adaptive
        settings.survey_photos = photo_count
