"""Builds training labels and labelled examples from a study's votes and direct labels."""

import pandas as pd

from streetsafe.evaluation.label_requirements import (
    _require_enough_labels,
)
from streetsafe.learning.datasets import FeatureSet, LabelledDataset
from streetsafe.spatial.blocks import assign_spatial_blocks
from streetsafe.storage import feature_store, judgements, photos, votes
from streetsafe.storage.database import Study
from streetsafe.survey import ratings
from streetsafe.survey.groups import filter_group_votes
from streetsafe.vision.variables import derive_variables


def compute_study_labels(study: Study, group: str | None = None) -> pd.Series:
    """Return the probability of "safe" by photo id. With `group`, only that group's votes are used."""
    counted_votes = ratings.select_valid_votes(votes.read_vote_table(study))
    method = study.settings.rating_method
    if group:
        return ratings.compute_ratings(filter_group_votes(counted_votes, group), method)["safe"].dropna().sort_index()
    return ratings.combine_labels(
        ratings.compute_ratings(counted_votes, method)["safe"], judgements.read_judgements(study)
    )


def load_labelled_examples(study: Study, group: str | None = None) -> tuple[LabelledDataset, str]:
    """Return the labelled examples with their segmenter's embedding, and that segmenter's id.

    If the features come from several segmenters, only the photos of the most frequent one are used.
    """
    safe_probabilities = compute_study_labels(study, group)
    feature_rows = feature_store.read_features(study)
    feature_rows = feature_rows[feature_rows.index.isin(safe_probabilities.index)]
    segmenter = feature_rows["segmenter"].mode().iloc[0] if len(feature_rows) else ""
    feature_rows = feature_rows[feature_rows["segmenter"] == segmenter]
    positions = photos.read_photo_table(study).loc[feature_rows.index]
    groups = assign_spatial_blocks(positions["lat"], positions["lon"])
    _require_enough_labels(safe_probabilities.loc[feature_rows.index], groups, len(safe_probabilities))
    feature_set = FeatureSet(
        derive_variables(feature_rows), feature_store.read_embeddings(study, segmenter).loc[feature_rows.index]
    )
    return LabelledDataset(feature_set, safe_probabilities.loc[feature_rows.index], groups), segmenter


def replace_embeddings(study: Study, examples: LabelledDataset, network: str) -> LabelledDataset | None:
    """Return `examples` with the embeddings of the network id `network`, or None if any is missing."""
    embeddings = feature_store.read_embeddings(study, network)
    index = examples.safe_probabilities.index
    if not index.isin(embeddings.index).all():
        return None
    return LabelledDataset(
        FeatureSet(examples.feature_set.variables, embeddings.loc[index]), examples.safe_probabilities, examples.groups
    )


def build_label_export(study: Study) -> pd.DataFrame:
    """Return the columns `photo`, `label` and `probability` (of "safe"), with one row per labelled photo."""
    safe_probabilities = compute_study_labels(study)
    names = photos.read_photo_table(study).loc[safe_probabilities.index, "name"]
    return pd.DataFrame(
        {"photo": names, "label": ratings.format_labels(safe_probabilities), "probability": safe_probabilities.round(6)}
    )
