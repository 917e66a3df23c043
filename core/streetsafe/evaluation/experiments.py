"""The paper's Tables 2 to 4 and Figure 5a, with every row on the same folds."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from streetsafe import i18n, settings
from streetsafe.evaluation import methods, metrics
from streetsafe.evaluation.folds import Fold, make_folds
from streetsafe.evaluation.methods import EvaluationMethod
from streetsafe.evaluation.result_tables import TABLE_DEFINITIONS, CurvePoint, MethodResult
from streetsafe.i18n import gettext_noop
from streetsafe.intervals import IntervalEstimate
from streetsafe.learning.agents.solve import compute_mean_reward, train_agent
from streetsafe.learning.datasets import FeatureSet, LabelledDataset
from streetsafe.learning.fitting import fit_reward
from streetsafe.learning.mlp import TanhNetwork
from streetsafe.learning.optimiser import use_one_thread
from streetsafe.learning.reward import RewardFunction, compute_safe_probability
from streetsafe.learning.training_config import AgentName, TrainingConfig
from streetsafe.progress import ProgressCallback, ProgressUpdate

RECOVERED_REWARD_DESCRIPTION = gettext_noop("Trained on the recovered reward")
EXPERT_REWARD_DESCRIPTION = gettext_noop("Trained on the expert reward")
PROGRESS_STAGE = gettext_noop("Comparing methods")
MAX_PROCESSES = 5
"""One for each fold. Each takes about 0.4 GB."""
RewardFitter = Callable[[LabelledDataset, int], RewardFunction]
"""Takes the training photos and a seed, and returns the fitted reward."""


@dataclass(frozen=True)
class ExperimentSpec:
    """The specification of one table row. If `method` is None, it is skipped and `description` gives the reason."""

    key: str
    title: str
    description: str
    method: EvaluationMethod | None
    uses_seed: bool = True


@dataclass(frozen=True)
class FoldResult:
    predictions: list[metrics.HeldOutPredictions]
    expert_rewards: dict[tuple[str, int], float]
    """The expert reward on 100 held-out photos, by the name of the curve and the number of episodes."""


class ExperimentRunner:
    """Runs methods on the same folds, and keeps their predictions and the agents' training curves."""

    def __init__(self, examples: LabelledDataset, recipe: TrainingConfig, expert: RewardFunction) -> None:
        self.examples = examples
        self.recipe = recipe
        self.expert = expert
        self.folds = make_folds(examples)
        self.bootstrap = metrics.GroupBootstrap(examples.labels, examples.groups)
        self.runs: dict[ExperimentSpec, list[metrics.HeldOutPredictions]] = {}
        self._curves: dict[tuple[str, int], list[float]] = defaultdict(list)
        self._expert_rewards: dict[tuple[str, int], float] = {}

    def make_reward_fitter(
        self,
        embeddings: pd.DataFrame | None = None,
        initial_reward: RewardFunction | None = None,
        **recipe_overrides: object,
    ) -> RewardFitter:
        """Return a function that fits a reward, memoised by fold and seed.

        `initial_reward` must not have been trained on any label. `recipe_overrides` replace fields of the recipe.
        """
        reward_cache: dict[tuple[int, int], RewardFunction] = {}

        def fit_cached_reward(train: LabelledDataset, seed: int) -> RewardFunction:
            if (id(train), seed) not in reward_cache:
                feature_set = FeatureSet(train.feature_set.variables, embeddings).select_rows(
                    train.safe_probabilities.index
                )
                recipe = replace(self.recipe, seed=seed, **recipe_overrides)  # type: ignore[arg-type]
                reward_cache[id(train), seed] = fit_reward(
                    replace(train, feature_set=feature_set), recipe, initial_reward
                )
            return reward_cache[id(train), seed]

        return fit_cached_reward

    def make_agent_method(
        self,
        agent: AgentName,
        reward_fitter: RewardFitter,
        embeddings: pd.DataFrame | None = None,
        curve_name: str | None = None,
        *,
        scores_from_reward: bool = False,
    ) -> EvaluationMethod:
        """Return a method that fits a reward with `reward_fitter`, then trains `agent` on the same photos.

        The policy predicts the verdicts. It also gives the scores, as in the paper's section 5.1, unless
        `scores_from_reward` selects the user-facing score. If `curve_name` is given, the agent's training curve is
        recorded under that name.
        """

        def fit_and_predict(train: LabelledDataset, test: FeatureSet, seed: int) -> metrics.HeldOutPredictions:
            reward = reward_fitter(train, seed)
            train_features = FeatureSet(train.feature_set.variables, embeddings).select_rows(
                train.feature_set.variables.index
            )
            test_features = FeatureSet(test.variables, embeddings).select_rows(test.variables.index)
            test_observations = reward.build_observations(test_features)
            expert_rewards = self.expert.compute_rewards(self.expert.build_observations(test))

            def record_expert_reward(episodes: int, policy: TanhNetwork) -> None:
                self._expert_rewards[curve_name or "", episodes] = 100 * compute_mean_reward(
                    policy, test_observations, expert_rewards
                )

            observations = reward.build_observations(train_features)
            policy = train_agent(
                agent,
                observations,
                reward.compute_rewards(observations),
                seed,
                record_expert_reward if curve_name else None,
            )
            predictions = methods.convert_margins_to_predictions(policy.compute_margin(test_observations))
            return (
                replace(predictions, scores=compute_safe_probability(reward.compute_margin(test_features)))
                if scores_from_reward
                else predictions
            )

        return fit_and_predict

    def _run_fold(self, specs: list[ExperimentSpec], fold: Fold, seed: int, language_code: str) -> FoldResult:
        """Run `specs` on one `fold` with one `seed`. They run in one task, because several share a cached reward."""
        use_one_thread()
        i18n.current_language.set(language_code)
        train, test = fold
        self._expert_rewards = {}
        predictions = [spec.method(train, test.feature_set, seed) for spec in specs if spec.method]
        return FoldResult(predictions, self._expert_rewards)

    def _run_folds(self, specs: list[ExperimentSpec], seed_count: int, progress: ProgressCallback) -> None:
        """Fill `runs` and the curves. Uses processes, because the agents seed global random number generators."""
        first_seed = self.recipe.seed
        tasks = [
            ([spec for spec in specs if spec.uses_seed or seed == first_seed], fold, seed)
            for seed in range(first_seed, first_seed + seed_count)
            for fold in self.folds
        ]
        progress(ProgressUpdate(PROGRESS_STAGE, 0, len(tasks)))
        pool = Parallel(min(settings.get_cpu_count(), MAX_PROCESSES), return_as="generator", max_nbytes=None)
        fold_results: list[FoldResult] = []
        for fold_result in pool(delayed(self._run_fold)(*task, i18n.current_language.get()) for task in tasks):
            fold_results.append(fold_result)
            progress(ProgressUpdate(PROGRESS_STAGE, len(fold_results), len(tasks)))
        predictions_by_run: dict[tuple[ExperimentSpec, int], list[metrics.HeldOutPredictions]] = defaultdict(list)
        for (task_specs, _, seed), fold_result in zip(tasks, fold_results, strict=True):
            for spec, predictions in zip(task_specs, fold_result.predictions, strict=True):
                predictions_by_run[spec, seed].append(predictions)
            for key, value in fold_result.expert_rewards.items():
                self._curves[key].append(value)
        for (spec, _), fold_predictions in predictions_by_run.items():
            self.runs.setdefault(spec, []).append(
                methods.merge_fold_predictions(fold_predictions, self.folds, self.examples.safe_probabilities.index)
            )

    def run_experiments(
        self, tables: dict[str, list[ExperimentSpec]], seed_count: int, progress: ProgressCallback
    ) -> dict[str, list[MethodResult]]:
        """Run every spec in `tables`, and return the result rows by table name.

        A spec with `uses_seed` runs `seed_count` times. A spec that is in several tables is not repeated.
        """
        specs = list(dict.fromkeys(spec for rows in tables.values() for spec in rows if spec.method))
        self._run_folds(specs, seed_count, progress)
        estimates = {spec: self.bootstrap.estimate_all_metrics(runs) for spec, runs in self.runs.items()}

        def build_row(spec: ExperimentSpec, baseline_spec: ExperimentSpec, metric: metrics.Metric) -> MethodResult:
            is_compared = spec.method is not None and spec is not baseline_spec
            difference = (
                self.bootstrap.estimate_difference(metric, self.runs[spec], self.runs[baseline_spec])
                if is_compared
                else None
            )
            return MethodResult(spec.key, spec.title, spec.description, estimates.get(spec, {}), difference)

        return {
            name: [build_row(spec, rows[0], metrics.METRICS[TABLE_DEFINITIONS[name][2]]) for spec in rows]
            for name, rows in tables.items()
        }

    def summarise_expert_reward_curves(self) -> list[CurvePoint]:
        """Return the total expert reward on 100 held-out photos, at each stage of an agent's training.

        Each point has the mean over all folds and seeds. Its `low` and `high` are the minimum and the maximum.
        """
        return [
            CurvePoint(*key, IntervalEstimate(*np.round([np.mean(values), min(values), max(values)], 2).tolist()))
            for key, values in self._curves.items()
        ]
