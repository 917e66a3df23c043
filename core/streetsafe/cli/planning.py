"""Planning commands: decisions, the catalogue and the programme."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from streetsafe.cli.options import ColumnsOption, EncodingOption, StudyArgument, build_answers, check_mutually_exclusive
from streetsafe.cli.output import print_warnings, validate_output_path, write_bytes, write_table
from streetsafe.errors import InputError
from streetsafe.i18n import current_language

if TYPE_CHECKING:
    from streetsafe.workflows.planning.planning_tables import TableDocument

TableOutputOption = Annotated[
    Path | None, Option(metavar="FILE", help="Write an .xlsx or .csv file instead of printing the table.")
]
LanguageOption = Annotated[Literal["en", "zh"], Option(help="Write the table in English or Chinese.")]


def prepare_table_output(output_path: Path | None, language: str, input_path: Path | None = None) -> None:
    from streetsafe.workflows.planning.planning_tables import TABLE_SUFFIXES

    validate_output_path(output_path, TABLE_SUFFIXES, input_path)
    current_language.set(language)


def write_document(document: TableDocument, output_path: Path | None) -> None:
    if output_path:
        write_bytes(document.to_bytes(output_path.suffix), output_path)
    else:
        write_table(document.detail_table, None)


def run_decide_command(
    study: StudyArgument,
    stretch: Annotated[int, Argument(metavar="STRETCH", help="The stretch number, from the problem list.")],
    problem: Annotated[str, Argument(metavar="PROBLEM", help='The problem, such as "Overhead cables" or cables.')],
    decision: Annotated[
        Literal["open", "confirmed", "dismissed"] | None, Option(help="A dismissed problem leaves the programme.")
    ] = None,
    note: Annotated[str | None, Option(metavar="TEXT", help="Your note.")] = None,
    owner: Annotated[str | None, Option(metavar="NAME", help="Who is responsible.")] = None,
    status: Annotated[
        Literal["not_started", "planned", "under_way", "done"] | None,
        Option(help="A problem that is done leaves the programme."),
    ] = None,
    revisit: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="The date on which to look again.")] = None,
    force: Annotated[
        Literal["in", "out", "neither"] | None, Option(help="Always include its project in the programme, or never.")
    ] = None,
    measure: Annotated[
        str | None, Option(metavar="NAME", help="The measure to use, if the rules have several for this problem.")
    ] = None,
) -> None:
    """Confirm or dismiss a problem, or change its record.

    What you do not give stays as it is. An empty text, "", clears a field.
    """
    from streetsafe.workflows.planning import problem_edits
    from streetsafe.workflows.planning.study_loading import load_planning_context

    changes = {"decision": decision, "note": note, "owner": owner, "status": status, "revisit": revisit}
    changes |= {"forced": "" if force == "neither" else force, "measure": measure}
    problem_edits.apply_decision(*load_planning_context(study), (stretch, problem), changes)
    print_warnings("The record was saved.")


def run_catalogue_command(
    study: StudyArgument,
    source: Annotated[
        Path | None, Option("--import", metavar="TABLE", help="Add the measures and costs in this Excel or CSV file.")
    ] = None,
    replace_existing: Annotated[
        bool, Option("--replace", help="With --import: remove the measures that are not in the file.")
    ] = False,
    reset: Annotated[bool, Option("--reset", help="Go back to the placeholders that come with Streetsafe.")] = False,
    currency: Annotated[
        str | None, Option(metavar="SIGN", help="The sign or code to show with amounts. Nothing is converted.")
    ] = None,
    encoding: EncodingOption = None,
    columns: ColumnsOption = None,
    scale: Annotated[
        float | None,
        Option(metavar="FACTOR", help="With --import: multiply the amounts by this, whatever their header says."),
    ] = None,
    out: TableOutputOption = None,
    language: LanguageOption = "en",
) -> None:
    """List the rules with their measures and costs, or import your own."""
    from streetsafe.workflows.planning.catalogue_import import import_catalogue
    from streetsafe.workflows.planning.programme_documents import build_rule_document
    from streetsafe.workflows.planning.rules import get_rules, save_rules
    from streetsafe.workflows.studies import locate_study

    check_mutually_exclusive({"--import": source, "--reset": reset})
    if replace_existing and not source:
        raise InputError("--replace needs --import.")
    prepare_table_output(out, language, source)
    target_study = locate_study(study)
    if source:
        answers = build_answers(columns=columns, scale=scale)
        import_result = import_catalogue(
            target_study, source, encoding, replace_all=replace_existing, currency=currency, answers=answers
        )
        print_warnings(*import_result.preview.format_lines(), *import_result.format_messages())
    elif reset or currency is not None:
        save_rules(target_study, None if reset else get_rules(target_study), currency)
    write_document(build_rule_document(get_rules(target_study), target_study.settings.currency), out)


def run_programme_command(
    study: StudyArgument,
    budget: Annotated[
        str | None, Option(metavar="AMOUNT", help="The money to spend. The study keeps it, for the report too.")
    ] = None,
    out: TableOutputOption = None,
    language: LanguageOption = "en",
) -> None:
    """Choose the packages that a budget buys, and write the bill of quantities."""
    from streetsafe.planning.programme_messages import require_within_budget
    from streetsafe.workflows.planning.budget import parse_budget
    from streetsafe.workflows.planning.programme import build_programme, set_budget
    from streetsafe.workflows.planning.programme_documents import build_bill_document, list_programme_texts
    from streetsafe.workflows.planning.study_loading import load_planning_context

    prepare_table_output(out, language)
    target_study, results, stretches = load_planning_context(study)
    budget_amount = None if budget is None else parse_budget(budget, target_study.settings.currency)
    funded_programme = require_within_budget(build_programme(target_study, results, stretches, budget_amount))
    if budget_amount is not None:
        set_budget(target_study, budget_amount)
    write_document(build_bill_document(funded_programme, results, stretches), out)
    print_warnings(*list_programme_texts(funded_programme))
