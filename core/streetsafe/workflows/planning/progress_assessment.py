"""Assessment of a study's progress since one of its baselines."""

from datetime import date, timedelta

import pandas as pd

from streetsafe.planning.baseline import Baseline
from streetsafe.planning.complaint_counts import ComplaintCounts, count_complaints
from streetsafe.planning.progress_assessment import (
    ProgressAssessment,
    add_work_statuses,
    describe_adopted_packages,
    locate_on_baseline,
)
from streetsafe.planning.repeat_photos import (
    build_photo_table,
    pair_repeat_photos,
    rescore_baseline_photos,
    select_later_photos,
)
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import baselines, complaint_records, models
from streetsafe.storage.database import Study
from streetsafe.storage.problem_records import read_problem_records
from streetsafe.workflows.planning.adoption import load_photo_ratings
from streetsafe.workflows.results.study_scores import compute_study_results


def load_adopted_packages(study: Study) -> pd.DataFrame | None:
    """Return `describe_adopted_packages` for the latest baseline, or None if no programme was adopted."""
    if not baselines.list_adoption_dates(study):
        return None
    baseline = baselines.read_baseline(study)
    return describe_adopted_packages(baseline, add_work_statuses(baseline.works, read_problem_records(study)))


def _count_later_complaints(study: Study, baseline: Baseline) -> ComplaintCounts | None:
    if baseline.complaints is None:
        return None
    records = complaint_records.read_complaints(study)
    located = records.assign(stretch=locate_on_baseline(records, baseline))
    since = baseline.summary.adopted + timedelta(days=1)
    return count_complaints(located, baseline.complaints.table["km"], since, date.today())


def _is_scored_as_baseline(photo_ids: pd.Index, photos: pd.DataFrame, baseline: Baseline) -> bool:
    """Return whether `photos`, scored by the baseline's model, has all of `photo_ids`, from the baseline's networks."""
    return bool(photos["feature_source"].reindex(photo_ids).isin(baseline.photos["feature_source"]).all())


def assess_progress(study: Study, results: StudyResults, baseline: Baseline) -> ProgressAssessment:
    """Return the progress since `baseline`. `results` are those of the active model.

    Later photos are scored by the baseline's model. If they lack its features, the active model scores both periods.
    """
    ratings = load_photo_ratings(study)
    current_photos = build_photo_table(results, ratings)
    model = models.load_study_model(study, baseline.summary.model_key)
    is_active = model.card == results.model.card
    photos = current_photos if is_active else build_photo_table(compute_study_results(study, model), ratings)
    later_photos = select_later_photos(current_photos, baseline)
    is_rescored = not _is_scored_as_baseline(later_photos.index, photos, baseline)
    if is_rescored:
        pairs = pair_repeat_photos(rescore_baseline_photos(baseline, current_photos), later_photos)
    else:
        pairs = pair_repeat_photos(baseline.photos, select_later_photos(photos, baseline))
    new_photos = current_photos[current_photos.index > baseline.summary.last_photo_id]
    return ProgressAssessment(
        baseline=baseline,
        records=read_problem_records(study)[["decision", "status", "shape"]],
        pairs=pairs,
        model=results.model if is_rescored else model,
        is_rescored=is_rescored,
        undated_count=int(new_photos["day"].isna().sum()),
        pending_count=results.pending_count,
        complaints=_count_later_complaints(study, baseline),
    )
