"""Learning curve: held-out AUC by training set size, from scratch and from an existing model."""

import numpy as np
import pandas as pd

from streetsafe.evaluation import metrics
from streetsafe.evaluation.folds import Fold, make_folds
from streetsafe.evaluation.methods import cross_validate, make_greedy_method
from streetsafe.evaluation.result_tables import CurvePoint
from streetsafe.i18n import gettext_noop
from streetsafe.learning.datasets import LabelledDataset
from streetsafe.learning.fitting import fit_reward
from streetsafe.learning.reward import RewardFunction
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.progress import ProgressCallback, ProgressUpdate

TRAINING_SIZES = (50, 100, 250, 522, 2000)
MIN_TRAINING_SIZE = 12
FROM_SCRATCH_SERIES = gettext_noop("From scratch")
WARM_START_SERIES = gettext_noop("From the bundled start")


def fit_substitute_reward(
    examples: LabelledDataset, folds: list[Fold], recipe: TrainingConfig, initial_reward: RewardFunction | None
) -> tuple[RewardFunction, LabelledDataset]:
    """Return a reward trained on three fifths of the photos, and the remaining photos.

    This reward replaces the bundled model as the starting point when that model was trained on these photos.
    """
    train_index = pd.Index(np.concatenate([test.safe_probabilities.index for _, test in folds[:3]])).sort_values()
    return fit_reward(examples.select_rows(train_index), recipe, initial_reward), examples.select_rows(
        examples.safe_probabilities.index.difference(train_index)
    )


def select_training_sizes(max_size: int) -> list[int]:
    """Return the `TRAINING_SIZES` up to `max_size` or, if fewer than two qualify, thirds of `max_size`."""
    standard_sizes = [size for size in TRAINING_SIZES if size <= max_size]
    if len(standard_sizes) > 1:
        return standard_sizes
    return [size for size in (max_size // 3, 2 * max_size // 3, max_size) if size >= MIN_TRAINING_SIZE]


def compute_learning_curve(
    examples: LabelledDataset, recipe: TrainingConfig, initial_reward: RewardFunction, progress: ProgressCallback
) -> list[CurvePoint]:
    """Return the held-out AUC for several training set sizes.

    One series is trained from scratch, and the other from `initial_reward`, which must not have been trained on
    `examples`. Each fold samples its own subset of labels, so the intervals include that sampling variance.
    """
    folds = make_folds(examples)
    index = examples.safe_probabilities.index
    sizes = select_training_sizes(min(len(train.safe_probabilities) for train, _ in folds))
    runs = {
        (WARM_START_SERIES, 0): cross_validate(
            make_greedy_method(lambda _train, _seed: initial_reward), folds, index, 0
        )
    }
    for size_index, size in enumerate(sizes):
        progress(ProgressUpdate(gettext_noop("Drawing the learning curve"), size_index, len(sizes)))
        subsampled_folds = [
            (train.select_rows(train.safe_probabilities.sample(size, random_state=fold_index).index), test)
            for fold_index, (train, test) in enumerate(folds)
        ]
        for series, series_initial_reward in ((FROM_SCRATCH_SERIES, None), (WARM_START_SERIES, initial_reward)):
            method = make_greedy_method(
                lambda train, _seed, start=series_initial_reward: fit_reward(train, recipe, start)  # type: ignore[misc]
            )
            runs[series, size] = cross_validate(method, subsampled_folds, index, 0)
    bootstrap = metrics.GroupBootstrap(examples.labels, examples.groups)
    # Scores are not comparable across the models of different folds, so they are ranked within each fold.
    fold_indices = (
        pd.concat([pd.Series(fold_index, test.safe_probabilities.index) for fold_index, (_, test) in enumerate(folds)])
        .loc[index]
        .to_numpy()
    )
    percentile_ranks = {
        key: pd.Series(run.scores).groupby(fold_indices).rank(pct=True).to_numpy() for key, run in runs.items()
    }
    return [
        CurvePoint(
            *key,
            bootstrap.estimate_metric(
                metrics.compute_auc, [metrics.HeldOutPredictions(percentile_ranks[key], run.verdicts)]
            ),
        )
        for key, run in runs.items()
    ]
