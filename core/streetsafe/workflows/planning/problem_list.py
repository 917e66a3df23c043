"""Loading of a study's problem list, its problem types, and the reasons that the planner has dismissed."""

from datetime import date

import pandas as pd

from streetsafe.planning.problem_locations import find_record_stretches
from streetsafe.planning.problem_states import is_dismissed
from streetsafe.planning.problem_types import DEFAULT_ITEM, ProblemType, merge_problem_types
from streetsafe.planning.problems import ProblemProposals, merge_problems, propose_problems
from streetsafe.scoring.explanations import ExcludedTerms
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import problem_records, readouts
from streetsafe.storage.database import Study
from streetsafe.vision.counterfactuals import SHARE_TRANSFERS


def get_problem_types(study: Study) -> dict[str, ProblemType]:
    """Return the built-in problem types and the study's custom ones, including taught conditions, by name."""
    taught_items = dict.fromkeys(readouts.list_taught_conditions(study), DEFAULT_ITEM)
    return merge_problem_types(taught_items | study.settings.problem_types)


def build_problem_list(
    study: Study, results: StudyResults, stretches: StretchScores, proposals: ProblemProposals | None = None
) -> pd.DataFrame:
    """Return the study's problems, as `merge_problems` does. Pass `proposals` to avoid recomputing them."""
    proposals = proposals or propose_problems(results, stretches, date.today())
    return merge_problems(proposals, problem_records.read_problem_records(study), results, stretches)


def get_dismissed_terms(study: Study, stretches: StretchScores) -> dict[int, set[str]]:
    """Return, by stretch id, the conditions and variables that were dismissed and must not be given as reasons."""
    records = problem_records.read_problem_records(study)
    located = find_record_stretches(records, stretches).join(records, on="problem")
    are_all_dismissed = is_dismissed(located).groupby([located["stretch"], located["condition"]]).all()
    terms_by_stretch: dict[int, set[str]] = {}
    for stretch, condition in are_all_dismissed.index[are_all_dismissed]:
        variable = SHARE_TRANSFERS[condition].variable if condition in SHARE_TRANSFERS else condition
        terms_by_stretch.setdefault(stretch, set()).update([condition, variable])
    return terms_by_stretch


def map_dismissed_terms_to_photos(
    dismissed: ExcludedTerms, stretches: StretchScores, photo_ids: pd.Index
) -> ExcludedTerms:
    """Return the entries of `dismissed`, which is keyed by stretch id, keyed by each of `photo_ids`."""
    return {photo: dismissed.get(stretches.unit_by_photo.get(photo), ()) for photo in photo_ids}
