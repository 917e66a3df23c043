"""Comparison of the recovered and expert rewards: metrics, bar charts and photos with different verdicts."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from streetsafe.evaluation import reward_breakdown
from streetsafe.evaluation.reward_breakdown import RewardBreakdown, RewardEvaluation
from streetsafe.i18n import tr
from streetsafe.learning import attribution
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.expert import build_expert_reward
from streetsafe.learning.reward import EMBEDDING_TERM_NAME
from streetsafe.learning.verdicts import VERDICTS, round_score
from streetsafe.plotting import charts
from streetsafe.scoring import explanations
from streetsafe.scoring.verdict_changes import find_verdict_changes
from streetsafe.ui import chart_panel, inputs, session
from streetsafe.ui.training import difference_panel, expert_editor, prior_panel
from streetsafe.ui.training.reward_scope import RewardScope
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training import expert_tables


@dataclass(frozen=True)
class _RewardVariant:
    title: str
    breakdown: RewardBreakdown
    unmasked: RewardEvaluation
    masked: RewardEvaluation
    """The outcome with the disabled reward terms masked."""


def _render_metric(
    variant: _RewardVariant,
    label: str,
    get_metric: Callable[[RewardEvaluation], float | None],
    format_spec: str,
    help_text: str = "",
) -> None:
    unmasked_value = get_metric(variant.unmasked)
    masked_value = get_metric(variant.masked)
    if unmasked_value is not None and masked_value is not None:
        delta = None if variant.masked is variant.unmasked else f"{masked_value - unmasked_value:+{format_spec}}"
        st.metric(
            label, f"{masked_value:{format_spec}}", delta, delta_color="off", help=help_text or None, width="content"
        )


def _render_study_metrics(variant: _RewardVariant) -> None:
    _render_metric(variant, tr("Feels unsafe"), lambda outcome: (outcome.verdicts == "unsafe").mean(), ".1%")
    help_text = tr(
        "This accuracy is measured on this study's labels, which the model may have been trained on. "
        "“Evaluation” on the Train page shows the accuracy on photos that were not used for training."
    )
    _render_metric(variant, tr("Accuracy"), lambda outcome: outcome.accuracy, ".1%", help_text)
    _render_metric(variant, "AUC", lambda outcome: outcome.auc, ".3f", help_text)
    changed_count = (variant.unmasked.verdicts != variant.masked.verdicts).sum()
    help_text = tr("The number of photos whose verdict changes because of the switches.")
    st.metric(tr("Verdicts changed"), f"{changed_count:,}", help=help_text, width="content")


def _render_variant_metrics(variant: _RewardVariant, *, is_whole_study: bool) -> None:
    help_text = tr("The reward for “safe” minus the reward for “unsafe”, in log-odds.")
    _render_metric(variant, tr("Reward for “safe”"), lambda outcome: outcome.margins.mean(), ".2f", help_text)
    _render_metric(
        variant,
        tr("Mean score") if is_whole_study else tr("Score"),
        lambda outcome: round_score(outcome.scores.mean()),
        ".2f",
    )
    if is_whole_study:
        _render_study_metrics(variant)
    else:
        st.metric(tr("Verdict"), tr(VERDICTS[variant.masked.verdicts.iloc[0]]), width="content")


def _render_metric_cards(scope: RewardScope, variants: list[_RewardVariant]) -> None:
    for variant in variants:
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**{variant.title}**")
            with st.container(horizontal=True, gap="medium"):
                _render_variant_metrics(variant, is_whole_study=scope.is_whole_study)
    if scope.is_whole_study and scope.unmasked.accuracy is None:
        st.caption(
            tr(
                "This study has no labels, so accuracy cannot be shown. To see an example, choose the Place Pulse "
                "study."
            )
        )


def _render_reward_bars(
    scope: RewardScope, variants: list[_RewardVariant], masked_terms: list[str], *, is_customised: bool
) -> None:
    compute_bars = (
        reward_breakdown.compute_study_effects if scope.is_whole_study else reward_breakdown.compute_photo_contributions
    )
    table = pd.DataFrame({variant.title: compute_bars(variant.breakdown, masked_terms) for variant in variants})
    axis_limit = max(0.3, float(table.abs().max().max()))
    direction_label = tr("← less safe · safer →")
    axis_title = (
        tr("Difference in reward between values above and below the threshold")
        if scope.is_whole_study
        else direction_label
    )
    variables = table.loc[scope.model.reward.thresholds.names].rename(explanations.get_term_title)
    chart_panel.render_chart(charts.plot_paired_bars(variables, axis_title, axis_limit))
    if not is_customised:
        st.caption(
            tr(
                "The paper does not give its experts' values, so we wrote this table ourselves. If its bars point the "
                "same way as the recovered ones, that does not confirm the model. Enter your own experts' values under "
                "“Edit the expert table”."
            )
        )
    recovered = table[variants[0].title]
    groups = {
        tr(title): recovered[names] for title, names in reward_breakdown.group_model_conditions(scope.model).items()
    }
    if EMBEDDING_TERM_NAME in recovered:
        groups[tr("Everything else")] = recovered[[EMBEDDING_TERM_NAME]]
    if groups:
        axis_title = tr("Recovered reward for showing the condition") if scope.is_whole_study else direction_label
        titles = {name: explanations.get_term_title(name, scope.model) for name in recovered.index}
        chart_panel.render_chart(
            charts.plot_grouped_bars(
                {group_title: bars.rename(titles) for group_title, bars in groups.items()},
                axis_title,
                axis_limit,
            )
        )
        st.caption(tr("The expert table has no rules for these, so only the recovered reward is shown."))
    if not scope.is_whole_study:
        st.caption(
            tr(
                "An average street has a reward of {reward:+.2f}. Add the bars for the recovered reward to this "
                "number to get the reward for this photo.",
                reward=attribution.compute_baseline(scope.model.reward),
            )
        )


def _render_disagreements(study: Study, recovered: RewardEvaluation, expert: RewardEvaluation) -> None:
    table = find_verdict_changes(recovered.scores, expert.scores)
    st.write(
        tr(
            "The two rewards give different verdicts for {count:,} of {total:,} photos.",
            count=len(table),
            total=len(recovered.scores),
        )
    )
    if len(table):
        photos = session.get_results(study).photos[["name", "file", "lat", "lon"]]
        difference_panel.render_largest_differences(
            study, difference_panel.VerdictDifferences(table, photos, tr("Recovered reward"), tr("Expert reward"))
        )


def render_reward_panel(study: Study, scope: RewardScope, masked_terms: list[str]) -> None:
    def build_variant(title: str, breakdown: RewardBreakdown, unmasked: RewardEvaluation) -> _RewardVariant:
        return _RewardVariant(
            title,
            breakdown,
            unmasked,
            reward_breakdown.evaluate_reward(breakdown, scope.labels, masked_terms) if masked_terms else unmasked,
        )

    metrics_container = st.container(gap="xsmall")
    titles = [tr("What each part adds"), tr("Where the rewards come from"), tr("Edit the expert table")]
    titles += [tr("Photos on which they disagree")] if scope.is_whole_study else []
    bars_tab, prior_tab, editor_tab, *disagreement_tabs = inputs.render_tabs(titles, f"reward-tabs-{len(titles)}")
    names = scope.model.reward.thresholds.names
    with editor_tab:  # Rendered even when hidden, to retain unsaved edits.
        table = expert_editor.render_expert_editor(study, names)
    is_customised = expert_tables.is_expert_table_edited(table, names)
    expert_title = (
        tr("Expert reward (your own table)") if is_customised else tr("Expert reward (Streetsafe's example table)")
    )
    expert_breakdown = reward_breakdown.decompose_reward(
        build_expert_reward(table, names), FeatureSet(scope.breakdown.variables)
    )
    recovered = build_variant(tr("Recovered reward"), scope.breakdown, scope.unmasked)
    expert = build_variant(
        expert_title, expert_breakdown, reward_breakdown.evaluate_reward(expert_breakdown, scope.labels)
    )
    with metrics_container:
        _render_metric_cards(scope, [recovered, expert])
    if bars_tab.open:
        with bars_tab:
            _render_reward_bars(scope, [recovered, expert], masked_terms, is_customised=is_customised)
    if prior_tab.open:
        with prior_tab:
            prior_panel.render_prior_panel(scope.model)
    if disagreement_tabs and disagreement_tabs[0].open:
        with disagreement_tabs[0]:
            _render_disagreements(study, recovered.masked, expert.masked)
