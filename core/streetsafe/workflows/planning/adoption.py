"""Adoption of a programme, which freezes a baseline in the study, and the spots to photograph again."""

from datetime import date

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, tr
from streetsafe.planning import baseline as freezing
from streetsafe.planning.baseline import Baseline, BaselineSummary
from streetsafe.planning.repeat_photos import build_photo_table, count_photos_between, list_repeat_spots
from streetsafe.planning.targets import compute_targets, select_works
from streetsafe.reports.gpx_writer import encode_gpx_route
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import baselines, models, votes
from streetsafe.storage.database import Study
from streetsafe.survey import ratings
from streetsafe.workflows.planning.audit import load_audit
from streetsafe.workflows.planning.problem_edits import get_last_photo_id
from streetsafe.workflows.planning.problem_list import build_problem_list, get_problem_types
from streetsafe.workflows.planning.programme import build_programme
from streetsafe.workflows.planning.targets import load_complaint_counts


def load_photo_ratings(study: Study) -> pd.Series:
    """Return the survey's rating by photo id, for the photos that have enough comparable votes."""
    valid_votes = ratings.select_valid_votes(votes.read_vote_table(study))
    return ratings.compute_reliable_ratings(valid_votes, study.settings.rating_method)


def _validate_adoption_date(adopted: date, photos: pd.DataFrame) -> None:
    if adopted > date.today():
        raise InputError(Message("The date of adoption, {day}, is in the future.", day=adopted.isoformat()))
    if later_count := count_photos_between(photos, adopted, date.today()):
        raise InputError(
            Message(
                "The baseline cannot be dated {day}, because the study has photos that were taken later ({count:,}). "
                "Choose a later date, or undo their import and add them again afterwards.",
                day=adopted.isoformat(),
                count=later_count,
            )
        )


def adopt_programme(
    study: Study, results: StudyResults, stretches: StretchScores, adopted: date | None = None
) -> Baseline:
    """Freeze and return the baseline of the study's current programme, dated `adopted` (by default today)."""
    adopted = date.fromordinal((adopted or date.today()).toordinal())  # A datetime loses its time.
    problems = build_problem_list(study, results, stretches)
    programme = build_programme(study, results, stretches, problems=problems)
    if message := freezing.explain_unadoptable(programme):
        raise InputError(message)
    all_photos = build_photo_table(results, load_photo_ratings(study))
    _validate_adoption_date(adopted, all_photos)

    works = select_works(programme.funded_projects, get_problem_types(study))
    extension_ids = problems.loc[problems["problem"].isin(works.index), "other_stretches"].explode().dropna()
    treated_ids = pd.Index(list({*works["stretch"], *extension_ids}))
    complaints = load_complaint_counts(study, stretches, adopted)
    audit = load_audit(study, results, stretches, problems).set_index("stretch")
    photos = freezing.freeze_photos(all_photos, stretches, treated_ids)
    stretch_table = freezing.freeze_stretches(stretches, treated_ids, photos, audit, complaints)
    is_followed = stretch_table["is_treated"] | stretch_table["is_comparison"]
    summary = BaselineSummary(
        adopted=adopted,
        model_key=models.store_model(study, results.model),
        currency=programme.currency,
        targets=compute_targets(works, complaints),
        complaint_period=(complaints.start, complaints.end) if complaints else None,
        done_problems=problems.loc[problems["status"] == "done", "problem"].tolist(),
        last_photo_id=get_last_photo_id(results),
    )
    baseline = Baseline(
        summary,
        stretch_table,
        photos[photos["stretch"].isin(stretch_table.index[is_followed])],
        freezing.locate_works(works, programme),
        freezing.freeze_packages(programme, stretches),
    )
    baselines.store_baseline(study, baseline)
    return baseline


def export_spots_gpx(baseline: Baseline) -> bytes:
    """Return the spots to photograph again as a GPX route. Each name states the heading, where it is known."""
    spots = list_repeat_spots(baseline)
    return encode_gpx_route(spots, spots["name"], tr("Spots to photograph again"))
