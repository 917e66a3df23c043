"""Loading of a study with its scores and stretches, for the CLI and the Python API."""

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage.database import Study
from streetsafe.storage.registry import locate_study
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results


def load_planning_context(name: str) -> tuple[Study, StudyResults, StretchScores]:
    """Return the study `name` (a name or a directory) with its photo and stretch scores.

    Raise `InputError` if it has no scored photo with a location.
    """
    study = locate_study(name)
    results = compute_study_results(study)
    stretches = compute_stretch_scores(study, results)
    if stretches.unit_by_photo.empty:
        raise InputError(
            Message("This study has no scored photos with a position. Import and measure some photos first.")
        )
    return study, results, stretches
