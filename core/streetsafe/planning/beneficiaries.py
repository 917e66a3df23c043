"""Who gains from a programme: the destinations and the population near the stretches that it treats."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from streetsafe.planning.priority import EXPOSURE_RADIUS_METRES, is_in_catchment, is_within
from streetsafe.planning.programme import Programme
from streetsafe.planning.programme_options import DESTINATION_LAYERS


@dataclass(frozen=True)
class DestinationCounts:
    """The counts of one destination layer. An approach is a stretch within walking distance of a destination."""

    total: int
    with_problems: int
    """Destinations that have an approach with an outstanding problem."""
    with_works: int
    """Destinations that have an approach with a funded project."""
    problem_approaches: int
    treated_approaches: int


@dataclass(frozen=True)
class Beneficiaries:
    destinations: dict[str, DestinationCounts]
    """Keyed by the names in `DESTINATION_LAYERS` of the layers that the study has."""
    population: float | None
    """The total weight within `EXPOSURE_RADIUS_METRES` of a treated stretch, or None without a weights layer."""
    treated_metres: float
    """The total length of the treated stretches."""
    unsafe_count: int
    """The stretches with the verdict "unsafe", other than expressways."""
    treated_unsafe_count: int


def count_beneficiaries(
    programme: Programme, stretch_table: pd.DataFrame, layers: Mapping[str, pd.DataFrame]
) -> Beneficiaries:
    """Count who is near the funded projects of `programme`. `layers` has the destination layers and "weights"."""
    projects = programme.project_table
    with_problems = stretch_table.loc[projects["stretch"].unique()]
    treated = stretch_table.loc[programme.funded_projects["stretch"].unique()]
    destinations = {}
    for name in DESTINATION_LAYERS:
        points, catchment = layers[name]["shape"], programme.options.catchments[name]
        if len(points):
            destinations[name] = DestinationCounts(
                total=len(points),
                with_problems=int(is_in_catchment(points, with_problems["shape"], catchment).sum()),
                with_works=int(is_in_catchment(points, treated["shape"], catchment).sum()),
                problem_approaches=projects.loc[projects[name], "stretch"].nunique(),
                treated_approaches=projects.loc[projects[name] & projects["chosen"], "stretch"].nunique(),
            )
    weights = layers["weights"]
    is_nearby = is_within(weights["shape"], treated["shape"], EXPOSURE_RADIUS_METRES)
    is_unsafe = (stretch_table["verdict"] == "unsafe") & (stretch_table["street_type"] != "expressway")
    return Beneficiaries(
        destinations,
        population=float(weights.loc[is_nearby, "weight"].sum()) if len(weights) else None,
        treated_metres=float(treated["length_m"].sum()),
        unsafe_count=int(is_unsafe.sum()),
        treated_unsafe_count=int(is_unsafe[treated.index].sum()),
    )
