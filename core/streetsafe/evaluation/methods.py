"""Baseline classifiers and cross-validation. A method fits on a training set and predicts a test set."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from streetsafe.arrays import FloatArray
from streetsafe.evaluation.folds import Fold
from streetsafe.evaluation.metrics import HeldOutPredictions
from streetsafe.learning.datasets import FeatureSet, LabelledDataset
from streetsafe.learning.medirl import HIDDEN_SIZES
from streetsafe.learning.reward import RewardFunction, compute_safe_probability

EvaluationMethod = Callable[[LabelledDataset, FeatureSet, int], HeldOutPredictions]
"""Takes the training photos, the test photos and a seed, and returns predictions for the test photos."""


def convert_margins_to_predictions(margin: FloatArray) -> HeldOutPredictions:
    """Return the predictions for `margin`, the log-odds that each photo is safe."""
    return HeldOutPredictions(compute_safe_probability(margin), margin > 0)


def cross_validate(method: EvaluationMethod, folds: list[Fold], index: pd.Index, seed: int) -> HeldOutPredictions:
    """Return a prediction for each photo of `index`, in that order, from the fold in which it was held out."""
    return merge_fold_predictions([method(train, test.feature_set, seed) for train, test in folds], folds, index)


def merge_fold_predictions(
    fold_predictions: list[HeldOutPredictions], folds: list[Fold], index: pd.Index
) -> HeldOutPredictions:
    """Concatenate `fold_predictions`, and reorder them to match `index`."""
    order = pd.Index(np.concatenate([test.safe_probabilities.index for _, test in folds])).get_indexer(index)
    scores = np.concatenate([predictions.scores for predictions in fold_predictions])
    verdicts = np.concatenate([predictions.verdicts for predictions in fold_predictions])
    return HeldOutPredictions(scores[order], verdicts[order])


def make_greedy_method(reward_fitter: Callable[[LabelledDataset, int], RewardFunction]) -> EvaluationMethod:
    """Return a method that fits a reward with `reward_fitter`, and selects the action with the higher reward."""
    return lambda train, test, seed: convert_margins_to_predictions(reward_fitter(train, seed).compute_margin(test))


def predict_majority_class(train: LabelledDataset, test: FeatureSet, _seed: int) -> HeldOutPredictions:
    """Return the more common training label, and a score of 0.5, for every test photo."""
    test_count = len(test.variables)
    return HeldOutPredictions(np.full(test_count, 0.5), np.full(test_count, train.labels.mean() >= 0.5))


def _run_classifier(
    classifier: BaseEstimator, features: pd.DataFrame, train: LabelledDataset, test: FeatureSet
) -> HeldOutPredictions:
    """Train a scikit-learn classifier on standardised features, and return its predictions for the test photos."""
    pipeline = make_pipeline(StandardScaler(), classifier)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        pipeline.fit(features.loc[train.safe_probabilities.index].to_numpy(float), train.labels)
    inputs = features.loc[test.variables.index].to_numpy(float)
    if hasattr(pipeline, "decision_function"):
        return convert_margins_to_predictions(pipeline.decision_function(inputs))
    return HeldOutPredictions(pipeline.predict_proba(inputs)[:, 1], pipeline.predict(inputs))


def make_svm_method(variables: pd.DataFrame) -> EvaluationMethod:
    """Return a method that trains a support vector machine. `variables` has one row for each photo id."""
    return lambda train, test, _seed: _run_classifier(SVC(), variables, train, test)


def make_mlp_method(variables: pd.DataFrame) -> EvaluationMethod:
    """Return a method that trains a small fully connected network. `variables` has one row for each photo id."""

    def fit_and_predict(train: LabelledDataset, test: FeatureSet, seed: int) -> HeldOutPredictions:
        train_count = len(train.safe_probabilities)
        network = MLPClassifier(
            HIDDEN_SIZES, alpha=5.0, batch_size=train_count, learning_rate_init=0.01, max_iter=150, random_state=seed
        )
        return _run_classifier(network, variables, train, test)

    return fit_and_predict


def make_linear_probe_method(embeddings: pd.DataFrame) -> EvaluationMethod:
    """Return a method that trains a logistic regression on `embeddings`, which has one row for each photo id.

    The strength of the penalty is chosen by cross-validation within the training photos.
    """

    def fit_and_predict(train: LabelledDataset, test: FeatureSet, _seed: int) -> HeldOutPredictions:
        inner_splits = list(StratifiedGroupKFold(3).split(train.safe_probabilities, train.labels, train.groups))
        if any(train.labels.iloc[indices].nunique() < 2 for split in inner_splits for indices in split):
            return _run_classifier(LogisticRegression(alpha=1e3), embeddings, train, test)
        probe = LogisticRegressionCV(
            Cs=np.geomspace(1e-4, 0.1, 7),
            l1_ratios=(0,),
            cv=inner_splits,
            scoring="roc_auc",
            use_legacy_attributes=False,
        )
        return _run_classifier(probe, embeddings, train, test)

    return fit_and_predict
