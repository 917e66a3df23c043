"""The Typer app and its command registry, in `--help` order."""

import typer
from typer.core import TyperGroup

from streetsafe.cli import (
    audit,
    dashboard,
    diagnostics,
    import_history,
    inference,
    ingestion,
    planning,
    progress,
    reporting,
    results,
    studies,
    survey,
    training,
    walks_and_complaints,
)

app = typer.Typer(
    help="Find out from street photos which streets feel unsafe, and why.",
    add_completion=False,
    # Rich would slow down --help, parse [brackets] in user input as markup, and could print API keys in a traceback.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

app.command("app")(dashboard.open_dashboard)
app.command("score")(results.run_score_command)
app.command("search")(results.run_search_command)
app.command("import")(ingestion.run_import_command)
app.command("plan")(ingestion.run_plan_command)
app.command("download")(ingestion.run_download_command)
app.command("where-to-ride")(ingestion.run_where_to_ride_command)
app.command("imports")(import_history.run_imports_command)
app.command("undo")(import_history.run_undo_command)
app.command("correct")(import_history.run_correct_command)
app.command("move")(import_history.run_move_command)
app.command("set-aside")(import_history.run_set_aside_command)
app.command("put-back")(import_history.run_put_back_command)
app.command("remove")(import_history.run_remove_command)
app.command("after-dark")(ingestion.run_after_dark_command)
app.command("analyse")(inference.run_analyse_command)
app.command("get-model")(inference.run_get_model_command)
app.command("train")(training.run_train_command)
app.command("evaluate", cls=training.EvaluateCommand)(training.run_evaluate_command)
app.command("survey")(survey.run_survey_command)
app.command("rank")(survey.run_rank_command)
app.command("audit")(audit.run_audit_command)
app.command("street-type")(audit.run_street_type_command)
app.command("problems")(audit.run_problems_command)
# A negative coordinate would otherwise be parsed as an option.
app.command("add-problem", context_settings={"ignore_unknown_options": True})(audit.run_add_problem_command)
app.command("add-problem-type")(audit.run_add_problem_type_command)
app.command("site-check")(audit.run_site_check_command)
app.command("decide")(planning.run_decide_command)
app.command("catalogue")(planning.run_catalogue_command)
app.command("programme")(planning.run_programme_command)
app.command("walks")(walks_and_complaints.run_walks_command)
app.command("records")(walks_and_complaints.run_records_command)
app.command("export")(reporting.run_export_command)
app.command("report")(reporting.run_report_command)
app.command("report-text")(reporting.run_report_text_command)
app.command("share")(reporting.run_share_command)
app.command("adopt")(progress.run_adopt_command)
app.command("progress")(progress.run_progress_command)
app.command("backup")(studies.run_backup_command)
app.command("restore")(studies.run_restore_command)
app.command("copy")(studies.run_copy_command)
app.command("reset")(studies.run_reset_command)
app.command("rename")(studies.run_rename_command)
app.command("delete")(studies.run_delete_command)
app.command("undelete")(studies.run_undelete_command)
app.command("doctor")(diagnostics.run_doctor_command)


def run_command(arguments: list[str]) -> int | None:
    """Run the command in `arguments`. Return its exit status, or None if it returned normally."""
    command = typer.main.get_command(app)
    assert isinstance(command, TyperGroup)
    program_name = "streetsafe"
    if arguments and arguments[0] in command.commands:
        # Dispatching through the group makes Typer import Pydantic, which doubles the run time of --help.
        program_name = f"streetsafe {arguments[0]}"
        command = command.commands[arguments[0]]
        arguments = arguments[1:]
    return command.main(arguments, program_name, standalone_mode=False, help_option_names=["-h", "--help"])
