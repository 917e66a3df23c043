"""Stratified, grouped cross-validation folds, which prevent leakage between photos of one location."""

from sklearn.model_selection import StratifiedGroupKFold

from streetsafe.learning.datasets import LabelledDataset

FOLD_COUNT = 5
Fold = tuple[LabelledDataset, LabelledDataset]
"""The training set and the test set."""


def make_folds(examples: LabelledDataset, seed: int = 0) -> list[Fold]:
    """Split `examples` into up to `FOLD_COUNT` pairs of training and test sets.

    Each photo is in exactly one test set. Groups are never split, and the folds are stratified by label.
    """
    index = examples.safe_probabilities.index
    splitter = StratifiedGroupKFold(FOLD_COUNT, shuffle=True, random_state=seed)
    splits = splitter.split(index, examples.labels, examples.groups)
    return [
        (examples.select_rows(index[train]), examples.select_rows(index[test])) for train, test in splits if len(test)
    ]
