"""Selectors for the scope of the Rewards page: the model, and the whole study, one photo or an upload."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe.errors import PhotoError
from streetsafe.evaluation import reward_breakdown
from streetsafe.i18n import gettext_noop, tr
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.verdicts import round_score
from streetsafe.scoring.score_table import build_feature_set
from streetsafe.ui import inputs, notices, session
from streetsafe.ui.inference import uploads
from streetsafe.ui.results import selection
from streetsafe.workflows.inference.model_selection import select_upload_model
from streetsafe.workflows.results.photo_images import create_thumbnail
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training.model_files import find_model

_EXTREME_SCORE_COUNT = 150
"""The photo selector lists this many lowest-scoring photos and this many highest-scoring photos."""
_MODEL_TITLES = {"used": gettext_noop("Model in use"), "paper": gettext_noop("The paper's eight-bit model")}


@dataclass(frozen=True)
class RewardScope:
    model: SafetyModel
    breakdown: reward_breakdown.RewardBreakdown
    labels: pd.Series
    """The probability of "safe" by photo id, used to compute accuracy."""
    unmasked: reward_breakdown.RewardEvaluation
    is_whole_study: bool = False
    image: bytes | None = None
    """JPEG of the single photo or of its segmentation mask."""
    is_mask: bool = False


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_breakdown(_study: Study, _model: SafetyModel, version: object) -> reward_breakdown.RewardBreakdown:
    return reward_breakdown.decompose_reward(_model.reward, session.get_results(_study).feature_set)


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_study_scope(_study: Study, _model: SafetyModel, version: object, labels_version: object) -> RewardScope:
    breakdown = _load_breakdown(_study, _model, version)
    labels = session.get_labels(_study)
    return RewardScope(
        _model, breakdown, labels, reward_breakdown.evaluate_reward(breakdown, labels), is_whole_study=True
    )


def _build_photo_scope(
    model: SafetyModel, breakdown: reward_breakdown.RewardBreakdown, image: bytes | None, *, is_mask: bool = False
) -> RewardScope:
    no_labels = pd.Series(dtype=float)
    return RewardScope(
        model,
        breakdown,
        no_labels,
        reward_breakdown.evaluate_reward(breakdown, no_labels),
        image=image,
        is_mask=is_mask,
    )


def _select_model(model: SafetyModel) -> SafetyModel:
    if (
        model.reward.kind != "paper"
        and inputs.select_option(tr("Model"), _MODEL_TITLES, key=session.make_choice_key("reward-model")) == "paper"
    ):
        return find_model("paper")
    return model


def _select_photo(scores: pd.Series, names: pd.Series, version: object) -> int:
    """Render the photo selector. Its options depend on the model, and the selection survives a model change."""
    map_photo_id = selection.get_selected_photo_id()
    selection_key = session.make_key(f"reward-photo-{map_photo_id or ''}")
    selected_photo_id = st.session_state.get(selection_key)
    photo_ids = [
        *([map_photo_id] if map_photo_id else []),
        *scores.nsmallest(_EXTREME_SCORE_COUNT).index,
        *scores.nlargest(_EXTREME_SCORE_COUNT).index[::-1],
    ]
    titles = {
        photo_id: f"{round_score(scores[photo_id]):.2f} · {names[photo_id]}"
        for photo_id in [*photo_ids, selected_photo_id]
        if photo_id in scores.index
    }
    help_text = tr(
        "If you selected a photo on the map, it is listed first. The photos with the lowest and highest scores follow."
    )
    st.session_state[selection_key] = st.selectbox(
        tr("Photo"),
        titles,
        list(titles).index(selected_photo_id) if selected_photo_id in titles else 0,
        titles.__getitem__,
        key=session.make_choice_key(f"{selection_key}-{version}"),
        help=help_text,
        width=380,
    )
    return int(st.session_state[selection_key])


def _build_upload_scope(study: Study, file: UploadedFile) -> RewardScope:
    upload_model = select_upload_model(study).model
    model = _select_model(upload_model)
    [result] = uploads.extract_upload_features(study, upload_model, [file], "rewards")
    if isinstance(result, PhotoError):
        raise result
    breakdown = reward_breakdown.decompose_reward(model.reward, build_feature_set([result.features], model))
    return _build_photo_scope(model, breakdown, encode_thumbnail(result.photo.concatenate_views()))


def select_scope(study: Study) -> RewardScope:
    """Render the scope, model and photo selectors in a row, and return the selected scope."""
    results = session.get_results(study)
    upload = st.session_state.get(session.make_key("upload"))
    if upload is None:
        notices.require_scores(results)
    scopes = (
        {"study": gettext_noop("The whole study"), "photo": gettext_noop("One photo")}
        if len(results.scored_photos)
        else {}
    )
    scopes |= {"upload": gettext_noop("The uploaded photo")} if upload else {}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        scope = inputs.select_option(tr("Show rewards for"), scopes, key=session.make_choice_key("reward-scope"))
        if scope == "upload" and upload:
            return _build_upload_scope(study, upload)
        model = _select_model(results.model)
        version = session.get_scores_version(study), model.reward.kind
        study_scope = _load_study_scope(study, model, version, session.get_labels_version(study))
        if scope == "study":
            return study_scope
        photo_id = _select_photo(study_scope.unmasked.scores, results.photos["name"], version)
    file = results.photos.at[photo_id, "file"]
    image = create_thumbnail(study, photo_id, file)
    return _build_photo_scope(
        model, study_scope.breakdown.select_rows(pd.Index([photo_id])), image, is_mask=pd.isna(file)
    )


def render_scope_image(scope: RewardScope) -> None:
    if scope.image:
        note = tr("This study has no photo files, so sketches are shown instead.")
        st.image(scope.image, note if scope.is_mask else None, width="stretch")
    elif not scope.is_whole_study:
        st.caption(tr("The study has only the measurements of this photo, and no picture."))
