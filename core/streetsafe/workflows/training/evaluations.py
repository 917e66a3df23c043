"""Evaluation workflow: runs the paper's baselines, agent comparisons and ablations on a study."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.evaluation import methods, metrics
from streetsafe.evaluation.diagnostics import compute_diagnostics
from streetsafe.evaluation.experiments import (
    ExperimentRunner,
    ExperimentSpec,
)
from streetsafe.evaluation.learning_curve import compute_learning_curve, fit_substitute_reward
from streetsafe.evaluation.result_tables import EvaluationResult
from streetsafe.evaluation.table_entries import build_table_entries
from streetsafe.i18n import Message, gettext_noop
from streetsafe.learning.datasets import LabelledDataset
from streetsafe.learning.expert import build_expert_reward
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.photo_status import select_usable_photos
from streetsafe.progress import ProgressCallback, ignore_progress
from streetsafe.settings import DETAILED_MODEL
from streetsafe.storage import feature_store, models, photos, votes
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.survey.ratings import select_valid_votes
from streetsafe.vision.detailed_network import compute_network_id
from streetsafe.workflows.inference.analysis import compute_missing_embeddings
from streetsafe.workflows.training import expert_tables, runs
from streetsafe.workflows.training.labels import replace_embeddings
from streetsafe.workflows.training.staleness import compute_input_fingerprint
from streetsafe.workflows.training.warm_start import select_warm_start

DEFAULT_SEED_COUNT = 2
MIN_EVALUATION_LABELS = 80
_CUSTOM_EXPERT_DESCRIPTION = gettext_noop("The study's expert table; no labels used")
_DEFAULT_EXPERT_DESCRIPTION = gettext_noop("Streetsafe's example table, which no expert wrote; no labels used")
_NO_FILES_MESSAGE = gettext_noop("Not run: this study has no photo files.")
_NO_MODEL_MESSAGE = gettext_noop("Not run: this model could not be downloaded or loaded.")


def _compute_backbone_embeddings(
    study: Study, examples: LabelledDataset, backbone: str, progress: ProgressCallback
) -> pd.DataFrame | str:
    """Return the `backbone` embeddings of `examples`, or an error message if they are unavailable."""
    if not examples.safe_probabilities.index.isin(select_usable_photos(photos.read_photo_table(study)).index).all():
        return _NO_FILES_MESSAGE
    try:
        embedded_examples = replace_embeddings(
            study, examples, compute_missing_embeddings(study, backbone, examples.safe_probabilities.index, progress)
        )
    except InputError:
        return _NO_MODEL_MESSAGE
    return embedded_examples.feature_set.embeddings if embedded_examples else _NO_FILES_MESSAGE


def _build_linear_probe_entry(name: str, backbone_embeddings: pd.DataFrame | str) -> ExperimentSpec:
    key = next((key for key in ("resnet", "vit") if key in name.lower()), name)
    if isinstance(backbone_embeddings, str):
        return ExperimentSpec(key, name, backbone_embeddings, None)
    description = gettext_noop("Frozen pretrained network, pooled; logistic head trained on the photos")
    return ExperimentSpec(
        key, name, description, methods.make_linear_probe_method(backbone_embeddings), uses_seed=False
    )


def _build_embedding_model_entries(
    study: Study, experiments: ExperimentRunner, segmenter: str, progress: ProgressCallback
) -> list[ExperimentSpec]:
    """Return the table entries of the models that use an embedding. The detailed model, if requested, is first."""

    def build_method(embeddings: pd.DataFrame | None, network: str) -> methods.EvaluationMethod:
        fit = experiments.make_reward_fitter(embeddings, models.load_bundled_prior_reward(network), kind="refined")
        return experiments.make_agent_method("d3qn", fit, embeddings, scores_from_reward=True)

    description = gettext_noop("MEDIRL on the variables and on the conditions in the segmenter's features, D3QN")
    quick_entry = ExperimentSpec(
        "refined",
        gettext_noop("Ours: quick"),
        description,
        build_method(experiments.examples.feature_set.embeddings, segmenter),
    )
    backbone = experiments.recipe.backbone
    if backbone is None:
        return [quick_entry]
    if backbone == DETAILED_MODEL:
        description = gettext_noop("MEDIRL on the variables and on the conditions that the detailed network sees, D3QN")
        embeddings = feature_store.read_embeddings(study, compute_network_id())
        return [
            ExperimentSpec(
                "detailed", gettext_noop("Ours: detailed"), description, build_method(embeddings, compute_network_id())
            ),
            quick_entry,
        ]
    backbone_embeddings = _compute_backbone_embeddings(study, experiments.examples, backbone, progress)
    if isinstance(backbone_embeddings, str):
        return [quick_entry, ExperimentSpec("backbone", f"refined + {backbone}", backbone_embeddings, None)]
    description = gettext_noop("The same, with this network's features in place of the segmenter's")
    return [
        quick_entry,
        ExperimentSpec("backbone", f"refined + {backbone}", description, build_method(backbone_embeddings, backbone)),
    ]


@with_study_lock(StudyOperation.EVALUATION)
def evaluate_study(
    study: Study,
    recipe: TrainingConfig,
    image_models: Sequence[str],
    seeds: int = DEFAULT_SEED_COUNT,
    progress: ProgressCallback = ignore_progress,
    test_votes: pd.DataFrame | None = None,
) -> EvaluationResult:
    """Evaluate every method on the study's labels with `seeds` random seeds. Store and return the results.

    Held-out scores are also compared with `test_votes`, which defaults to the study's counted votes.
    """
    basis = compute_input_fingerprint(study)
    expert_rules = expert_tables.read_expert_table(study)
    expert_tables.validate_expert_table(expert_rules.loc[expert_rules.index.isin(recipe.variables)])
    quick_recipe = replace(recipe, kind="refined", backbone=None)
    examples, segmenter, _ = runs.load_training_examples(study, quick_recipe, progress)
    primary_recipe, primary_examples, network = quick_recipe, examples, segmenter
    if recipe.backbone == DETAILED_MODEL:
        primary_recipe = recipe
        primary_examples, _, network = runs.load_training_examples(study, recipe, progress)
    if len(examples.safe_probabilities) < MIN_EVALUATION_LABELS:
        raise InputError(
            Message(
                "An evaluation needs at least {min_labels} labelled photos, but this study has only {count}. Collect "
                "more labels on the Residents page.",
                min_labels=MIN_EVALUATION_LABELS,
                count=len(examples.safe_probabilities),
            )
        )
    probe_entries = [
        _build_linear_probe_entry(name, _compute_backbone_embeddings(study, examples, name, progress))
        for name in image_models
    ]
    experiments = ExperimentRunner(examples, recipe, build_expert_reward(expert_rules, recipe.variables))
    is_custom_expert = expert_tables.is_expert_table_edited(expert_rules, recipe.variables)
    entries = build_table_entries(
        experiments,
        _build_embedding_model_entries(study, experiments, segmenter, progress),
        probe_entries,
        _CUSTOM_EXPERT_DESCRIPTION if is_custom_expert else _DEFAULT_EXPERT_DESCRIPTION,
    )
    tables = experiments.run_experiments(entries, seeds, progress)

    evaluation_votes = select_valid_votes(votes.read_vote_table(study)) if test_votes is None else test_votes
    for entry, row in zip(entries["table2"], tables["table2"], strict=True):
        scores = (
            pd.Series(experiments.runs[entry][0].scores, examples.safe_probabilities.index)
            if entry.method
            else pd.Series(dtype=float)
        )
        agreement = metrics.estimate_vote_agreement(scores, evaluation_votes)
        if agreement:
            row.figures["votes"] = agreement

    bundled_start = select_warm_start(
        replace(primary_recipe, from_bundled=True), runs.compute_example_fingerprints(study, examples), network
    )
    if bundled_start.model and bundled_start.reward:
        initial_reward = bundled_start.reward
        curve_examples = primary_examples
    else:
        initial_reward, curve_examples = fit_substitute_reward(
            primary_examples, experiments.folds, primary_recipe, bundled_start.reward
        )
    findings = EvaluationResult(
        created=date.today().isoformat(),
        photos=len(examples.safe_probabilities),
        seeds=seeds,
        tables=tables,
        diagnostics=compute_diagnostics(
            examples.labels, experiments.runs[entries["table2"][0]][0], tables["table2"][0].figures
        ),
        expert_reward=experiments.summarise_expert_reward_curves(),
        learning_curve=compute_learning_curve(curve_examples, primary_recipe, initial_reward, progress),
        stand_in_start=bundled_start.model is None,
        basis=basis,
    )
    with study.edit_settings() as settings:
        settings.evaluation = findings
    return findings
