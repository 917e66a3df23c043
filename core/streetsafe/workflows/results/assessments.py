"""Builds the `PhotoAssessment` of an uploaded or stored photo."""

from dataclasses import replace

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, join_messages
from streetsafe.inference.network_config import GET_MODEL_HINT, select_model_networks
from streetsafe.inference.pipeline import AnalysedPhoto, load_pipeline
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.study_readouts import NO_READOUTS
from streetsafe.scoring.diagnosis import diagnose_photos
from streetsafe.scoring.photo_assessment import PhotoAssessment
from streetsafe.scoring.score_table import build_feature_set
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import feature_store, models, photos
from streetsafe.storage.database import Study
from streetsafe.storage.readouts import read_readouts
from streetsafe.vision.inspection_table import stack_inspections
from streetsafe.vision.network_download import has_network
from streetsafe.workflows.results.photo_images import load_views


def assess_upload(upload: AnalysedPhoto, model: SafetyModel, study: Study | None = None) -> PhotoAssessment:
    """Return the assessment of an uploaded photo from its inference output, with the readouts of `study`, if any."""
    patches = upload.patches.get(model.card.embedding)
    feature_set = build_feature_set([upload.features], model)
    photo = upload.photo
    inspection = upload.features.inspection
    readouts = replace(read_readouts(study, model), taught_labels={}) if study else NO_READOUTS
    return PhotoAssessment(
        model,
        feature_set,
        diagnose_photos(model, feature_set, stack_inspections({0: inspection}), readouts),
        photo.views,
        upload.features.mask,
        patches,
        patches is None,
        photo.quality_record,
        models.load_bundled_model,
        inspection.attention_maps if inspection else None,
    )


def assess_stored_photo(study: Study, results: StudyResults, photo_id: int) -> PhotoAssessment:
    """Return the assessment of one of a study's scored photos."""
    row = results.photos.loc[photo_id]
    feature_set = results.feature_set.select_rows(pd.Index([photo_id]))
    is_variables_only = photo_id in results.variables_only_ids
    views = load_views(study, photo_id, row["file"])
    mask = feature_store.read_mask(study, photo_id)
    return PhotoAssessment(
        results.model,
        feature_set,
        results.diagnosis.select_rows(feature_set.variables.index),
        views,
        mask,
        None,
        is_variables_only,
        feature_store.read_quality_record(study, photo_id),
        models.load_bundled_model,
    )


def add_heat_map(study: Study, assessment: PhotoAssessment, file: str, name: str) -> PhotoAssessment:
    """Return a stored photo's `assessment` with the arrays for the heat map of `name`. This runs inference again."""
    model = assessment.model
    if models.is_detailed_model(model) and not has_network():
        raise InputError(
            join_messages(Message("The detailed model is not on this computer yet."), Message(GET_MODEL_HINT))
        )
    networks = load_pipeline(select_model_networks(model, study.settings.segmenter))
    path = photos.get_photo_path(study, file)
    if assessment.is_from_inspection(name):
        inspection = networks.inspect_photo(path, assessment.quality_record)
        return replace(assessment, attention_maps=inspection.attention_maps)
    output = networks.extract_features_unchecked(path, assessment.quality_record)
    return replace(assessment, patches=output.patches.get(model.card.embedding))
