"""Model inputs and training datasets: the variables, embeddings, labels and groups of a set of photos."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class FeatureSet:
    """The model inputs of a set of photos."""

    variables: pd.DataFrame
    embeddings: pd.DataFrame | None = None
    """Indexed like `variables`. A photo whose embedding comes from another network has no row."""

    def select_rows(self, index: pd.Index) -> FeatureSet:
        embeddings = None if self.embeddings is None else self.embeddings.loc[index[index.isin(self.embeddings.index)]]
        return FeatureSet(self.variables.loc[index], embeddings)


@dataclass(frozen=True)
class LabelledDataset:
    """Labelled photos. All three fields share one index."""

    feature_set: FeatureSet
    safe_probabilities: pd.Series
    """The probability that the photo's rating is above the cutoff. The label is `safe_probabilities > 0.5`."""
    groups: pd.Series
    """Photos of one group, such as the views of one spot, are never split between training and testing."""

    def select_rows(self, index: pd.Index) -> LabelledDataset:
        return LabelledDataset(
            self.feature_set.select_rows(index), self.safe_probabilities.loc[index], self.groups.loc[index]
        )

    @property
    def labels(self) -> pd.Series:
        return self.safe_probabilities > 0.5
