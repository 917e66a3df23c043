"""Computes the agreement between the bundled model and a study's survey votes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from streetsafe.evaluation.agreement import VoteAgreement, compute_agreement
from streetsafe.i18n import tr
from streetsafe.learning.model import SafetyModel, compute_fingerprints
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import models, votes
from streetsafe.storage.database import Study
from streetsafe.survey.ratings import select_valid_votes
from streetsafe.workflows.training.recipes import get_default_model_kind
from streetsafe.workflows.training.verdict_changes import compute_model_scores


@dataclass(frozen=True)
class LocalAgreement:
    model: SafetyModel
    agreement: VoteAgreement

    def format_conclusion(self) -> str:
        """Return a message that compares the model's agreement with chance and with inter-rater agreement."""
        estimates = self.agreement
        if estimates.model.low <= 0.5:
            return tr(
                "These votes do not show that the model does better than guessing. Collect more votes, and train a "
                "model on them."
            )
        if estimates.gap is None:
            return tr(
                "The model does better than guessing. To compare it with the residents' agreement with each other, "
                "more people must vote on the same photos."
            )
        if estimates.gap.high < 0:
            return tr("Residents agree with each other more than with the model. A model trained here may do better.")
        if estimates.gap.low > 0:
            return tr("The model predicts a resident's vote better than the other residents' votes do so far.")
        return tr(
            "There is no clear difference: the model agrees with residents about as often as they agree with each "
            "other."
        )


def compute_local_agreement(study: Study, get_results: Callable[[], StudyResults]) -> LocalAgreement | None:
    """Return the bundled model's agreement with the study's votes, or None if there are too few.

    Votes on the model's training photos are excluded. `get_results` is called only if there are votes.
    """
    counted_votes = select_valid_votes(votes.read_vote_table(study))
    if counted_votes.empty:
        return None
    results = get_results()
    is_bundled_active = models.is_bundled_model(results.model)
    model = results.model if is_bundled_active else models.load_bundled_model(get_default_model_kind(study))
    scores = results.scored_photos["score"] if is_bundled_active else compute_model_scores(study, results, model)
    is_training_photo = np.isin(
        compute_fingerprints(results.photos.loc[scores.index, "digest"]), model.training_fingerprints
    )
    estimates = compute_agreement(scores[~is_training_photo], counted_votes)
    return LocalAgreement(model, estimates) if estimates else None
