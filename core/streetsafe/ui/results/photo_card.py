"""Components for one photo's assessment: verdict, reasons, segmentation overlay, heat maps and B-VCB state."""

import pandas as pd
import streamlit as st
from PIL import Image

from streetsafe.i18n import tr
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.imagery.panoramas import VIEW_HEADINGS
from streetsafe.learning.reward import EMBEDDING_TERM_NAME
from streetsafe.planning.street_types import STREET_TYPES
from streetsafe.plotting import charts, overlays, palette
from streetsafe.scoring import explanations
from streetsafe.scoring.photo_assessment import PhotoAssessment, format_quality_notes
from streetsafe.scoring.score_table import VARIABLES_ONLY_WARNING
from streetsafe.scoring.study_results import StudyResults
from streetsafe.ui import chart_panel, session, text
from streetsafe.ui.results import verdict_diagram
from streetsafe.vision.conditions import get_condition


def render_headline(assessment: PhotoAssessment, results: StudyResults | None = None, subject: str = "") -> None:
    prediction = assessment.prediction
    text.render_verdict(prediction["verdict"], prediction["score"], subject)
    _render_condition_labels(assessment)
    _render_view_caption(assessment)
    st.write(assessment.format_explanation())
    share_below = results.compute_percentile_rank(prediction["score"]) if results else None
    if share_below is not None:
        # Clamp, so that rounding never reports 0% or 100%: the study includes the photo itself.
        share_below = min(max(share_below, 0.01), 0.99)
        safer_message = tr("It feels safer than {below:.0%} of the photos in this study.", below=share_below)
        less_safe_message = tr(
            "It feels less safe than {below:.0%} of the photos in this study.", below=1 - share_below
        )
        st.caption(safer_message if share_below >= 0.5 else less_safe_message)
    quality_record = assessment.quality_record
    if quality_record and format_quality_notes(quality_record):
        (st.warning if quality_record.tilted else st.info)(format_quality_notes(quality_record))
    if prediction["unfamiliar"]:
        st.warning(
            tr(
                "This photo is very different from the photos that the model was trained on. Its score may be "
                "unreliable, so it is not included in any average."
            )
        )
    if assessment.is_variables_only:
        st.warning(tr(VARIABLES_ONLY_WARNING))


def _render_condition_labels(assessment: PhotoAssessment) -> None:
    text.render_labels(
        [
            (
                palette.SAFE if get_condition(name).sign > 0 else palette.UNSAFE,
                f"{explanations.get_term_title(name, assessment.model)} {probability:.0%}",
            )
            for name, probability in assessment.conditions.items()
        ]
    )


def _render_view_caption(assessment: PhotoAssessment) -> None:
    """Render the street type, the view direction, and whether the photo is inspected, if the model assesses them."""
    diagnosis = assessment.diagnosis
    street_type = diagnosis.street_type.iloc[0]
    if pd.isna(street_type):
        return
    direction = tr("Sideways view") if diagnosis.is_sideways.iloc[0] else tr("View along the street")
    depth = tr("Inspected") if diagnosis.is_inspected.iloc[0] else tr("Not inspected")
    st.caption(" · ".join([tr(STREET_TYPES[street_type]), direction, depth]))


def get_view_titles(assessment: PhotoAssessment) -> list[str]:
    """Return a title for each view of a panorama."""
    if len(assessment.views) == len(VIEW_HEADINGS):
        return [tr("Ahead"), tr("To the right"), tr("Behind"), tr("To the left")]
    return [tr("View {number}", number=number + 1) for number in range(len(assessment.views))]


def format_panorama_note(assessment: PhotoAssessment) -> str:
    """Return the caption that explains how a panorama is split into views."""
    return tr("This is a panorama, cut into {count} views. Its score is for all of them.", count=len(assessment.views))


def select_heat_map(assessment: PhotoAssessment, *, key: str, optional: bool = False) -> str | None:
    """Render a heat map selector. Return a condition name, `EMBEDDING_TERM_NAME` for the embedding term, or None."""
    if assessment.image is None or assessment.model.reward.embedding_term is None or assessment.is_variables_only:
        return None
    names = [*assessment.conditions.index, EMBEDDING_TERM_NAME]
    titles = {name: text.escape_markdown(explanations.get_term_title(name, assessment.model)) for name in names}
    return st.pills(
        tr("Show where the model sees"),
        names,
        default=None if optional else names[0],
        required=not optional,
        format_func=titles.__getitem__,
        key=session.make_choice_key(f"heat-map-{key}-{assessment.model.card.name}"),
    )


def _build_heat_map(assessment: PhotoAssessment, name: str, image: Image.Image) -> tuple[Image.Image, str]:
    log_odds = assessment.compute_heat_map(name)
    if name == EMBEDDING_TERM_NAME:
        caption = tr("The unexplained part of the score: blue areas feel safer, and red areas feel less safe")
        return overlays.render_signed_heat_map(log_odds, image), caption
    caption = text.escape_markdown(explanations.get_term_title(name, assessment.model))
    return overlays.render_condition_heat_map(log_odds, image), caption


def _render_overlay(assessment: PhotoAssessment, image: Image.Image, caption: str) -> None:
    tiled_image = overlays.tile_panorama_views(image, len(assessment.views))
    st.image(encode_thumbnail(tiled_image), caption, width="stretch" if assessment.views else 330)


def render_heat_map(assessment: PhotoAssessment, name: str | None) -> None:
    """Render the heat map of `name`, a result of `select_heat_map`, if it is available."""
    if assessment.image and name and assessment.has_heat_map(name):
        _render_overlay(assessment, *_build_heat_map(assessment, name, assessment.image))


def render_segmentation(assessment: PhotoAssessment) -> None:
    """Render the segmentation overlay with its legend, if the photo has a mask."""
    if assessment.mask is not None:
        overlay = overlays.render_mask_overlay(assessment.mask, assessment.image)
        _render_overlay(assessment, overlay, tr("What was measured"))
        text.render_legend(overlays.build_mask_legend(assessment.mask))


def render_images(assessment: PhotoAssessment) -> None:
    """Render the photo beside its segmentation overlay."""
    photo_column, overlay_column = st.columns(2)
    if assessment.image:
        with photo_column:
            _render_overlay(assessment, assessment.image, tr("Photo"))
    with overlay_column:
        render_segmentation(assessment)
    if len(assessment.views) > 1:
        st.caption(format_panorama_note(assessment))


def render_reward_chart(assessment: PhotoAssessment) -> None:
    """Render a bar chart of each feature's contribution to the photo's score."""
    chart_panel.render_chart(charts.plot_reward_bars(assessment.compute_score_effects()))


def render_method_details(assessment: PhotoAssessment) -> None:
    """Render an expander with the paper's method for the photo: the B-VCB bits and the policy's action."""
    expander = st.expander(
        tr("B-VCB bits and the policy's action"), key=session.make_choice_key("card-method"), on_change="rerun"
    )
    if expander.open:
        with expander:
            verdict_diagram.render_verdict_diagram(assessment, show_images=False)


def render_attribution(photo: pd.Series) -> None:
    heading = tr("facing {heading:.0f}°", heading=photo["heading"]) if pd.notna(photo["heading"]) else None
    file_name = photo["name"] if pd.notna(photo["digest"]) else None
    attributes = (photo["taken"], heading, photo["author"], photo["licence"], file_name)
    parts = [attribute for attribute in attributes if isinstance(attribute, str)]
    if parts:
        st.caption(text.escape_markdown(" · ".join(parts)))
