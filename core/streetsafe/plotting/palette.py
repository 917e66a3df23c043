"""Colour-blind-safe palette and colour scales for maps and charts. Grey is reserved for "no data".

Red, yellow and blue mean a verdict. Ranks, tiers and variables, which appear beside verdicts, use shades of magenta.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from streetsafe.arrays import IntArray
from streetsafe.i18n import tr
from streetsafe.learning.verdicts import MIN_BORDERLINE_SCORE, MIN_SAFE_SCORE, SCORE_DECIMALS, VERDICTS, classify_score

UNSAFE, BORDERLINE, SAFE, NO_DATA, FOREGROUND = "#b2182b", "#e8c95a", "#2166ac", "#9aa0a6", "#1c2733"
HIGHLIGHT = "#ff9f1c"
NO_PHOTO = "#e4e6e9"
"""Walk segments without a photo. Lighter than `NO_DATA`, because it fills large areas."""
DISAGREEMENT_COLOURS = {"reported": "#762a83", "quiet": "#e08214"}
PHOTOGRAPHED = "#8fb4d9"
"""Stretches with photos, when they are the background of another layer."""
VERDICT_COLOURS = {"unsafe": UNSAFE, "borderline": BORDERLINE, "safe": SAFE}
SERIES_COLOURS = (SAFE, "#e08214", "#5aae61", "#762a83", "#444444")
RANK_COLOURS = ("#4a0645", "#8e1585", "#c93cbb", "#e68bdc", "#f3cbee")
TIER_COLOURS = {
    "first": RANK_COLOURS[0],
    "next": RANK_COLOURS[2],
    "later": RANK_COLOURS[4],
    "fine": "#67a9cf",
    "expressway": "#5f6368",
}
SEQUENTIAL_COLOURS = RANK_COLOURS[::-1]
CLASS_COLOURS = {
    "road": "#804080", "sidewalk": "#f423e8", "building": "#464646", "wall": "#e66101", "fence": "#be9999",
    "pole": "#ffe100", "traffic_light": "#faaa1e", "traffic_sign": "#c8c896", "vegetation": "#6b8e23",
    "terrain": "#98fb98", "sky": "#6aaee6", "person": "#dc143c", "rider": "#ff5050", "car": "#00008e",
    "truck": "#000046", "bus": "#003c64", "train": "#005064", "motorcycle": "#0000e6", "bicycle": "#770b20",
    "other": "#000000",
}  # fmt: skip
"""The Cityscapes colours, with more contrast for walls and poles."""


@dataclass(frozen=True)
class ColourScale:
    """A classed colour scale for a map and its legend. The class index `len(colours)` means "no data"."""

    breaks: list[float]
    colours: list[str]
    labels: list[str]
    is_left_closed: bool = False
    """True for scores: a rounded value on a break is in the upper class, as for verdicts. Otherwise, the lower."""

    def classify_values(self, values: pd.Series) -> IntArray:
        """Return the index in `colours` of each of `values`, or `len(colours)` for NaN."""
        if self.is_left_closed:
            classes = np.searchsorted(self.breaks, values.round(SCORE_DECIMALS).fillna(0), "right")
        else:
            classes = np.searchsorted(self.breaks, values.fillna(0), "left")
        return np.where(values.isna(), len(self.colours), classes)

    def get_colour(self, class_index: int) -> str:
        """Return the colour for a `class_index` from `classify_values`."""
        return [*self.colours, NO_DATA][class_index]

    def build_legend(self, no_data_label: str | None = None) -> list[tuple[str, str]]:
        return [*zip(self.colours, self.labels, strict=True), *([(NO_DATA, no_data_label)] if no_data_label else [])]


def build_score_scale() -> ColourScale:
    """Return five classes of score. Each lies within one verdict, and its label names that verdict."""
    breaks = [0.3, MIN_BORDERLINE_SCORE, MIN_SAFE_SCORE, 0.7]
    # Each label ends 0.01 below the next break, as `round_score` does.
    labels = [
        f"{tr(VERDICTS[classify_score(low)])} {low:.2f}–{next_low - 0.01:.2f}"
        for low, next_low in pairwise([0, *breaks, 1.01])
    ]
    return ColourScale(breaks, [UNSAFE, "#ef8a62", BORDERLINE, "#67a9cf", SAFE], labels, is_left_closed=True)


def get_score_colour(score: float) -> str:
    """Return the colour that `score` has on a map."""
    scale = build_score_scale()
    return scale.get_colour(scale.classify_values(pd.Series([score]))[0])


def build_quantile_scale(values: pd.Series, format_spec: str) -> ColourScale:
    """Return up to five quantile classes of `values`. `format_spec` formats the breaks in the labels."""
    valid_values = values.dropna().to_numpy() if values.notna().any() else np.zeros(1)
    quantiles = np.unique(np.quantile(valid_values, [0.2, 0.4, 0.6, 0.8], method="lower"))
    breaks = quantiles[quantiles < valid_values.max()].tolist() or [float(valid_values.min())]
    colours = [
        SEQUENTIAL_COLOURS[round(index)] for index in np.linspace(0, len(SEQUENTIAL_COLOURS) - 1, len(breaks) + 1)
    ]
    return ColourScale(
        breaks,
        colours,
        [*(f"≤ {upper_bound:{format_spec}}" for upper_bound in breaks), f"> {breaks[-1]:{format_spec}}"],
    )


def build_probability_scale() -> ColourScale:
    """Return five equal classes of the probability that a condition is there."""
    breaks = [0.2, 0.4, 0.6, 0.8]
    labels = [tr("{low:.0%} to {high:.0%} likely", low=low, high=high) for low, high in pairwise([0, *breaks, 1])]
    return ColourScale(breaks, list(SEQUENTIAL_COLOURS), labels)


def compute_percentile_ranks(scores: pd.Series) -> pd.Series:
    """Return the percentile rank of each score, from 0 (least safe) to 1. Ties get the average rank."""
    return (scores.rank() - 0.5) / scores.count()


def build_rank_scale() -> ColourScale:
    """Return quintile classes of `compute_percentile_ranks`, in colours distinct from those of the verdicts."""
    labels = [tr("Least safe fifth"), tr("Second fifth"), tr("Middle fifth"), tr("Fourth fifth"), tr("Safest fifth")]
    return ColourScale([0.2, 0.4, 0.6, 0.8], list(RANK_COLOURS), labels)
