"""Commands that run the survey server and compute ratings from a vote table."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from streetsafe.cli.options import ColumnsOption, CsvOutputOption, EncodingOption, StudyArgument, build_answers
from streetsafe.cli.output import ProgressBar, print_warnings, validate_output_path, write_table
from streetsafe.settings import DEFAULT_SURVEY_PORT


def run_survey_command(
    study: StudyArgument,
    port: Annotated[
        int | None, Option(help=f"By default, the port that this study used last, or {DEFAULT_SURVEY_PORT}.")
    ] = None,
    network: Annotated[bool, Option("--network", help="Let other devices on the local network open the site.")] = False,
) -> None:
    """Run the voting site for a study."""
    import segno

    from streetsafe.survey_server.server import list_survey_urls, serve_survey
    from streetsafe.workflows.studies import locate_study

    def print_urls(bound_port: int) -> None:
        urls = list_survey_urls(bound_port, network)
        print(*urls, sep="\n", flush=True)
        if network:
            segno.make_qr(urls[0]).terminal(sys.stderr, compact=True)
        else:
            print_warnings("Only this computer can reach the survey. Add --network to open it to the local network.")

    target_study = locate_study(study)
    serve_survey(
        target_study, target_study.settings.survey_port if port is None else port, network, ProgressBar(), print_urls
    )


def run_rank_command(
    votes: Annotated[Path, Argument(metavar="VOTES", help="A table with the columns left, right and winner.")],
    method: Annotated[
        Literal["trueskill", "bradley-terry"], Option(help="How to turn votes into ratings.")
    ] = "trueskill",
    encoding: EncodingOption = None,
    columns: ColumnsOption = None,
    out: CsvOutputOption = None,
) -> None:
    """Rate photos from a table of votes, without a study."""
    from streetsafe.survey.vote_ranking import rank_vote_table

    validate_output_path(out, (".csv",), votes)
    table, warnings = rank_vote_table(votes, method, encoding, build_answers(columns=columns))
    write_table(table.round(4), out)
    print_warnings(*warnings)
