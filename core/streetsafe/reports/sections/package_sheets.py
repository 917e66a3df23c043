"""Report section: one page per funded package, with its map, photos, audit, measures, cost, department and year."""

from dataclasses import replace

import pandas as pd

from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.audit import AUDIT_RESULTS
from streetsafe.planning.problem_types import AUDIT_ITEMS, get_problem_title
from streetsafe.planning.programme import Programme
from streetsafe.planning.programme_options import DESTINATION_LAYERS
from streetsafe.reports.document import (
    DocumentBlock,
    HeadingBlock,
    ImageRowBlock,
    ParagraphBlock,
    TableBlock,
    TableColumn,
    build_key_value_table,
)
from streetsafe.reports.formatting import format_fraction, format_problem_lengths
from streetsafe.reports.money import format_amount
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.reports.sections.map_figures import get_photo_letter, render_locator_map
from streetsafe.reports.sections.photo_rows import MAX_ROW_PHOTOS, build_photo_row, load_row_photos
from streetsafe.reports.sections.programme import build_bill_table
from streetsafe.scoring.explanations import format_list
from streetsafe.scoring.lowest_scoring_photos import select_least_safe_photos

MAX_PACKAGE_SHEETS = 100
MAX_AUDIT_ROWS = 6
# Images shrink as the tables grow, so that a sheet fits on one page.
IMAGE_AREA_HEIGHT_MM = 140
TABLE_ROW_HEIGHT_MM = 6.5
MIN_IMAGE_HEIGHT_MM = 36
MAX_IMAGE_HEIGHT_MM = 62


def _select_package(programme: Programme, number: int) -> Programme:
    """Return the part of `programme` that consists of the package `number`."""
    projects = programme.funded_projects
    return replace(
        programme,
        project_table=projects[projects["package"] == number],
        package_table=programme.package_table.loc[[number]],
    )


def _build_fact_table(package: pd.Series, package_programme: Programme) -> TableBlock:
    projects = package_programme.projects
    metres = projects["metres"].round().clip(lower=1).groupby(projects["condition"]).sum()
    other_departments = sorted(set(projects["department"]) - {package["department"], ""})
    destinations = [tr(title) for name, title in DESTINATION_LAYERS.items() if projects[name].any()]
    facts = {
        tr("Problems"): format_problem_lengths(metres.sort_values(ascending=False)),
        tr("Confirmed"): format_fraction(package["projects"] - package["unconfirmed"], package["projects"]),
        tr("Cost and year"): f"{format_amount(package['cost'], package_programme.currency)} · {package['year']}",
        tr("Lead department"): package["department"],
        tr("Other departments"): format_list(other_departments),
        tr("Nearby"): format_list(destinations),
    }
    return build_key_value_table({label: value for label, value in facts.items() if value}, value_width=4.2)


def _select_photo_subjects(context: ReportContext, projects: pd.DataFrame) -> dict[int, str]:
    """Return the titles of problems by the id of their clearest photo, each type once before any type twice.

    Other photos of the package's stretches follow, with an empty title.
    """
    evidenced = projects[projects["photos"].map(len) > 0]
    evidenced = evidenced.loc[evidenced.groupby("condition").cumcount().sort_values(kind="stable").index]
    subjects: dict[int, str] = {}
    for condition, photo_ids in zip(evidenced["condition"], evidenced["photos"], strict=True):
        subjects.setdefault(photo_ids[0], get_problem_title(condition))
    stretch_by_photo = context.stretches.unit_by_photo
    candidate_ids = stretch_by_photo.index[stretch_by_photo.isin(projects["stretch"])]
    for photo_id in select_least_safe_photos(context.results, candidate_ids, MAX_ROW_PHOTOS).index:
        subjects.setdefault(photo_id, "")
    return subjects


def _build_figures(context: ReportContext, projects: pd.DataFrame, height_mm: float) -> list[DocumentBlock]:
    subjects = _select_photo_subjects(context, projects)
    photos = load_row_photos(context, list(subjects))
    labels = [
        " · ".join(filter(None, [get_photo_letter(index), subjects[photo.id]])) for index, photo in enumerate(photos)
    ]
    locator_map = render_locator_map(context, projects, [photo.id for photo in photos], height_mm)
    return [ImageRowBlock([locator_map]), *build_photo_row(context, photos, labels, height_mm)]


def _build_audit_blocks(context: ReportContext, stretch_ids: pd.Series) -> list[DocumentBlock]:
    audit = context.audit[context.audit["stretch"].isin(stretch_ids)]
    listed = audit.head(MAX_AUDIT_ROWS)
    titles = context.stretches.format_titles(pd.Index(listed["stretch"]))
    labels = {"good": tr(AUDIT_RESULTS["good"]), "problem": tr(AUDIT_RESULTS["problem"]), "not_assessed": "–"}
    item_titles = [tr(title) for title in AUDIT_ITEMS.values()]
    columns = [TableColumn(tr("Stretch"), 22), *(TableColumn(title, max(len(title), 7) + 3) for title in item_titles)]
    rows = [[titles[row["stretch"]], *(labels[row[item]] for item in AUDIT_ITEMS)] for _, row in listed.iterrows()]
    truncation_note = tr("Stretches shown: {shown:,} of {count:,}.", shown=len(listed), count=len(audit))
    note = join_sentences(tr("A dash means not assessed."), truncation_note if len(listed) < len(audit) else "")
    return [HeadingBlock(tr("Audit"), 3), TableBlock(columns, rows), ParagraphBlock(note, "note")]


def _build_package_sheet(context: ReportContext, package: pd.Series, *, new_page: bool) -> list[DocumentBlock]:
    package_programme = _select_package(context.programme, package["package"])
    projects = package_programme.project_table
    bill_table = build_bill_table(package_programme)
    row_count = len(bill_table.rows) + 1.5 * min(package["stretches"], MAX_AUDIT_ROWS)
    image_height = (IMAGE_AREA_HEIGHT_MM - TABLE_ROW_HEIGHT_MM * row_count) / 2
    return [
        HeadingBlock(
            tr("Package {number}: {name}", number=package["package"], name=package["package_name"]), 2, new_page
        ),
        _build_fact_table(package, package_programme),
        *_build_figures(context, projects, min(max(image_height, MIN_IMAGE_HEIGHT_MM), MAX_IMAGE_HEIGHT_MM)),
        HeadingBlock(tr("Measures and cost"), 3),
        bill_table,
        *_build_audit_blocks(context, projects["stretch"]),
    ]


def build_package_sheets_section(context: ReportContext) -> ReportSection:
    """Build the section with a sheet for each funded package, up to `MAX_PACKAGE_SHEETS`."""
    blocks = [
        block
        for index, (_, package) in enumerate(context.funded_packages.head(MAX_PACKAGE_SHEETS).iterrows())
        for block in _build_package_sheet(context, package, new_page=index > 0)
    ]
    if len(context.funded_packages) > MAX_PACKAGE_SHEETS:
        blocks.append(ParagraphBlock(tr("Only the first {count} packages have a sheet.", count=MAX_PACKAGE_SHEETS)))
    return ReportSection(blocks)
