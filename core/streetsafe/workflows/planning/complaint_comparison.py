"""Loading of a study's complaint records, matched to stretches, for comparison with the scores."""

from collections.abc import Collection
from datetime import date

import numpy as np

from streetsafe.errors import InputError, require_one_of
from streetsafe.evaluation.complaint_rate_comparison import (
    ComplaintComparison,
    LocatedComplaints,
    compare_complaints,
)
from streetsafe.i18n import Message
from streetsafe.planning.priority import compute_exposure
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial import lines
from streetsafe.spatial.projections import create_points
from streetsafe.spatial.stretch_geometry import MAX_SNAP_DISTANCE_METRES
from streetsafe.storage import complaint_records
from streetsafe.storage.database import Study
from streetsafe.storage.layers import read_layer
from streetsafe.workflows.planning.study_loading import load_planning_context


def locate_complaints(study: Study, stretches: StretchScores) -> LocatedComplaints:
    """Return the study's complaint records, each with the nearest stretch within `MAX_SNAP_DISTANCE_METRES`."""
    records = complaint_records.read_complaints(study)
    table = stretches.table
    nearest = lines.find_nearest(
        lines.project_to_mercator(create_points(records)),
        lines.project_to_mercator(table["shape"].to_numpy()),
        MAX_SNAP_DISTANCE_METRES,
    )
    scored = table.dropna(subset="score")
    # A short traced stretch collects records from `MAX_SNAP_DISTANCE_METRES` beyond both ends.
    metres = scored["length_m"].where(scored["on_road"], scored["length_m"].clip(lower=2 * MAX_SNAP_DISTANCE_METRES))
    return LocatedComplaints(
        records[["day", "category"]].assign(stretch=np.append(table.index, -1)[nearest]),
        scored.assign(km=metres / 1000, people=compute_exposure(scored["shape"], read_layer(study, "weights"))),
    )


def compare_study_complaints(
    name: str, categories: Collection[str], start_date: date | None, end_date: date | None
) -> ComplaintComparison:
    """Run `compare_complaints` on the study `name` (a name or a directory). Reject an unknown category."""
    study, _, stretches = load_planning_context(name)
    located = locate_complaints(study, stretches)
    if located.records.empty:
        raise InputError(Message("This study has no records. Import a table of them first."))
    if (start_date or end_date) and located.records["day"].isna().all():
        raise InputError(
            Message("The records have no dates. Undo their import, and choose the column of dates when you repeat it.")
        )
    for category in categories:
        require_one_of(category, located.list_categories())
    return compare_complaints(located, categories, start_date, end_date)
