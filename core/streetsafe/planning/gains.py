"""The score gain that the model associates with fixing a problem. It is reported, and decides nothing.

A fix sets one attribute of each photo that shows the problem to the model's training mean.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from streetsafe.arrays import FloatArray
from streetsafe.learning.datasets import FeatureSet
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.vision.counterfactuals import SHARE_TRANSFERS, simulate_fix
from streetsafe.vision.variables import derive_variables

ESTIMATE_COLUMN, LOWER_BOUND_COLUMN, UPPER_BOUND_COLUMN = range(3)
REPLICA_COLUMNS = slice(3, None)
"""The columns of the "versions" axis: point estimate, condition rewards at each bound, then the replicas."""


def _compute_variable_shifts(results: StudyResults, photo_ids: pd.Index, defect: str) -> FloatArray:
    """Return the log-odds shifts due to variables, (photos, networks). The main network precedes the replicas."""
    model = results.model
    thresholds = model.card.thresholds
    networks = [model.reward.network, *model.replicas]
    if defect not in SHARE_TRANSFERS:
        return np.zeros((len(photo_ids), len(networks)))
    features = results.features.loc[photo_ids]
    repaired_features = simulate_fix(features, defect, dict(zip(thresholds.names, thresholds.means, strict=True)))
    before, after = (
        model.reward.build_inputs(FeatureSet(derive_variables(table, thresholds.names)))
        for table in (features, repaired_features)
    )
    return np.column_stack([network.compute_margin(after) - network.compute_margin(before) for network in networks])


def _compute_condition_shifts(results: StudyResults, photo_ids: pd.Index, defect: str) -> FloatArray:
    """Return the log-odds shifts due to a condition, (photos, 3): point estimate, lower bound and upper bound."""
    conditions = results.model.reward.conditions
    name = (SHARE_TRANSFERS[defect].added_condition if defect in SHARE_TRANSFERS else None) or defect
    if conditions is None or name not in conditions.names:
        return np.zeros((len(photo_ids), 3))
    terms = results.model.reward.compute_condition_terms(results.feature_set.select_rows(photo_ids.unique()))
    # The shift is zero for a photo that is already better than the mean or that has no embedding.
    shifts = (-terms.loc[photo_ids, name].to_numpy(float)).clip(min=0)
    return np.outer(shifts, [1, 0.5, 2])


def _compute_shifts(results: StudyResults, photo_ids: pd.Index, defect: str) -> FloatArray:
    variable_shifts = _compute_variable_shifts(results, photo_ids, defect)
    condition_shifts = _compute_condition_shifts(results, photo_ids, defect)
    return np.hstack(
        [variable_shifts[:, :1] + condition_shifts, variable_shifts[:, 1:] + condition_shifts[:, [ESTIMATE_COLUMN]]]
    )


def estimate_gains(projects: pd.DataFrame, results: StudyResults, stretches: StretchScores) -> pd.DataFrame:
    """Return `gain`, `low` and `high`: the rise in the stretch's score if each of `projects` alone is carried out.

    The 95% bounds add the replicas' error and the conditions' error in quadrature. All three are 0 for a problem that
    has no scored photo, or that the model does not know.
    """
    coverage_metres = stretches.photo_coverage_metres
    pairs = projects[["condition", "photos"]].reset_index(drop=True).explode("photos")
    pairs = pairs[pairs["photos"].isin(coverage_metres.index)]
    stretch_metres = coverage_metres.groupby(stretches.unit_by_photo).transform("sum")
    gains = np.zeros((len(projects), REPLICA_COLUMNS.start + len(results.model.replicas)))
    for defect, rows in pairs.groupby("condition"):
        photo_ids = pd.Index(rows["photos"], int)
        margins = logit(results.scored_photos["score"].loc[photo_ids].to_numpy())[:, None]
        changes = expit(margins + _compute_shifts(results, photo_ids, defect)) - expit(margins)
        np.add.at(gains, rows.index, changes * (coverage_metres / stretch_metres).loc[photo_ids].to_numpy()[:, None])
    estimates, replicas = gains[:, ESTIMATE_COLUMN], gains[:, REPLICA_COLUMNS]
    variable_errors = stdtrit(replicas.shape[1] - 1, 0.975) * replicas.std(axis=1, ddof=1)
    low = estimates - np.hypot(variable_errors, estimates - gains[:, LOWER_BOUND_COLUMN])
    high = estimates + np.hypot(variable_errors, gains[:, UPPER_BOUND_COLUMN] - estimates)
    return pd.DataFrame({"gain": estimates, "low": low, "high": high}, projects.index)
