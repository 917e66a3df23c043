"""Comparison of a newly trained model with the active model: metrics, changed verdicts and adoption."""

import pandas as pd
import streamlit as st

from streetsafe.evaluation.training_results import TrainingResult
from streetsafe.i18n import tr
from streetsafe.scoring.verdict_changes import find_verdict_changes, format_change_summary
from streetsafe.ui import jobs, session, text
from streetsafe.ui.training import difference_panel, model_panel, stale_notice
from streetsafe.workflows.queries import get_model_history, load_study_model
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training import staleness, verdict_changes
from streetsafe.workflows.training.model_files import format_model_title


@st.cache_resource(max_entries=2, show_spinner=False)
def _load_scores(_study: Study, model_key: str, version: object) -> pd.Series:
    return verdict_changes.compute_model_scores(
        _study, session.get_results(_study), load_study_model(_study, model_key)
    )


def _render_verdict_changes(study: Study, model_key: str) -> None:
    results = session.get_results(study)
    scores = _load_scores(study, model_key, session.get_scores_version(study))
    table = find_verdict_changes(results.scored_photos["score"], scores)
    st.subheader(tr("What would change"))
    st.write(
        text.escape_markdown(
            format_change_summary(table, len(scores), len(results.scored_photos), format_model_title(results.model))
        )
    )
    if len(table):
        photos = results.photos.loc[scores.index, ["name", "file", "lat", "lon"]]
        verdict_differences = difference_panel.VerdictDifferences(table, photos, tr("Model in use"), tr("New model"))
        difference_panel.render_difference_map(study, verdict_differences)
        difference_panel.render_largest_differences(study, verdict_differences)


def render_model_comparison(study: Study, training_result: TrainingResult) -> None:
    st.subheader(tr("Is the new model better?"))
    warning = staleness.format_stale_comparison_warning(training_result.basis, stale_notice.get_fingerprint(study))
    if warning:
        st.warning(warning)
    text.render_bold(training_result.format_conclusion())
    st.dataframe(training_result.build_metric_table())
    st.caption(training_result.format_test_method())
    if get_model_history(study)[-1:] == [training_result.key]:
        return
    with st.container(horizontal=True):
        is_worse = training_result.is_clearly_worse
        should_adopt = st.button(tr("Use the new model"), type="secondary" if is_worse else "primary")
        should_keep = st.button(tr("Keep the current model"), type="primary" if is_worse else "secondary")
    if should_adopt:
        model_panel.activate_model(study, load_study_model(study, training_result.key))
    if should_adopt or should_keep:
        jobs.clear_job(study, "train")
        st.rerun()
    if training_result.comparison:
        with text.catch_input_errors():
            _render_verdict_changes(study, training_result.key)
