"""Commands that write GIS and spreadsheet exports, the report and the shared map."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from streetsafe import settings
from streetsafe.cli.options import StudyArgument
from streetsafe.cli.output import ProgressBar, validate_output_path, write_bytes
from streetsafe.i18n import use_language
from streetsafe.reports.report_texts import COVER_FIELDS, SECTION_TITLES

AggregationLevel = Literal["streets", "segments", "hexagons", "districts"]
ExportLayer = Literal[
    "photos", "stretches", AggregationLevel, "hot_spots", "problems", "projects", "packages", "votes", "labels"
]
LanguageOption = Annotated[Literal["en", "zh"], Option(help="Write the file in English or Chinese.")]
EditionOption = Annotated[Literal["public", "internal"], Option(help="The internal edition adds owners and notes.")]


def run_export_command(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The file to write: .gpkg, .geojson, .csv or .xlsx.")],
    layer: Annotated[
        ExportLayer | None, Option(help="Write only this layer. Votes and labels need a .csv file.")
    ] = None,
    datum: Annotated[
        str,
        Option(
            metavar="SYSTEM", help="wgs84, gcj02, bd09, cgcs2000 (in the study's Gauss-Krüger zone) or an EPSG code."
        ),
    ] = "wgs84",
    language: Annotated[Literal["en", "zh"], Option(help="The language of the names, tiers and problems.")] = "en",
) -> None:
    """Write a study's results for a GIS or a spreadsheet."""
    from streetsafe.workflows.reporting import layer_export
    from streetsafe.workflows.studies import locate_study

    validate_output_path(out, layer_export.get_export_suffixes(layer))
    with use_language(language):
        layer_export.export_study(locate_study(study), out, datum, layer)


def run_report_command(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="PATH", help="A .docx or .html file, an .xlsx ledger, or a folder for both.")],
    language: LanguageOption = "en",
    sites: Annotated[int, Option(metavar="N", help="The most sites to list.")] = settings.DEFAULT_REPORT_SITES,
    level: Annotated[
        AggregationLevel | None,
        Option(help="With hexagons or districts, add their scores. By default districts, if there are any."),
    ] = None,
    edition: EditionOption = "public",
) -> None:
    """Write a report for a council, or its ledger of problems."""
    from streetsafe.workflows.reporting import documents
    from streetsafe.workflows.studies import locate_study

    if not documents.is_output_directory(out):
        validate_output_path(out, documents.REPORT_SUFFIXES)
    documents.write_report(locate_study(study), out, edition, language, sites, level)


def run_report_text_command(
    study: StudyArgument,
    name: Annotated[str, Argument(help=f"One of: {', '.join([*COVER_FIELDS, *SECTION_TITLES])}.")],
    text: Annotated[str, Argument(help='The text. "" deletes it.')],
) -> None:
    """Store your own text for the report's cover or one of its sections."""
    from streetsafe.workflows.reporting.report_texts import set_report_text
    from streetsafe.workflows.studies import locate_study

    set_report_text(locate_study(study), name, text)


def run_share_command(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
    language: LanguageOption = "en",
    photos: Annotated[
        int | None,
        Option(metavar="N", help="The most photos, up to 1000. By default all, or 200 if the study has over 1000."),
    ] = None,
    edition: EditionOption = "public",
) -> None:
    """Write a map with photos, as one file that opens offline."""
    from streetsafe.workflows.reporting import documents
    from streetsafe.workflows.reporting.report_data import load_report_data
    from streetsafe.workflows.studies import locate_study

    validate_output_path(out, documents.SHARE_SUFFIXES)
    with ProgressBar() as progress_bar:
        content = documents.render_shared_map_file(
            load_report_data(locate_study(study), edition=edition), out.suffix, language, photos, progress_bar
        )
    write_bytes(content, out)
