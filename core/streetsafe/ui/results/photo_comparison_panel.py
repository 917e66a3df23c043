"""The Before and after tab of the Check a photo page: compares two uploaded photos."""

import pandas as pd
import streamlit as st

from streetsafe.errors import PhotoError
from streetsafe.i18n import join_sentences, tr
from streetsafe.inference.network_config import select_model_networks
from streetsafe.scoring import explanations
from streetsafe.ui import session, text
from streetsafe.ui.inference import uploads
from streetsafe.ui.results import photo_card
from streetsafe.ui.training import model_panel
from streetsafe.workflows.inference.model_selection import select_upload_model
from streetsafe.workflows.results import assessments, before_after
from streetsafe.workflows.studies import Study


def _render_changes(table: pd.DataFrame) -> None:
    score = table.loc["score"]
    change_text = tr(
        "The score changed by {change:+.2f} (95% interval {low:+.2f} to {high:+.2f}).",
        change=score["change"],
        low=score["low"],
        high=score["high"],
    )
    if score["real"]:
        significance_text = tr("This change is larger than random variation.")
    else:
        significance_text = tr("This change could be due to random variation.")
    st.subheader(join_sentences(change_text, significance_text))
    rows = []
    for name, row in table.iterrows():
        title = tr("Score") if name == "score" else explanations.get_term_title(name)
        format_spec = before_after.get_format_spec(name)
        significance_label = tr("clear difference") if row["real"] else tr("no clear difference")
        rows.append(
            (
                title,
                f"{row['before']:{format_spec}}",
                f"{row['after']:{format_spec}}",
                f"{row['change']:+{format_spec}}",
                significance_label,
            )
        )
    st.dataframe(
        pd.DataFrame(rows, columns=[tr("Variable"), tr("Before"), tr("After"), tr("Change"), tr("What it means")]),
        hide_index=True,
        height="content",
    )


def _render_uploads(study: Study) -> None:
    columns = st.columns(2, gap="large")
    files = []
    for column, label, key in zip(columns, (tr("Before"), tr("After")), ("before", "after"), strict=True):
        with column:
            files += uploads.render_photo_uploader(label, key)
    if len(files) < 2:
        st.info(tr("Upload two photos of the same place, taken from the same spot and facing the same direction."))
        return
    model, notes = select_upload_model(study)
    model_panel.render_fallback_notice(notes)
    valid_results = []
    for column, file, inference_result in zip(
        columns, files, uploads.extract_upload_features(study, model, files, "compare"), strict=True
    ):
        with column:
            if isinstance(inference_result, PhotoError):
                st.warning(text.escape_markdown(f"{file.name}: {inference_result}"))
                continue
            assessment = assessments.assess_upload(inference_result, model, study)
            photo_card.render_headline(assessment)
            photo_card.render_images(assessment)
            valid_results.append(inference_result)
    if len(valid_results) == 2:
        _render_changes(
            before_after.compare_photos(
                valid_results[0], valid_results[1], model, select_model_networks(model, study.settings.segmenter)
            )
        )
        st.caption(
            tr(
                "Here, random variation means the differences caused by framing a photo slightly differently. Light, "
                "season and passing cars can cause further differences."
            )
        )


def render_photo_comparison(study: Study) -> None:
    st.caption(tr("See what has changed, and whether the change is larger than random variation."))
    _render_uploads(study)
    session.render_page_link(
        "reporting/report", tr("To see whether a whole programme worked, create a progress report")
    )
