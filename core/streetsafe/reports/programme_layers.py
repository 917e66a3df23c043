"""The export columns of the `projects` and `packages` layers. Codes are untranslated, so that filters are stable."""

import pandas as pd

from streetsafe.planning.gains import estimate_gains
from streetsafe.planning.programme import Programme
from streetsafe.planning.programme_tables import describe_packages, describe_projects
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults

_PROJECT_COLUMNS = [
    "stretch", "condition", "metres", "measure", "quantity", "unit", "unit_cost", "cost", "placeholder", "forced",
    "decision", "gain", "low", "high", "chosen", "reason", "name", "problem", "street_type", "severity", "site_check",
    "department", "action", "priority", "package", "year", "why", "draft", "lat", "lon", "shape",
]  # fmt: skip
_PACKAGE_COLUMNS = [
    "package", "name", "kind", "tier", "measures", "department", "year", "projects", "stretches", "works", "fees",
    "contingency", "cost", "placeholder", "unconfirmed", "priority", "chosen", "reason", "draft", "lat", "lon", "shape",
]  # fmt: skip


def build_project_layer(programme: Programme, results: StudyResults, stretches: StretchScores) -> pd.DataFrame:
    """Return the `projects` layer: every project, funded or not, with the geometry of its problem."""
    projects = describe_projects(programme, stretches).rename(columns={"title": "name"})
    return projects.join(estimate_gains(projects, results, stretches))[_PROJECT_COLUMNS]


def build_package_layer(programme: Programme, stretches: StretchScores) -> pd.DataFrame:
    """Return the `packages` layer: every package, funded or not, with the lines of its stretches."""
    return describe_packages(programme, stretches).rename(columns={"package_name": "name"})[_PACKAGE_COLUMNS]
