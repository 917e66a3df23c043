"""Audit commands: the audit, street types, the problem list, added problems and site checks."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from streetsafe import settings
from streetsafe.cli.options import EncodingOption, StudyArgument, check_mutually_exclusive
from streetsafe.cli.output import print_warnings, validate_output_path, write_bytes
from streetsafe.cli.planning import LanguageOption, TableOutputOption, prepare_table_output, write_document
from streetsafe.i18n import current_language

AuditItem = Literal["lighting", "footway", "crossings", "obstruction", "frontage", "upkeep", "greenery"]
StretchesArgument = Annotated[list[int], Argument(metavar="STRETCH...", help="Stretch numbers, from the audit.")]


def run_audit_command(study: StudyArgument, out: TableOutputOption = None, language: LanguageOption = "en") -> None:
    """List each stretch's street type and audit."""
    from streetsafe.workflows.planning.audit import load_audit
    from streetsafe.workflows.planning.audit_documents import build_audit_document
    from streetsafe.workflows.planning.study_loading import load_planning_context

    prepare_table_output(out, language)
    target_study, results, stretches = load_planning_context(study)
    write_document(build_audit_document(load_audit(target_study, results, stretches), stretches), out)


def run_street_type_command(
    study: StudyArgument,
    street_type: Annotated[
        Literal["expressway", "arterial", "local", "lane", "automatic"],
        Argument(metavar="TYPE", help="expressway, arterial, local or lane. automatic removes your correction."),
    ],
    stretch_ids: StretchesArgument,
) -> None:
    """Correct the street type of stretches."""
    from streetsafe.workflows.planning.audit import set_street_type
    from streetsafe.workflows.planning.study_loading import load_planning_context

    target_study, _, stretches = load_planning_context(study)
    set_street_type(target_study, stretches, stretch_ids, "" if street_type == "automatic" else street_type)
    print_warnings("The street type was saved.")


def run_problems_command(study: StudyArgument, out: TableOutputOption = None, language: LanguageOption = "en") -> None:
    """List the problems on each stretch."""
    from streetsafe.workflows.planning.audit_documents import build_problem_document
    from streetsafe.workflows.planning.problem_list import build_problem_list
    from streetsafe.workflows.planning.study_loading import load_planning_context

    prepare_table_output(out, language)
    target_study, results, stretches = load_planning_context(study)
    problems = build_problem_list(target_study, results, stretches)
    write_document(build_problem_document(problems, results, stretches), out)


def run_add_problem_command(
    study: StudyArgument,
    problem: Annotated[str, Argument(metavar="PROBLEM", help='The type, such as "Poor lighting" or poor_lighting.')],
    lat: Annotated[float, Argument(metavar="LAT", help="The latitude, in WGS 84.")],
    lon: Annotated[float, Argument(metavar="LON", help="The longitude, in WGS 84.")],
    metres: Annotated[float | None, Option(metavar="M", help="The length of street that it affects.")] = None,
    note: Annotated[str, Option(metavar="TEXT", help="Your note.")] = "",
    severity: Annotated[int | None, Option(metavar="1|2|3", help="3 is the most serious.")] = None,
    quantity: Annotated[float | None, Option(metavar="N", help="Measured, in the unit of its measure.")] = None,
) -> None:
    """Add a problem that you have found. It counts as confirmed."""
    from streetsafe.workflows.planning.problem_edits import add_problem
    from streetsafe.workflows.planning.study_loading import load_planning_context

    changes = {"metres": metres, "note": note, "severity": severity, "quantity": quantity}
    add_problem(*load_planning_context(study), problem, [(lat, lon)], changes)
    print_warnings("The problem was added.")


def run_add_problem_type_command(
    study: StudyArgument,
    title: Annotated[str, Argument(metavar="NAME", help='Its name, such as "Street vendors".')],
    item: Annotated[AuditItem, Option(help="The item of the audit that it belongs to.")] = "upkeep",
) -> None:
    """Define a type of problem of your own."""
    from streetsafe.workflows.planning.problem_edits import define_problem_type
    from streetsafe.workflows.studies import locate_study

    define_problem_type(locate_study(study), title, item)
    print_warnings("The problem type was saved.")


def run_site_check_command(
    study: StudyArgument,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a checklist (.xlsx, .csv), sheets to print (.docx, .html) or a .gpx route."),
    ] = None,
    count: Annotated[int, Option(metavar="N", help="The most problems to list.")] = settings.DEFAULT_SITE_VISITS,
    source: Annotated[Path | None, Option("--import", metavar="TABLE", help="Import a filled checklist.")] = None,
    encoding: EncodingOption = None,
    language: LanguageOption = "en",
) -> None:
    """List the problems to check on site, or import the findings."""
    from streetsafe.workflows.planning import site_checks
    from streetsafe.workflows.planning.audit_documents import build_checklist_document
    from streetsafe.workflows.planning.problem_list import build_problem_list
    from streetsafe.workflows.planning.study_loading import load_planning_context

    check_mutually_exclusive({"--import": source, "--out": out})
    validate_output_path(out, site_checks.SITE_CHECK_SUFFIXES)
    current_language.set(language)
    target_study, results, stretches = load_planning_context(study)
    if source:
        print_warnings(
            site_checks.import_checklist(target_study, results, stretches, source, encoding).format_message()
        )
        return
    problems = build_problem_list(target_study, results, stretches)
    visits = site_checks.list_site_visits(target_study, problems, stretches, count)
    if out:
        write_bytes(site_checks.render_site_check_file(target_study, results, visits, out.suffix), out)
    else:
        write_document(build_checklist_document(visits), None)
