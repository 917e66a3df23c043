"""The programme: the packages that a budget buys, and every project with the reason why it is funded or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from streetsafe.planning import budget_optimiser
from streetsafe.planning.default_rules import translate_label
from streetsafe.planning.packages import build_packages
from streetsafe.planning.priority import compute_priorities
from streetsafe.planning.problem_states import select_outstanding_problems
from streetsafe.planning.problem_types import ProblemType
from streetsafe.planning.programme_options import ProgrammeOptions
from streetsafe.planning.projects import FUNDABLE_REASONS, INACTIVE_REASONS, apply_rules, assign_reasons
from streetsafe.planning.rules import MeasureRule, format_unit_titles
from streetsafe.planning.street_network import StreetNetwork
from streetsafe.tabular.tables import map_unique_values

_PROBLEM_COLUMNS = [
    "problem", "stretch", "condition", "street_type", "source", "decision", "severity", "metres", "quantity", "shape",
    "photos", "site_check", "forced", "measure",
]  # fmt: skip
"""Notes and owners are omitted: they are internal and often name people, and a programme is shared."""


def translate_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with its `measure`, `department` and `unit` columns translated, where present."""
    label_columns = table.columns.intersection(["measure", "department"])
    labels = {column: map_unique_values(table[column], translate_label) for column in label_columns}
    if "unit" in table:
        labels["unit"] = format_unit_titles(table["unit"], table["condition"])
    return table.assign(**labels)


@dataclass(frozen=True)
class Programme:
    project_table: pd.DataFrame
    """As `projects`, but untranslated."""
    package_table: pd.DataFrame
    """The columns of `build_packages`, with `chosen`, `reason` and `year`. The index is the package number."""
    budget: float
    currency: str
    options: ProgrammeOptions

    @property
    def projects(self) -> pd.DataFrame:
        """One row per outstanding problem: the funded ones by package, then basics first and by priority.

        It has the columns of the problem list without notes and tracking, those of `apply_rules` and
        `compute_stretch_factors`, `is_basic`, `priority`, `package` and `year` (both nullable), `chosen`, and `reason`
        (a key of `SELECTION_REASONS`). `cost` excludes fees and contingency.
        """
        return translate_labels(self.project_table)

    @cached_property
    def funded_projects(self) -> pd.DataFrame:
        """The chosen rows of `project_table`."""
        return self.project_table[self.project_table["chosen"]]

    @cached_property
    def funded_packages(self) -> pd.DataFrame:
        """The chosen rows of `package_table`."""
        return self.package_table[self.package_table["chosen"]]

    @cached_property
    def totals(self) -> pd.Series:
        """The `works`, `fees`, `contingency` and `cost` of the funded packages."""
        return self.funded_packages[["works", "fees", "contingency", "cost"]].sum().round(2)

    @property
    def cost(self) -> float:
        """The cost of the funded packages, including fees and contingency."""
        return float(self.totals["cost"])

    @property
    def has_placeholders(self) -> bool:
        """Whether the cost of any funded project is a placeholder."""
        return bool(self.funded_packages["placeholder"].any())

    @property
    def unconfirmed_count(self) -> int:
        """The number of funded projects whose problem no planner has confirmed."""
        return int(self.funded_packages["unconfirmed"].sum())

    @property
    def is_draft(self) -> bool:
        """Whether it rests on placeholders or unconfirmed problems, or is empty while problems await a site check."""
        if self.funded_packages.empty:
            return bool(self.count_projects("site_check"))
        return self.has_placeholders or self.unconfirmed_count > 0

    @property
    def is_adoptable(self) -> bool:
        """Whether it funds a package, is no draft, and is within its budget."""
        return not self.funded_packages.empty and not self.is_draft and self.cost <= self.budget

    def count_projects(self, reason: str) -> int:
        """Return the number of projects with `reason`, a key of `SELECTION_REASONS`."""
        return int((self.project_table["reason"] == reason).sum())

    def build_bill_of_quantities(self) -> pd.DataFrame:
        """Return the funded works by measure, translated and in descending order of cost.

        The columns are `measure`, `stretches`, `quantity`, `unit`, `unit_cost`, `cost` and `placeholder`.
        """
        keys = ["measure", "unit", "unit_cost", "placeholder"]
        groups = translate_labels(self.funded_projects).groupby(keys, as_index=False)
        totals = groups.agg(stretches=("stretch", "nunique"), quantity=("quantity", "sum"), cost=("cost", "sum"))
        columns = ["measure", "stretches", "quantity", "unit", "unit_cost", "cost", "placeholder"]
        return totals[columns].round({"quantity": 3, "cost": 2}).sort_values("cost", ascending=False, ignore_index=True)


@dataclass(frozen=True)
class ProgrammeCandidates:
    """The projects and packages, which do not depend on the budget and can be cached."""

    projects: pd.DataFrame
    packages: pd.DataFrame
    options: ProgrammeOptions

    def select_programme(self, budget: float, currency: str, current_year: int) -> Programme:
        """Return the programme that `budget` buys. `current_year` applies if the options set no first year."""
        is_funded = budget_optimiser.allocate_budget(self.packages, budget, self.options.catchments)
        costs = self.packages["cost"]
        years = budget_optimiser.assign_years(
            costs[is_funded], self.options.first_year or current_year, self.options.year_count
        )
        reasons = pd.Series("budget", costs.index, "str").case_when(
            [(self.packages["tier"] == "required", "forced_in"), (is_funded, "chosen"), (costs > budget, "too_dear")]
        )
        packages = self.packages.assign(chosen=is_funded, reason=reasons, year=years.astype("Int64"))
        package_numbers = self.projects["package"].to_numpy(int, na_value=-1)
        outcomes = packages[["reason", "year"]].reindex(package_numbers).set_axis(self.projects.index)
        projects = self.projects.assign(
            reason=outcomes["reason"].fillna(self.projects["reason"]), year=outcomes["year"]
        )
        projects = projects.assign(chosen=projects["year"].notna())
        order = projects["package"].where(projects["chosen"]).sort_values(kind="stable").index
        return Programme(projects.loc[order].reset_index(drop=True), packages, budget, currency, self.options)


def build_candidates(
    problems: pd.DataFrame,
    problem_types: Mapping[str, ProblemType],
    rules: Sequence[MeasureRule],
    stretch_factors: pd.DataFrame,
    network: StreetNetwork,
    options: ProgrammeOptions,
) -> ProgrammeCandidates:
    """Give each outstanding row of the problem list `problems` a measure and a priority, and package the priced ones.

    `stretch_factors` is the result of `compute_stretch_factors`.
    """
    outstanding = select_outstanding_problems(problems)[_PROBLEM_COLUMNS].reset_index(drop=True)
    basic_conditions = [name for name, problem_type in problem_types.items() if problem_type.is_basic]
    projects = apply_rules(outstanding, rules).join(stretch_factors, on="stretch")
    projects = projects.assign(
        is_basic=projects["condition"].isin(basic_conditions), priority=compute_priorities(projects)
    )
    projects = projects.assign(reason=assign_reasons(projects))
    sort_keys = projects[["is_basic", "priority", "metres"]].assign(
        is_active=~projects["reason"].isin(INACTIVE_REASONS)
    )
    projects = projects.loc[
        sort_keys.sort_values(["is_active", "is_basic", "priority", "metres"], ascending=False).index
    ]
    packages, package_numbers = build_packages(projects[projects["reason"].isin(FUNDABLE_REASONS)], network, options)
    return ProgrammeCandidates(projects.assign(package=package_numbers.astype("Int64")), packages, options)
