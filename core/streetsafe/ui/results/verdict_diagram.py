"""Diagram of one photo's path through the model: photo, segmentation, B-VCB bits, policy action and verdict."""

from html import escape
from pathlib import Path

import streamlit as st
from PIL import Image

from streetsafe.i18n import gettext_noop, tr
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.learning.verdicts import VERDICTS, round_score
from streetsafe.plotting import overlays, palette
from streetsafe.scoring.photo_assessment import PhotoAssessment, build_state_table
from streetsafe.ui import text
from streetsafe.vision.variables import VARIABLES

_ACTION_TITLES = {"safe": gettext_noop("safe"), "unsafe": gettext_noop("unsafe")}


def _build_step_html(name: str, title: str, body_html: str, note: str = "") -> str:
    return f'<section class="{name}"><header>{escape(title)}</header>{body_html}<small>{escape(note)}</small></section>'


def _build_image_steps(assessment: PhotoAssessment) -> list[str]:
    def build_image_html(image: Image.Image) -> str:
        return text.build_image_html(encode_thumbnail(overlays.tile_panorama_views(image, len(assessment.views))))

    if assessment.image is None or assessment.mask is None:
        return []
    overlay = overlays.render_mask_overlay(assessment.mask, assessment.image)
    legend_html = text.build_legend_html(overlays.build_mask_legend(assessment.mask))
    return [
        _build_step_html("image", tr("Photo"), build_image_html(assessment.image)),
        _build_step_html("image", tr("SegFormer outlines the parts"), build_image_html(overlay) + legend_html),
    ]


def _build_bit_step(assessment: PhotoAssessment) -> str:
    rows_html = []
    for name, value, threshold, bit in build_state_table(
        assessment.model, assessment.feature_set.variables
    ).itertuples():
        variable = VARIABLES[name]
        operator = ">" if value > threshold else "≤"
        comparison = f"{variable.format_value(value)} {operator} {variable.format_value(threshold)}"
        bit_html = f'<b style="background: {palette.UNSAFE if bit else palette.SAFE}">{bit}</b>'
        rows_html.append(f"<li>{bit_html}<span>{escape(tr(variable.title))}</span><em>{escape(comparison)}</em></li>")
    title = tr("B-VCB bits: {state}", state=assessment.prediction["state"])
    note = tr("A bit is 1 if the value is on the less safe side of its threshold.")
    return _build_step_html("bits", title, f"<ol>{''.join(rows_html)}</ol>", note)


def _build_outcome_steps(assessment: PhotoAssessment) -> list[str]:
    prediction = assessment.prediction
    action_note = verdict_note = ""
    if assessment.model.reward.kind != "paper":
        paper_prediction = assessment.paper_prediction
        action_note = tr("This model reads the exact values and the rest of the photo, not only the bits.")
        verdict_note = tr(
            "The paper's eight-bit model gives “{verdict}”, with a score of {score:.2f}.",
            verdict=tr(VERDICTS[paper_prediction["verdict"]]),
            score=round_score(paper_prediction["score"]),
        )
    action = prediction["policy"]
    action_html = f'<strong style="color: {palette.VERDICT_COLOURS[action]}">{tr(_ACTION_TITLES[action])}</strong>'
    verdict_html = text.build_verdict_html(prediction["verdict"], prediction["score"])
    return [
        _build_step_html("action", tr("The policy's action"), action_html, action_note),
        _build_step_html("outcome", tr("Verdict"), verdict_html, verdict_note),
    ]


def render_verdict_diagram(assessment: PhotoAssessment, *, show_images: bool = True) -> None:
    """Render the steps in a row, or in a column if the container is narrow. `show_images` adds the first two."""
    image_steps = _build_image_steps(assessment) if show_images else []
    steps_html = "".join([*image_steps, _build_bit_step(assessment), *_build_outcome_steps(assessment)])
    st.html(Path(__file__).with_suffix(".css"))
    st.html(f'<div class="verdict-diagram"><div>{steps_html}</div></div>')
