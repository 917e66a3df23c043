"""Commands for walks and complaint records. `import --layer` imports both."""

from datetime import datetime
from typing import Annotated

from typer import Option

from streetsafe.cli.options import CsvOutputOption, StudyArgument
from streetsafe.cli.output import print_warnings, validate_output_path, write_table

DateOption = Annotated[
    datetime | None, Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="This day is included.")
]


def run_walks_command(
    study: StudyArgument,
    weigh: Annotated[
        str | None, Option(metavar="NAME", help="Give this walk's stretches priority in the programme.")
    ] = None,
    unweigh: Annotated[str | None, Option(metavar="NAME", help="Count them once again.")] = None,
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete this walk.")] = None,
    out: CsvOutputOption = None,
) -> None:
    """List the scores along each saved walk."""
    from streetsafe.planning.walk_profiles import build_profile_table
    from streetsafe.tabular.tables import round_for_export
    from streetsafe.workflows.edits import delete_walk, set_walk_weighted
    from streetsafe.workflows.planning.study_loading import load_planning_context
    from streetsafe.workflows.planning.walks import load_walks

    validate_output_path(out, (".csv",))
    target_study, _, stretches = load_planning_context(study)
    for name, is_weighted in ((weigh, True), (unweigh, False)):
        if name:
            set_walk_weighted(target_study, name, is_weighted)
    if delete:
        delete_walk(target_study, delete)
    study_walks = load_walks(target_study, stretches)
    write_table(round_for_export(build_profile_table(study_walks, stretches).drop(columns="shape")), out)
    print_warnings(*(f"{walk.name}: {walk.format_summary(stretches)}" for walk in study_walks))


def run_records_command(
    study: StudyArgument,
    category: Annotated[
        list[str] | None, Option(metavar="NAME", help="Count only this category. You can give several.")
    ] = None,
    since: DateOption = None,
    until: DateOption = None,
    out: CsvOutputOption = None,
) -> None:
    """Compare residents' records with the scores."""
    from streetsafe.tabular.tables import round_for_export
    from streetsafe.workflows.planning.complaint_comparison import compare_study_complaints

    validate_output_path(out, (".csv",))
    comparison = compare_study_complaints(study, category or [], since and since.date(), until and until.date())
    write_table(round_for_export(comparison.build_band_table()), out)
    print_warnings(comparison.format_finding(), comparison.format_coverage())
