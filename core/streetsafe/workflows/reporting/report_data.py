"""Loads a study's `ReportData`, the input of the report and the shared map."""

from functools import partial

from streetsafe.errors import InputError, require_one_of
from streetsafe.evaluation.complaint_rate_comparison import ComplaintComparison, compare_complaints
from streetsafe.i18n import Message
from streetsafe.reports.report_data import ReportData, ReportLoaders
from streetsafe.reports.report_texts import EDITIONS
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import NO_NIGHT_MODEL_MESSAGE, StudyResults
from streetsafe.storage import complaint_records, feature_store, layers
from streetsafe.storage.database import Study
from streetsafe.workflows.planning.audit import load_audit
from streetsafe.workflows.planning.complaint_comparison import locate_complaints
from streetsafe.workflows.planning.problem_list import build_problem_list, get_problem_types
from streetsafe.workflows.planning.programme import build_programme
from streetsafe.workflows.planning.progress_assessment import load_adopted_packages
from streetsafe.workflows.planning.rules import get_rules
from streetsafe.workflows.planning.scenarios import build_scenario_table
from streetsafe.workflows.planning.shortlist import build_shortlist
from streetsafe.workflows.planning.targets import load_targets
from streetsafe.workflows.planning.walks import load_walks
from streetsafe.workflows.results import photo_images
from streetsafe.workflows.results.spatial_units import aggregate_scores, list_available_levels
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results, get_example_note
from streetsafe.workflows.survey.progress import compute_survey_overview
from streetsafe.workflows.training.model_files import format_model_card, format_model_title


def _load_complaint_comparison(study: Study, stretches: StretchScores) -> ComplaintComparison | None:
    if not complaint_records.count_complaint_rows(study):
        return None
    return compare_complaints(locate_complaints(study, stretches))


def _build_loaders(study: Study, results: StudyResults, stretches: StretchScores) -> ReportLoaders:
    return ReportLoaders(
        read_layer=partial(layers.read_layer, study),
        read_mask=partial(feature_store.read_mask, study),
        load_blurred_image=partial(photo_images.load_blurred_image, study),
        list_levels=partial(list_available_levels, study),
        aggregate_scores=partial(aggregate_scores, study, results),
        build_problem_list=partial(build_problem_list, study, results, stretches),
        build_programme=lambda problems: build_programme(study, results, stretches, problems=problems),
        load_audit=partial(load_audit, study, results, stretches),
        get_problem_types=partial(get_problem_types, study),
        get_rules=partial(get_rules, study),
        load_targets=partial(load_targets, study, stretches),
        load_adopted_packages=partial(load_adopted_packages, study),
        build_shortlist=partial(build_shortlist, study, results, stretches),
        load_walks=partial(load_walks, study, stretches),
        compare_complaints=partial(_load_complaint_comparison, study, stretches),
        compute_survey_overview=partial(compute_survey_overview, study),
        build_scenario_table=partial(build_scenario_table, study, stretches),
        format_model_title=partial(format_model_title, results.model),
        format_model_card=partial(format_model_card, results.model),
        format_example_note=partial(get_example_note, study, results),
    )


def load_report_data(
    study: Study, results: StudyResults | None = None, stretches: StretchScores | None = None, edition: str = "public"
) -> ReportData:
    """Return the data of `edition`, reusing `results` and `stretches` if given. Raise `InputError` without scores."""
    require_one_of(edition, EDITIONS)
    results = results or compute_study_results(study)
    if results.lacks_night_model:
        raise InputError(Message(NO_NIGHT_MODEL_MESSAGE))
    if results.reliable_photos.empty:
        raise InputError(
            Message("This study has no scored photos that can be used. Import and measure some street photos first.")
        )
    stretches = stretches or compute_stretch_scores(study, results)
    settings = study.settings
    loaders = _build_loaders(study, results, stretches)
    return ReportData(
        study.name,
        settings.after_dark,
        settings.roads_credit,
        results,
        stretches,
        loaders,
        settings.report_texts,
        edition,
    )
