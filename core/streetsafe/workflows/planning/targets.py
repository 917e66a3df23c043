"""Loading of the countable targets of a study's programme."""

from datetime import date

from streetsafe.planning.complaint_counts import ComplaintCounts, count_complaints
from streetsafe.planning.programme import Programme
from streetsafe.planning.targets import Target, compute_targets, select_works
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.storage import complaint_records
from streetsafe.storage.database import Study
from streetsafe.workflows.planning.complaint_comparison import locate_complaints
from streetsafe.workflows.planning.problem_list import get_problem_types


def load_complaint_counts(study: Study, stretches: StretchScores, until: date) -> ComplaintCounts | None:
    """Return `count_complaints` for the study's records up to `until`, on its scored stretches."""
    if not complaint_records.count_complaint_rows(study):
        return None
    located = locate_complaints(study, stretches)
    return count_complaints(located.records, located.stretches["km"], None, until)


def load_targets(study: Study, stretches: StretchScores, programme: Programme) -> list[Target]:
    """Return the targets that adopting `programme` today would set."""
    works = select_works(programme.funded_projects, get_problem_types(study))
    return compute_targets(works, load_complaint_counts(study, stretches, date.today()))
