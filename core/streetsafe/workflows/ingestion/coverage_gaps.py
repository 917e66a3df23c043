"""Loading and GPX export of a study's coverage gaps."""

from datetime import date

from streetsafe.errors import InputError
from streetsafe.planning.coverage_gaps import CoverageGaps, compute_coverage_gaps
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import layers
from streetsafe.storage.database import Study
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results

DEFAULT_MAX_AGE_YEARS = 3.0


def export_gaps_gpx(gaps: CoverageGaps) -> bytes:
    """Return GPX bytes with one track per street. Raise `InputError` if there are no gaps."""
    from streetsafe.reports.gpx_writer import encode_gpx

    if gaps.table.empty:
        raise InputError(gaps.format_headline())
    return encode_gpx(gaps.table["shape"], gaps.table["street"])


def find_coverage_gaps(
    study: Study,
    results: StudyResults,
    stretches: StretchScores,
    max_age_years: float = DEFAULT_MAX_AGE_YEARS,
    today: date | None = None,
) -> CoverageGaps:
    """Return `compute_coverage_gaps` for the study's area."""
    return compute_coverage_gaps(results, stretches, layers.read_layer(study, "area")["shape"], max_age_years, today)


def load_coverage_gaps(study: Study, max_age_years: float = DEFAULT_MAX_AGE_YEARS) -> CoverageGaps:
    """Compute the results and stretches of `study`, and return `find_coverage_gaps` for them."""
    results = compute_study_results(study)
    return find_coverage_gaps(study, results, compute_stretch_scores(study, results), max_age_years)
