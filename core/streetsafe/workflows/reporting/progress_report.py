"""Rendering of the progress report, for the UI, the CLI and the Python API."""

from streetsafe.errors import require_one_of
from streetsafe.i18n import LANGUAGES, use_language
from streetsafe.planning.progress_assessment import ProgressAssessment
from streetsafe.reports.document_writers import DOCUMENT_WRITERS
from streetsafe.reports.progress.report_builder import build_progress_report
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage.database import Study
from streetsafe.workflows.planning.audit import load_audit
from streetsafe.workflows.reporting.report_data import load_report_data
from streetsafe.workflows.training.model_files import format_model_title


def render_progress_report(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    assessment: ProgressAssessment,
    suffix: str,
    language: str,
) -> bytes:
    """Render the report on `assessment` in the format `suffix`, a key of `DOCUMENT_WRITERS`."""
    require_one_of(suffix.lower(), DOCUMENT_WRITERS)
    require_one_of(language, LANGUAGES)
    audit = load_audit(study, results, stretches).set_index("stretch")
    with use_language(language):
        report_data = load_report_data(study, results, stretches)
        document = build_progress_report(report_data, assessment, audit, format_model_title(assessment.model))
        return DOCUMENT_WRITERS[suffix.lower()](document)
