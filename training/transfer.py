"""Transfer evaluation of the bundled models in cities outside their training data."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import bootstrap, spearmanr

from streetsafe import settings
from streetsafe.intervals import IntervalEstimate
from streetsafe.learning.reward import EMBEDDING_TERM_NAME
from streetsafe.scoring.explanations import compute_evidence
from streetsafe.storage import models, registry
from streetsafe.workflows.results.photo_scores import score_photos
from streetsafe.workflows.results.study_scores import compute_study_results

DISTILLED_MODELS = (settings.DETAILED_MODEL, settings.QUICK_MODEL)


def compute_rank_correlation(scores: pd.Series, ratings: pd.Series) -> IntervalEstimate:
    """Return Spearman's correlation over the photos that have both, with a bootstrap interval."""
    paired_values = pd.concat([scores, ratings], axis=1).dropna().to_numpy().T

    def compute_spearman(first: np.ndarray, second: np.ndarray) -> float:
        return spearmanr(first, second).statistic

    low, high = bootstrap(paired_values, compute_spearman, paired=True, n_resamples=1000, rng=0).confidence_interval
    return IntervalEstimate(compute_spearman(*paired_values), low, high)


def evaluate_ratings(photo_directory: Path, ratings_path: Path) -> dict[str, IntervalEstimate]:
    """Return each bundled model's rank correlation with people's ratings, the second column of `ratings_path`."""
    ratings = pd.read_csv(ratings_path, index_col="photo").iloc[:, 0]
    tables = {
        name: score_photos(photo_directory, models.load_bundled_model(name)).table for name in settings.BUNDLED_MODELS
    }
    return {
        name: compute_rank_correlation(table.set_index("photo")["score"], ratings) for name, table in tables.items()
    }


def compute_reason_coverage() -> pd.DataFrame:
    """Return, per model, the fraction of the Wuhan example's unsafe photos that have a named reason."""
    rows = {}
    for name in DISTILLED_MODELS:
        results = compute_study_results(registry.open_study("Wuhan"), models.load_bundled_model(name))
        unsafe_ids = results.scored_photos.index[results.scored_photos["verdict"] == "unsafe"]
        evidence = compute_evidence(results.model, results.feature_set.select_rows(unsafe_ids), results.diagnosis)
        top_reason_rewards = pd.Series(
            {
                photo_id: min((r.reward for r in evidence.select_reasons(photo_id, -1)), default=0)
                for photo_id in unsafe_ids
            }
        )
        exceeds_embedding_term = (top_reason_rewards < 0) & (
            top_reason_rewards <= evidence.rewards[EMBEDDING_TERM_NAME]
        )
        rows[f"`{name}`"] = [
            f"{len(unsafe_ids)}",
            f"{(top_reason_rewards < 0).mean():.0%}",
            f"{exceeds_embedding_term.mean():.0%}",
        ]
    headings = ["Unsafe photos", "With a named reason", "First reason is larger than the unexplained part"]
    return pd.DataFrame(rows, headings).T
