"""Definitions of the street variables. Each is one entry with a formula on the stored features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from streetsafe.i18n import gettext_noop

MIN_POLE_SHARE = 0.005
"""The variable `wire` is 1 when poles cover more than this fraction of the image."""


@dataclass(frozen=True)
class VariableDefinition:
    name: str
    title: str
    formula: Callable[[pd.DataFrame], pd.Series]
    """Computes the variable from a frame with the columns `photo_features.FEATURE_NAMES`."""
    format_spec: str
    """The argument of `format` for displaying a value."""

    def format_value(self, value: float) -> str:
        return format(value, self.format_spec)


_PAPER_DEFINITIONS = (
    VariableDefinition("greenery", gettext_noop("Greenery"), lambda m: m.vegetation + m.terrain, ".1%"),
    VariableDefinition("sky", gettext_noop("Sky"), lambda m: m.sky, ".1%"),
    VariableDefinition("wall", gettext_noop("Wall"), lambda m: m.wall, ".1%"),
    VariableDefinition("fence", gettext_noop("Fence"), lambda m: m.fence, ".1%"),
    VariableDefinition("sidewalk", gettext_noop("Sidewalk"), lambda m: m.sidewalk, ".1%"),
    VariableDefinition("wire", gettext_noop("Poles and wires"), lambda m: m.pole > MIN_POLE_SHARE, ".2g"),
    VariableDefinition("entropy", gettext_noop("Visual variety"), lambda m: m.entropy, ".2f"),
    VariableDefinition("cars", gettext_noop("Cars"), lambda m: m.cars, ".3g"),
)
_EXTRA_DEFINITIONS = (
    VariableDefinition("people", gettext_noop("People"), lambda m: m.people, ".3g"),
    VariableDefinition("traffic_lights", gettext_noop("Traffic lights"), lambda m: m.traffic_light > 0, ".2g"),
    VariableDefinition("saturation", gettext_noop("Colourfulness"), lambda m: m.saturation, ".0%"),
    VariableDefinition("buildings", gettext_noop("Buildings"), lambda m: m.building, ".1%"),
)
VARIABLES = {variable.name: variable for variable in (*_PAPER_DEFINITIONS, *_EXTRA_DEFINITIONS)}
PAPER_VARIABLES = tuple(variable.name for variable in _PAPER_DEFINITIONS)


def derive_variables(features: pd.DataFrame, names: Iterable[str] = VARIABLES) -> pd.DataFrame:
    """Return one column per variable in `names`, with the index of `features`."""
    return pd.DataFrame({name: VARIABLES[name].formula(features) for name in names}, dtype=float)
