"""Training run: fits a model to a study's labels, cross-validates it, and compares it with the active model."""

from dataclasses import replace
from datetime import date

import numpy as np

from streetsafe.arrays import IntArray
from streetsafe.errors import InputError
from streetsafe.evaluation import methods, metrics
from streetsafe.evaluation.folds import Fold, make_folds
from streetsafe.evaluation.training_results import TrainingResult
from streetsafe.i18n import Message, gettext_noop, tr
from streetsafe.learning.datasets import LabelledDataset
from streetsafe.learning.fitting import fit_replica, fit_reward
from streetsafe.learning.model import ModelCard, SafetyModel, compute_fingerprints
from streetsafe.learning.optimiser import use_one_thread
from streetsafe.learning.out_of_distribution import fit_out_of_distribution_detector
from streetsafe.learning.reward import RewardFunction
from streetsafe.learning.training_config import REPLICA_COUNT, TrainingConfig
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.storage import models, photos
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.study_titles import format_study_title
from streetsafe.survey.groups import build_group_label
from streetsafe.vision.variables import VARIABLES
from streetsafe.workflows.inference.analysis import compute_missing_embeddings
from streetsafe.workflows.training.comparisons import compare_with_active_model
from streetsafe.workflows.training.labels import load_labelled_examples, replace_embeddings
from streetsafe.workflows.training.policies import load_policy_feature_sets, train_policy
from streetsafe.workflows.training.staleness import compute_input_fingerprint
from streetsafe.workflows.training.warm_start import select_warm_start

LOCAL_RATERS_TEXT = gettext_noop("This study's own voters and planners.")
MODEL_LICENCE_TEXT = gettext_noop("For non-commercial use, because the segmenter's training photos are.")


def validate_recipe(recipe: TrainingConfig) -> None:
    """Raise `InputError` if the variables, steps or seed of `recipe` are invalid."""
    if (
        not recipe.variables
        or set(recipe.variables) - set(VARIABLES)
        or len(set(recipe.variables)) < len(recipe.variables)
    ):
        raise InputError(
            Message(
                "Choose at least one variable, and do not repeat any. The variables are: {variables}.",
                variables=", ".join(VARIABLES),
            )
        )
    if not (10 <= recipe.steps <= 5000 and 0 <= recipe.seed < 2**31):
        raise InputError(
            Message("The number of steps must be between 10 and 5,000, and the seed must be between 0 and two billion.")
        )


def compute_example_fingerprints(study: Study, examples: LabelledDataset) -> IntArray:
    """Return the fingerprints of `examples`, by which a model records its training set."""
    return compute_fingerprints(photos.read_photo_table(study).loc[examples.safe_probabilities.index, "digest"])


def load_training_examples(
    study: Study, recipe: TrainingConfig, progress: ProgressCallback = ignore_progress
) -> tuple[LabelledDataset, str, str]:
    """Return the labelled examples with the embedding that `recipe` requires, the segmenter id and the embedding id."""
    validate_recipe(recipe)
    use_one_thread()
    examples, segmenter = load_labelled_examples(study, recipe.group)
    if recipe.kind == "paper" or not recipe.backbone:
        return examples, segmenter, segmenter
    network = compute_missing_embeddings(study, recipe.backbone, examples.safe_probabilities.index, progress)
    embedded_examples = replace_embeddings(study, examples, network)
    if embedded_examples is None:
        raise InputError(
            Message(
                "{backbone} needs the photo files, but this study has only their measurements. Import the photos, or "
                "train without this network.",
                backbone=recipe.backbone,
            )
        )
    return embedded_examples, segmenter, network


def _cross_validate_reward(
    examples: LabelledDataset,
    folds: list[Fold],
    recipe: TrainingConfig,
    initial_reward: RewardFunction | None,
    progress: ProgressCallback,
) -> metrics.HeldOutPredictions:
    fold_indices = iter(range(len(folds)))

    def fit_fold(train: LabelledDataset, _seed: int) -> RewardFunction:
        progress(
            ProgressUpdate(gettext_noop("Testing on photos not used for training"), next(fold_indices), len(folds))
        )
        return fit_reward(train, recipe, initial_reward)

    return methods.cross_validate(
        methods.make_greedy_method(fit_fold), folds, examples.safe_probabilities.index, recipe.seed
    )


def _generate_model_name(study: Study, recipe: TrainingConfig) -> str:
    name = tr(
        "{study}, model {number}", study=format_study_title(study.name), number=len(models.list_model_keys(study))
    )
    return tr("{name} ({group})", name=name, group=build_group_label(recipe.group)) if recipe.group else name


@with_study_lock(StudyOperation.TRAINING)
def train_model(
    study: Study, recipe: TrainingConfig, name: str | None = None, progress: ProgressCallback = ignore_progress
) -> TrainingResult:
    """Train and store a model, and return its comparison with the active model. The active model does not change."""
    recipe = recipe if recipe.kind == "refined" else replace(recipe, backbone=None)
    basis = compute_input_fingerprint(study)
    if study.settings.after_dark:
        recipe = replace(recipe, from_bundled=False)  # The bundled models are daytime-only.
    examples, segmenter, embedding = load_training_examples(study, recipe, progress)
    photo_fingerprints = compute_example_fingerprints(study, examples)
    folds = make_folds(examples)
    start = select_warm_start(recipe, photo_fingerprints, embedding)
    reward = fit_reward(examples, recipe, start.reward, progress)
    policy = train_policy(reward, load_policy_feature_sets(study, embedding, recipe.seed), recipe, progress)
    replicas = []
    for replica_index in range(REPLICA_COUNT):
        progress(ProgressUpdate(gettext_noop("Estimating the uncertainty"), replica_index, REPLICA_COUNT))
        replicas.append(
            fit_replica(examples, recipe, reward.thresholds, start.get_replica_reward(replica_index), replica_index)
        )

    bootstrap = metrics.GroupBootstrap(examples.labels, examples.groups)
    held_out = _cross_validate_reward(examples, folds, recipe, start.reward, progress)
    majority_predictions = [
        methods.cross_validate(methods.predict_majority_class, folds, examples.safe_probabilities.index, 0)
    ]
    accuracy = bootstrap.estimate_all_metrics([held_out]) | {
        "majority": bootstrap.estimate_metric(metrics.compute_accuracy, majority_predictions)
    }

    raters = [tr(study.settings.raters or LOCAL_RATERS_TEXT), *([tr(start.model.card.raters)] if start.model else [])]
    card = ModelCard(
        name=(name or "").strip() or _generate_model_name(study, recipe),
        created=date.today().isoformat(),
        recipe=recipe,
        thresholds=reward.thresholds,
        segmenter=segmenter,
        embedding=embedding,
        study=study.name,
        photos=len(photo_fingerprints),
        raters=" ".join(raters),
        licence=MODEL_LICENCE_TEXT,
        started_from=start.model.card.name if start.model else None,
        accuracy=accuracy,
        after_dark=study.settings.after_dark,
    )
    assert examples.feature_set.embeddings is not None
    ood_detector = fit_out_of_distribution_detector(
        examples.feature_set.embeddings.to_numpy(float), models.load_reference_embeddings(embedding)
    )
    model = SafetyModel(
        card,
        reward,
        policy,
        replicas,
        ood_detector,
        np.union1d(photo_fingerprints, start.model.training_fingerprints if start.model else photo_fingerprints),
    )
    comparison = compare_with_active_model(study, examples, photo_fingerprints, held_out)
    return TrainingResult(models.store_model(study, model), accuracy, card.name, comparison, basis)
