"""Translated explanations of a score: the reasons that raise or lower it, for a photo or a spatial unit."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from streetsafe.i18n import join_sentences, tr
from streetsafe.learning import attribution, states
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.reward import EMBEDDING_TERM_NAME
from streetsafe.scoring.diagnosis import Diagnosis
from streetsafe.scoring.study_results import StudyResults
from streetsafe.vision.conditions import CONDITIONS, DEFINITIONS_VERSION, get_condition
from streetsafe.vision.reasons import ScoreReason, select_reasons
from streetsafe.vision.variables import VARIABLES

EffectSign = Literal[-1, 1]
"""-1 selects terms that lower the score, and 1 terms that raise it."""
ExcludedTerms = Mapping[int, Collection[str]]
"""Maps a photo or spatial unit id to the conditions and variables that must not be reported as reasons."""
NO_EXCLUDED_TERMS: ExcludedTerms = {}


def get_term_title(name: str, model: SafetyModel | None = None) -> str:
    """Return the translated title of the reward term `name`, as `model` or else the current release defines it."""
    if name == EMBEDDING_TERM_NAME:
        return tr("Unexplained")
    if name in VARIABLES:
        return tr(VARIABLES[name].title)
    title = get_condition(name, model.definitions_version if model else DEFINITIONS_VERSION).title
    return tr(title) if name in CONDITIONS else title


def format_list(items: list[str]) -> str:
    """Join `items` as "a, b and c" in the current language."""
    if len(items) < 2:
        return "".join(items)
    return tr("{first} and {last}", first=tr(", ").join(items[:-1]), last=items[-1])


@dataclass(frozen=True)
class ScoreEvidence:
    """Inputs to reason selection. Each table has one row per photo or spatial unit."""

    model: SafetyModel
    rewards: pd.DataFrame
    """Contributions in log-odds, with a column per variable and condition."""
    variables: pd.DataFrame
    detected_conditions: pd.DataFrame
    """Boolean, with a column per condition."""

    def list_detected_conditions(self, row: object) -> list[str]:
        """Return the names of the conditions detected in `row`."""
        return self.detected_conditions.columns[self.detected_conditions.loc[row].to_numpy(bool)].tolist()

    def select_reasons(self, row: object, sign: EffectSign) -> list[ScoreReason]:
        """Return the terms that move the score of `row` in the direction `sign`, largest contribution first."""
        thresholds = self.model.card.thresholds
        deviations = pd.Series(states.standardise_variables(self.variables.loc[[row]], thresholds)[0], thresholds.names)
        return select_reasons(
            self.rewards.loc[row],
            self.variables.loc[row],
            deviations,
            self.list_detected_conditions(row),
            sign,
            self.model.definitions_version,
        )

    def list_other_problems(self, row: object, named_terms: Collection[str]) -> list[str]:
        """Return the phrase of each built-in adverse condition that is detected in `row` and not in `named_terms`."""
        names = [name for name in self.list_detected_conditions(row) if name in CONDITIONS and name not in named_terms]
        conditions = [get_condition(name, self.model.definitions_version) for name in names]
        return [condition.phrase for condition in conditions if condition.sign < 0]

    def format_adverse_terms(self, row: object, max_reason_count: int, excluded_terms: Collection[str] = ()) -> str:
        """Return the main negative reasons, then the other detected problems, as "a, b and c". Empty if none.

        `excluded_terms` are omitted from both.
        """
        reasons = [reason for reason in self.select_reasons(row, -1) if reason.name not in excluded_terms]
        reasons = reasons[:max_reason_count]
        other_problems = self.list_other_problems(row, {*excluded_terms, *(reason.name for reason in reasons)})
        return _format_phrases([*(reason.phrase for reason in reasons), *other_problems])


def _format_phrases(phrases: Iterable[str]) -> str:
    return format_list([tr(phrase) for phrase in phrases])


def compute_evidence(model: SafetyModel, feature_set: FeatureSet, diagnosis: Diagnosis) -> ScoreEvidence:
    """Return the reward contributions, variables and detected conditions of each photo in `feature_set`."""
    rewards = attribution.compute_contributions(model.reward, feature_set)
    return ScoreEvidence(model, rewards, feature_set.variables, diagnosis.detected.loc[rewards.index])


def _format_verdict_sentence(verdict: str, supporting_reasons: str, opposing_reasons: str) -> str:
    if verdict == "borderline":
        if supporting_reasons and opposing_reasons:
            return tr(
                "It is borderline. The score is raised by {support}, and lowered by {against}.",
                support=supporting_reasons,
                against=opposing_reasons,
            )
        return tr("It feels about as safe as an average street.")
    verdict_text = tr("It feels safe") if verdict == "safe" else tr("It feels unsafe")
    if not supporting_reasons:
        return tr("{verdict}, but the model cannot name the reason.", verdict=verdict_text)
    if opposing_reasons:
        return tr(
            "{verdict} because of {support}, despite {against}.",
            verdict=verdict_text,
            support=supporting_reasons,
            against=opposing_reasons,
        )
    return tr("{verdict} because of {support}.", verdict=verdict_text, support=supporting_reasons)


def format_verdict_explanation(evidence: ScoreEvidence, photo: object, verdict: str) -> str:
    """Return a translated explanation of a photo's verdict. It names every problem that is detected in the photo."""
    sign: EffectSign = -1 if verdict == "unsafe" else 1
    supporting = evidence.select_reasons(photo, sign)[:3]
    opposing = evidence.select_reasons(photo, 1 if verdict == "unsafe" else -1)[:2]
    if not supporting or (verdict == "borderline" and not opposing):
        supporting, opposing = [], []
    sentences = [
        _format_verdict_sentence(
            verdict, *(_format_phrases(reason.phrase for reason in reasons) for reasons in (supporting, opposing))
        )
    ]
    unexplained_reward = sign * evidence.rewards.loc[photo].get(EMBEDDING_TERM_NAME, 0.0)
    if verdict != "borderline" and supporting and unexplained_reward > sign * supporting[0].reward:
        sentences.append(tr("A larger part of the score is unexplained."))
    if other_problems := evidence.list_other_problems(photo, [reason.name for reason in supporting + opposing]):
        sentences.append(tr("The photo also shows {problems}.", problems=_format_phrases(other_problems)))
    return join_sentences(*sentences)


def format_negative_reasons(
    results: StudyResults, photo_ids: pd.Index, excluded_terms: ExcludedTerms = NO_EXCLUDED_TERMS
) -> pd.Series:
    """Return, for each photo, the two reasons that lower its score most and its other problems, as translated text."""
    evidence = compute_evidence(results.model, results.feature_set.select_rows(photo_ids), results.diagnosis)
    descriptions = [
        evidence.format_adverse_terms(photo, 2, excluded_terms.get(photo, ())) or tr("unexplained")
        for photo in photo_ids
    ]
    return pd.Series(descriptions, photo_ids, dtype="str")
