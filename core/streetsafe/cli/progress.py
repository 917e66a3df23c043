"""Commands that adopt a programme and report on its progress."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from streetsafe.cli.options import StudyArgument
from streetsafe.cli.output import print_warnings, validate_output_path, write_bytes, write_table
from streetsafe.cli.reporting import LanguageOption
from streetsafe.i18n import current_language

AdoptionDateOption = Annotated[
    datetime | None, Option("--date", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The date of adoption.")
]


def run_adopt_command(
    study: StudyArgument,
    adopted: AdoptionDateOption = None,
    withdraw: Annotated[bool, Option("--withdraw", help="Delete the baseline of --date for good.")] = False,
) -> None:
    """Adopt the programme, by default today, and freeze a baseline."""
    from streetsafe.planning.progress_messages import list_adoption_messages
    from streetsafe.workflows.edits import delete_baseline
    from streetsafe.workflows.planning.adoption import adopt_programme
    from streetsafe.workflows.planning.study_loading import load_planning_context
    from streetsafe.workflows.studies import locate_study

    if not withdraw:
        baseline = adopt_programme(*load_planning_context(study), adopted.date() if adopted else None)
        print_warnings(*list_adoption_messages(baseline))
    elif adopted:
        delete_baseline(locate_study(study), adopted.date())
        print_warnings("The adoption was withdrawn.")
    else:
        raise BadParameter("--withdraw needs --date, the date of the adoption to withdraw.")


def run_progress_command(
    study: StudyArgument,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the report (.docx, .html), or the spots to photograph again (.gpx)."),
    ] = None,
    adopted: AdoptionDateOption = None,
    language: LanguageOption = "en",
) -> None:
    """Report on an adopted programme, by default the latest."""
    from streetsafe.planning.progress_messages import list_findings, list_progress_notes
    from streetsafe.reports.document_writers import DOCUMENT_WRITERS
    from streetsafe.workflows.planning.adoption import export_spots_gpx
    from streetsafe.workflows.planning.progress_assessment import assess_progress
    from streetsafe.workflows.planning.study_loading import load_planning_context
    from streetsafe.workflows.queries import read_baseline
    from streetsafe.workflows.reporting.progress_report import render_progress_report

    validate_output_path(out, (*DOCUMENT_WRITERS, ".gpx"))
    current_language.set(language)
    target_study, results, stretches = load_planning_context(study)
    baseline = read_baseline(target_study, adopted.date() if adopted else None)
    if out and out.suffix.lower() == ".gpx":
        write_bytes(export_spots_gpx(baseline), out)
        return
    assessment = assess_progress(target_study, results, baseline)
    if out:
        write_bytes(render_progress_report(target_study, results, stretches, assessment, out.suffix, language), out)
    else:
        write_table(assessment.build_target_table().round(1).reset_index(names="name"), None)
    print_warnings(*list_findings(assessment), *list_progress_notes(assessment))
