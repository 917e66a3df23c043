"""The export columns of the `problems` layer."""

import pandas as pd
import shapely

from streetsafe.planning import problem_locations
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial import lines
from streetsafe.tabular.tables import map_unique_values

_COLUMNS = [
    "problem", "stretch", "name", "condition", "title", "street_type", "source", "decision", "severity", "metres",
    "quantity", "site_check", "status", "owner", "revisit", "note", "score", "lat", "lon", "shape",
]  # fmt: skip


def build_problem_lines(problems: pd.DataFrame, stretches: StretchScores) -> pd.Series:
    """Return the `shape` of `problems`, with each point replaced by the `metres` of its street around it."""
    points = problems[shapely.get_dimensions(problems["shape"].to_numpy()) == 0]
    offsets = lines.compute_offsets_metres(
        problem_locations.get_stretch_lines(stretches, points["stretch"]),
        lines.project_to_mercator(points["shape"].to_numpy()),
    )
    sections = points.assign(start=offsets - points["metres"] / 2, end=offsets + points["metres"] / 2)
    shapes = problems["shape"].copy()
    shapes[points.index] = problem_locations.build_section_shapes(stretches, sections)
    return shapes


def build_problem_layer(problems: pd.DataFrame, stretches: StretchScores) -> pd.DataFrame:
    """Return the `problems` layer of a problem list. `score` is that of the problem's stretch.

    A GIS layer has one geometry type, so every shape is a line. `lat` and `lon` keep a point's position.
    """
    return problems.assign(
        name=problems["stretch"].map(stretches.format_titles()).astype("str"),
        title=map_unique_values(problems["condition"], get_problem_title).astype("str"),
        score=problems["stretch"].map(stretches.table["score"]).astype(float),
        metres=problems["metres"].round(),
        **problem_locations.compute_midpoints(problems["shape"]),
        shape=build_problem_lines(problems, stretches),
    )[_COLUMNS]
