"""The checklist of steps from an empty study to a report, and the completion status of each."""

from streetsafe.i18n import gettext_noop
from streetsafe.planning.problem_states import has_planner_decision
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import layers, photos, problem_records
from streetsafe.storage.database import Study
from streetsafe.workflows.planning.rules import get_rules

CHECKLIST_STEPS = {
    "photos": gettext_noop("Add photos"),
    "scores": gettext_noop("Score them"),
    "positions": gettext_noop("Put them on the map"),
    "roads": gettext_noop("Add roads"),
    "problems": gettext_noop("Review the problems"),
    "costs": gettext_noop("Enter your costs"),
    "report": gettext_noop("Create the report"),
}


def get_step_completion(study: Study, results: StudyResults) -> dict[str, bool]:
    """Return whether each of `CHECKLIST_STEPS` is complete, in order. "report" is repeatable, so always False."""
    has_scores = len(results.scored_photos) > 0
    return {
        "photos": has_scores or photos.has_photo_files(study),
        "scores": has_scores and not results.pending_count,
        "positions": bool(results.processed_photos["lat"].notna().any()),
        "roads": layers.count_layer_features(study, "roads") > 0,
        "problems": bool(has_planner_decision(problem_records.read_problem_records(study)).any()),
        "costs": not all(rule.placeholder for rule in get_rules(study)),
        "report": False,
    }


def get_next_step(completion: dict[str, bool]) -> str:
    """Return the first step that is not done."""
    return next(step for step, is_done in completion.items() if not is_done)
