"""The change on treated stretches less that on comparison stretches, adjusted for regression to the mean.

A plain difference in differences credits the programme with the rebound of stretches that were selected for a low
score. So the change is regressed on treatment, the earlier value, the score that the selection saw, and one intercept
per stratum (analysis of covariance). The intercepts absorb a shift by camera or season, and the slopes a change of
contrast.

If selection also used knowledge that the scores lack, such as a site check, the treated stretches rebound less than the
regression assumes, and it underestimates. The interval therefore extends up to that of the unadjusted difference.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from streetsafe.arrays import FloatArray, IntArray
from streetsafe.intervals import IntervalEstimate

MIN_STREET_COUNT = 3
"""Per group. Stretches of one street share light and traffic, so a street is one independent observation."""
_STRATUM_COLUMNS = ["street_type", "period"]
EffectVerdict = Literal["improved", "unclear", "worsened"]


@dataclass(frozen=True)
class EffectEstimate:
    effect: IntervalEstimate
    stretches: pd.DataFrame
    """The observations that were used, by stretch id."""

    @property
    def verdict(self) -> EffectVerdict:
        """Whether the interval, rounded as it is displayed, excludes zero."""
        if round(self.effect.low, 2) > 0:
            return "improved"
        return "worsened" if round(self.effect.high, 2) < 0 else "unclear"

    def summarise_group(self, *, is_treated: bool) -> pd.Series:
        """Return the mean `before`, `after` and `change`, and the `stretches` and `streets`, of one group."""
        rows = self.stretches[self.stretches["is_treated"] == is_treated]
        before, after = rows["before"].mean(), rows["after"].mean()
        counts = {"stretches": len(rows), "streets": rows["street"].nunique()}
        return pd.Series({"before": before, "after": after, "change": after - before, **counts})

    @property
    def unmatched_count(self) -> int:
        """The number of treated stretches that began below every comparison stretch of their type."""
        is_treated = self.stretches["is_treated"]
        lowest_scores = self.stretches[~is_treated].groupby("street_type")["score"].min()
        treated = self.stretches[is_treated]
        return int((treated["score"] < treated["street_type"].map(lowest_scores)).sum())


def _select_mixed_strata(observations: pd.DataFrame) -> pd.DataFrame:
    return observations[observations.groupby(_STRATUM_COLUMNS)["is_treated"].transform("nunique") == 2]


def select_comparable(observations: pd.DataFrame) -> pd.DataFrame:
    """Return each stretch's latest observation in a street type and `period` that both groups share."""
    ordered = _select_mixed_strata(observations).sort_values("period", kind="stable")
    return _select_mixed_strata(ordered[~ordered.index.duplicated(keep="last")])


def _fit_with_jackknife(design: FloatArray, outcomes: FloatArray, clusters: IntArray) -> tuple[float, float]:
    """Return the least-squares coefficient of column 0 of `design`, (n, k), and its cluster jackknife error."""
    cluster_count = clusters.max() + 1
    grams = np.zeros((cluster_count, design.shape[1], design.shape[1]))
    moments = np.zeros((cluster_count, design.shape[1], 1))
    np.add.at(grams, clusters, design[:, :, None] * design[:, None, :])
    np.add.at(moments, clusters, (design * outcomes[:, None])[:, :, None])
    # The pseudo-inverse allows collinear covariates, and a stratum that lies within the deleted cluster.
    coefficient = (np.linalg.pinv(grams.sum(axis=0), 1e-10, hermitian=True) @ moments.sum(axis=0))[0, 0]
    inverses = np.linalg.pinv(grams.sum(axis=0) - grams, 1e-10, hermitian=True)
    replicates = (inverses @ (moments.sum(axis=0) - moments))[:, 0, 0]
    variance = (cluster_count - 1) / cluster_count * np.square(replicates - coefficient).sum()
    return float(coefficient), float(np.sqrt(variance))


def estimate_effect(observations: pd.DataFrame) -> EffectEstimate | None:
    """Return the effect of treatment with a 95% interval, or None if a group has under `MIN_STREET_COUNT` streets.

    `observations` is indexed by stretch id, with one row per `period` in which it was photographed again. It has
    `is_treated`, `street`, `street_type`, `score` (at adoption), and the mean values `before` and `after`.
    """
    rows = select_comparable(observations)
    street_count = rows.groupby("is_treated")["street"].nunique().min()
    if not street_count >= MIN_STREET_COUNT:
        return None
    strata = pd.get_dummies(rows.groupby(_STRATUM_COLUMNS).ngroup())
    design = np.column_stack([rows["is_treated"].to_numpy(float), strata])
    adjusted_design = np.column_stack([design, rows[["before", "score"]].to_numpy(float)])
    changes = (rows["after"] - rows["before"]).to_numpy(float)
    clusters = pd.factorize(rows["street"])[0]
    effect, standard_error = _fit_with_jackknife(adjusted_design, changes, clusters)
    difference, difference_error = _fit_with_jackknife(design, changes, clusters)
    quantile = float(stdtrit(street_count - 1, 0.975))
    high = max(effect + quantile * standard_error, difference + quantile * difference_error)
    return EffectEstimate(IntervalEstimate(effect, effect - quantile * standard_error, high), rows)
