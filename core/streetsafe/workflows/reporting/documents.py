"""Entry points that render the report, its ledger and the shared map, for the UI, the CLI and the Python API."""

from pathlib import Path

from streetsafe import settings
from streetsafe.errors import InputError, require_one_of
from streetsafe.files import write_atomically
from streetsafe.i18n import LANGUAGES, Message, use_language
from streetsafe.progress import ProgressCallback, ignore_progress
from streetsafe.reports.document_writers import DOCUMENT_WRITERS
from streetsafe.reports.ledger import render_ledger_workbook
from streetsafe.reports.report_builder import build_report
from streetsafe.reports.report_data import ReportData
from streetsafe.reports.report_texts import format_file_name
from streetsafe.reports.shared_map import render_shared_map
from streetsafe.storage.database import Study
from streetsafe.workflows.reporting.report_data import load_report_data

LEDGER_SUFFIX = ".xlsx"
REPORT_SUFFIXES = (*DOCUMENT_WRITERS, LEDGER_SUFFIX)
SHARE_SUFFIXES = (".html",)


def render_report_file(
    report_data: ReportData,
    suffix: str,
    language: str,
    sites: int = settings.DEFAULT_REPORT_SITES,
    level: str | None = None,
) -> bytes:
    """Render the report in the format `suffix`, one of `REPORT_SUFFIXES`. `LEDGER_SUFFIX` gives only the ledger.

    `sites` is the maximum number of the least safe sites that are listed. A `level` of "hexagons" or "districts" adds
    an overview of those areas.
    """
    require_one_of(suffix.lower(), REPORT_SUFFIXES)
    require_one_of(language, LANGUAGES)
    if not 1 <= sites <= settings.MAX_REPORT_SITES:
        raise InputError(Message("A report can list from 1 to {most} sites.", most=settings.MAX_REPORT_SITES))
    with use_language(language):
        if suffix.lower() == LEDGER_SUFFIX:
            return render_ledger_workbook(report_data)
        return DOCUMENT_WRITERS[suffix.lower()](build_report(report_data, sites, level))


def format_report_name(study: Study, edition: str, language: str, suffix: str) -> str:
    """Return the default name of the report or, for `LEDGER_SUFFIX`, of the ledger."""
    kind = "ledger" if suffix == LEDGER_SUFFIX else "report"
    return format_file_name(study.file_stem, kind, edition, language, suffix)


def is_output_directory(path: Path) -> bool:
    """Return whether `write_report` treats `path` as a directory."""
    return path.is_dir() and path.suffix.lower() not in REPORT_SUFFIXES


def write_report(study: Study, output_path: Path, edition: str, language: str, sites: int, level: str | None) -> None:
    """Write the report to `output_path`. A directory receives the Word file and the ledger, with default names."""
    require_one_of(language, LANGUAGES)
    report_data = load_report_data(study, edition=edition)
    paths = [output_path]
    if is_output_directory(output_path):
        paths = [output_path / format_report_name(study, edition, language, suffix) for suffix in (".docx", ".xlsx")]
    for path in paths:
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(render_report_file(report_data, path.suffix, language, sites, level))


def render_shared_map_file(
    report_data: ReportData,
    suffix: str,
    language: str,
    photos: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> bytes:
    """Render the shared map in the format `suffix`, one of `SHARE_SUFFIXES`, with at most `photos` photos."""
    require_one_of(suffix.lower(), SHARE_SUFFIXES)
    require_one_of(language, LANGUAGES)
    if photos is not None and not 0 <= photos <= settings.MAX_SHARED_PHOTOS:
        raise InputError(Message("A shared map can have from 0 to {most:,} photos.", most=settings.MAX_SHARED_PHOTOS))
    with use_language(language):
        return render_shared_map(report_data, photos, progress)
