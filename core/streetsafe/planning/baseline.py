"""The baseline: what is frozen when a programme is adopted, with its treated and comparison stretches."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from streetsafe import i18n
from streetsafe.i18n import Message, join_messages
from streetsafe.planning.comparison_streets import select_comparison_stretches
from streetsafe.planning.complaint_counts import ComplaintCounts
from streetsafe.planning.problem_locations import compute_midpoints
from streetsafe.planning.problem_types import AUDIT_ITEMS
from streetsafe.planning.programme import Programme
from streetsafe.planning.programme_messages import explain_draft, explain_overrun
from streetsafe.planning.programme_tables import describe_packages
from streetsafe.planning.street_network import build_street_network
from streetsafe.planning.targets import Target
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial import lines
from streetsafe.spatial.projections import create_points

SPILLOVER_METRES = 50
"""A photo this close to a treated stretch may show its works, so it cannot serve as a comparison."""


@dataclass(frozen=True)
class BaselineSummary:
    adopted: date
    model_key: str
    currency: str
    targets: list[Target]
    complaint_period: tuple[date, date] | None
    done_problems: list[str]
    """The keys of the problems that were already done."""
    last_photo_id: int


@dataclass(frozen=True)
class Baseline:
    summary: BaselineSummary
    stretches: pd.DataFrame
    """Every stretch, by id: `shape`, `street`, `street_type`, `score`, `length_m`, the audit items, `records`, `km`,
    `title_<language>`, `is_treated` and `is_comparison`.
    """
    photos: pd.DataFrame
    """`repeat_photos.build_photo_table` with `stretch` and `along`, for the treated and comparison stretches."""
    works: pd.DataFrame
    """`targets.select_works` with `lat`, `lon` and `cost`."""
    packages: pd.DataFrame
    """By number: `title_<language>`, `measures_<language>`, `department`, `year` and `cost`."""

    @property
    def complaints(self) -> ComplaintCounts | None:
        period = self.summary.complaint_period
        return ComplaintCounts(self.stretches[["records", "km"]].dropna(), *period) if period else None

    def get_stretch_ids(self, *, is_treated: bool) -> pd.Index:
        """Return the ids of the treated stretches, or else of the comparison stretches."""
        return self.stretches.index[self.stretches["is_treated" if is_treated else "is_comparison"]]


def get_localised_column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return the column `name` of a baseline's `table` in the current language."""
    return table[f"{name}_{i18n.current_language.get()}"]


def explain_unadoptable(programme: Programme) -> Message | None:
    """Return why `programme` cannot be adopted, or None if it can."""
    if programme.is_adoptable:
        return None
    if programme.funded_packages.empty:
        return Message("The programme has no package yet. Confirm some problems, and check the budget.")
    return join_messages(
        Message("The programme cannot be adopted yet."), explain_draft(programme), explain_overrun(programme)
    )


def freeze_packages(programme: Programme, stretches: StretchScores) -> pd.DataFrame:
    """Return `Baseline.packages`. Titles are kept in every language, since streets can be renamed or cut again."""
    packages = programme.funded_packages[["department", "year", "cost"]]
    for language in i18n.LANGUAGES:
        with i18n.use_language(language):
            described = describe_packages(programme, stretches, programme.funded_packages)
        packages[f"title_{language}"] = described["package_name"]
        packages[f"measures_{language}"] = described["measures"]
    return packages


def locate_works(works: pd.DataFrame, programme: Programme) -> pd.DataFrame:
    """Return `Baseline.works` for `works`, the result of `select_works` for `programme`."""
    projects = programme.funded_projects.set_index("problem")
    return works.join([compute_midpoints(projects["shape"]), projects[["cost"]]])


def freeze_photos(photos: pd.DataFrame, stretches: StretchScores, treated_ids: pd.Index) -> pd.DataFrame:
    """Return the reliable rows of `photos` (from `build_photo_table`) that can represent their stretch."""
    positions = pd.DataFrame({"stretch": stretches.unit_by_photo, "along": stretches.photo_offsets_metres})
    located = photos.join(positions, how="inner")
    treated_lines = lines.project_to_mercator(stretches.table.loc[treated_ids, "shape"].to_numpy())
    points = lines.project_to_mercator(create_points(located))
    is_distant = lines.find_nearest(points, treated_lines, SPILLOVER_METRES) < 0
    return located[located["stretch"].isin(treated_ids) | is_distant]


def freeze_stretches(
    stretches: StretchScores,
    treated_ids: pd.Index,
    photos: pd.DataFrame,
    audit: pd.DataFrame,
    complaints: ComplaintCounts | None,
) -> pd.DataFrame:
    """Return `Baseline.stretches`. `photos` is from `freeze_photos`, and `audit` is indexed by stretch id."""
    table = stretches.table[["shape", "street_type", "score", "length_m"]].join(audit[list(AUDIT_ITEMS)])
    table = table.join(complaints.table) if complaints else table.assign(records=np.nan, km=np.nan)
    for language in i18n.LANGUAGES:
        with i18n.use_language(language):
            table[f"title_{language}"] = stretches.format_titles()
    is_treated = table.index.isin(treated_ids)
    has_photos = table.index.isin(photos["stretch"])
    comparison_ids = select_comparison_stretches(table[has_photos & is_treated], table[has_photos & ~is_treated])
    return table.assign(
        street=build_street_network(stretches.table).positions["street"],
        is_treated=is_treated,
        is_comparison=table.index.isin(comparison_ids),
    )
