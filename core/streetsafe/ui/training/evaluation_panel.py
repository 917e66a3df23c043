"""Evaluation results: the paper's tables, ROC, calibration, confusion matrix and learning curves."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from streetsafe.evaluation.result_tables import (
    METRIC_TITLES,
    TABLE_DEFINITIONS,
    CurvePoint,
    EvaluationResult,
    build_display_table,
    build_spreadsheet_table,
)
from streetsafe.i18n import gettext_noop, tr
from streetsafe.learning.verdicts import round_score
from streetsafe.plotting import charts
from streetsafe.tabular import tables
from streetsafe.ui import chart_panel, tabs, text
from streetsafe.ui.results import photo_grid
from streetsafe.ui.training import stale_notice
from streetsafe.workflows.queries import read_photo_table
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training import staleness

_SECTION_TITLES = {
    "tables": gettext_noop("The paper's tables"),
    "trust": gettext_noop("Errors and calibration"),
    "curves": gettext_noop("Learning curves"),
}


def _build_curve_frame(points: list[CurvePoint]) -> pd.DataFrame:
    return pd.DataFrame([{"series": tr(point.series), "x": point.x, **asdict(point.y)} for point in points])


def _render_diagnostics(study: Study, evaluation: EvaluationResult) -> None:
    diagnostics = evaluation.diagnostics
    roc_column, calibration_column, confusion_column = st.columns(3, gap="medium")
    roc_column.subheader(
        "ROC",
        help=tr(
            "The further the curve is above the diagonal, the better the model separates safe photos from unsafe ones."
        ),
    )
    curve = pd.DataFrame(diagnostics.roc, columns=["x", "y"])
    with roc_column:
        chart_panel.render_chart(
            charts.plot_with_diagonal(
                curve, tr("Share of unsafe photos predicted safe"), tr("Share of safe photos predicted safe")
            )
        )
    calibration_column.subheader(
        tr("Calibration"),
        help=tr(
            "The points should be close to the diagonal. For example, 70% of the photos with a score of 0.7 should be "
            "labelled safe."
        ),
    )
    curve = pd.DataFrame(diagnostics.calibration, columns=["x", "y", "n"]).query("n >= 10")
    with calibration_column:
        chart_panel.render_chart(
            charts.plot_with_diagonal(curve, tr("Score"), tr("Share labelled safe"), show_markers=True)
        )
    confusion_column.subheader(tr("Confusion matrix"))
    confusion_column.dataframe(
        pd.DataFrame(
            diagnostics.confusion,
            [tr("Labelled safe"), tr("Labelled unsafe")],
            [tr("Predicted safe"), tr("Predicted unsafe")],
        )
    )
    st.subheader(tr("Photos with the largest errors"))
    misclassified_photos = read_photo_table(study).loc[[photo for photo, _, _ in diagnostics.misses]]
    if misclassified_photos["file"].isna().all():
        st.caption(tr("This study has no photo files, so sketches are shown instead."))
    captions = [
        f"{name} · "
        + tr("Score {score:.2f}", score=round_score(score))
        + " · "
        + (tr("Labelled safe") if is_safe else tr("Labelled unsafe"))
        for name, (_, score, is_safe) in zip(misclassified_photos["name"], diagnostics.misses, strict=True)
    ]
    photo_grid.render_photo_grid(study, misclassified_photos, captions)


def _render_paper_tables(evaluation: EvaluationResult) -> None:
    st.caption(
        tr(
            "The paper's results were measured on its own photos of Dujiangyan, which were never published. They "
            "cannot be compared directly with the results here."
        )
    )
    if evaluation.basis:
        st.caption(
            tr(
                "For the detailed and the quick model, AUC measures the score. For other agents, it measures the "
                "policy."
            )
        )
    for name, (title, *_) in TABLE_DEFINITIONS.items():
        st.subheader(tr(title))
        table = build_display_table(evaluation, name).fillna("").map(text.escape_markdown)
        st.table(table, hide_index=True)  # Unlike `st.dataframe`, it wraps the descriptions.
        content = tables.encode_csv(build_spreadsheet_table(evaluation, name))
        st.download_button(
            "CSV", content, f"{name}.csv", key=name, on_click="ignore", type="tertiary", icon=":material/download:"
        )


def _render_learning_curves(evaluation: EvaluationResult) -> None:
    left, right = st.columns(2, gap="large")
    left.subheader(tr("How many labels are needed"))
    curve = _build_curve_frame(evaluation.learning_curve)
    with left:
        if curve["x"].nunique() > 1:
            chart_panel.render_chart(charts.plot_curves(curve, tr("Labels"), "AUC", scale="root"))
        else:
            st.info(tr("There were too few labels to draw this curve. Collect more, and run the evaluation again."))
    if evaluation.stand_in_start:
        left.caption(
            tr(
                "The bundled model was trained on these photos, so it cannot be tested fairly here. Instead, a "
                "starting model was trained on three fifths of the photos and tested on the rest. Expect a smaller "
                "gain in another city."
            )
        )
    right.subheader(tr("Figure 5a: total expert reward"))
    with right:
        chart_panel.render_chart(
            charts.plot_curves(
                _build_curve_frame(evaluation.expert_reward),
                tr("Episodes (logarithmic scale)"),
                tr("Expert reward on 100 test photos"),
                scale="log",
            )
        )
    right.caption(
        tr(
            "The curves show how quickly D3QN learns, and how far the recovered reward agrees with the expert table. "
            "The paper takes this figure as support for the recovered reward, but it cannot show which is better: both "
            "agents are scored by the expert table, so the one trained on that table must end higher. Table 3 tests "
            "both against people's labels."
        )
    )
    right.caption(tr("The shaded bands show the range across folds and random seeds."))


def render_evaluation_panel(study: Study, evaluation: EvaluationResult) -> None:
    warning = staleness.format_stale_evaluation_warning(evaluation, stale_notice.get_fingerprint(study))
    if warning:
        st.warning(warning)
    st.caption(
        tr(
            "These results ({created}) are for “{method}”. It was trained on {photos:,} labelled photos, and each "
            "photo was tested by a model that had not seen its label.",
            method=tr(evaluation.tables["table2"][0].method),
            photos=evaluation.photos,
            created=evaluation.created,
        )
    )
    text.render_metrics(
        {tr(METRIC_TITLES[name]): f"{value.value:.3f}" for name, value in evaluation.diagnostics.figures.items()}
    )
    section = tabs.select_section("evaluation", _SECTION_TITLES)
    if section == "tables":
        _render_paper_tables(evaluation)
    elif section == "trust":
        _render_diagnostics(study, evaluation)
    else:
        _render_learning_curves(evaluation)
