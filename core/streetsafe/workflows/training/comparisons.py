"""Compares a new model with the active model on labelled photos that are held out from both."""

import numpy as np

from streetsafe.arrays import IntArray
from streetsafe.errors import InputError
from streetsafe.evaluation import methods, metrics
from streetsafe.evaluation.label_requirements import has_enough_labels
from streetsafe.evaluation.training_results import ModelComparison
from streetsafe.learning.datasets import FeatureSet, LabelledDataset
from streetsafe.storage import feature_store, models
from streetsafe.storage.database import Study
from streetsafe.workflows.training.model_files import build_model_title


def compare_with_active_model(
    study: Study, examples: LabelledDataset, fingerprints: IntArray, held_out: metrics.HeldOutPredictions
) -> ModelComparison | None:
    """Return both models' metrics on the photos outside the active model's training set.

    Return None if the active model cannot score the study. `fingerprints` and the new model's `held_out` predictions
    are in the order of `examples`.
    """
    try:
        active_model = models.load_active_model(study)
    except InputError, IndexError:  # A corrupt or missing model must not block training.
        return None
    if not models.matches_time_of_day(study, active_model):
        return None
    embeddings = feature_store.read_embeddings(study, active_model.card.embedding)
    is_eligible = ~np.isin(fingerprints, active_model.training_fingerprints)
    if models.is_detailed_model(active_model):  # It cannot score a photo that has no backbone embedding.
        is_eligible &= examples.safe_probabilities.index.isin(embeddings.index)
    test_examples = examples.select_rows(examples.safe_probabilities.index[is_eligible])
    if not has_enough_labels(test_examples):
        return ModelComparison(build_model_title(active_model), len(test_examples.safe_probabilities))
    new_predictions = [metrics.HeldOutPredictions(held_out.scores[is_eligible], held_out.verdicts[is_eligible])]
    active_predictions = [
        methods.convert_margins_to_predictions(
            active_model.reward.compute_margin(FeatureSet(examples.feature_set.variables, embeddings))[is_eligible]
        )
    ]
    bootstrap = metrics.GroupBootstrap(test_examples.labels, test_examples.groups)
    return ModelComparison(
        build_model_title(active_model),
        len(test_examples.safe_probabilities),
        new=bootstrap.estimate_all_metrics(new_predictions),
        in_use=bootstrap.estimate_all_metrics(active_predictions),
        auc_gain=bootstrap.estimate_difference(metrics.compute_auc, new_predictions, active_predictions),
    )
