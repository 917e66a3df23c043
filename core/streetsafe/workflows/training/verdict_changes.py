"""Scores a study's photos with another model, for comparison with the active one."""

import pandas as pd

from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.reward import compute_safe_probability
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import feature_store
from streetsafe.storage.database import Study


def compute_model_scores(study: Study, results: StudyResults, model: SafetyModel) -> pd.Series:
    """Return the scores of `model` for the photos in `results`, by id. Photos without its embedding are omitted."""
    variables = results.feature_set.variables
    embeddings = results.feature_set.embeddings
    if embeddings is None or model.card.embedding != results.model.card.embedding:
        embeddings = feature_store.read_embeddings(study, model.card.embedding)
    if model.card.recipe.backbone:
        variables = variables[variables.index.isin(embeddings.index)]
    return pd.Series(
        compute_safe_probability(model.reward.compute_margin(FeatureSet(variables, embeddings))), variables.index
    )
