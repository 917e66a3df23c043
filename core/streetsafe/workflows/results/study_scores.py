"""Per-photo scores of a study, computed from its stored features and a model."""

from streetsafe.i18n import tr
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.model import SafetyModel
from streetsafe.photo_status import PhotoStatus
from streetsafe.scoring.diagnosis import diagnose_photos, supports_inspection
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import feature_store, models, photos
from streetsafe.storage.database import Study
from streetsafe.storage.examples import EXAMPLE_DESCRIPTIONS, is_example
from streetsafe.storage.inspections import read_inspections
from streetsafe.storage.readouts import read_readouts
from streetsafe.vision.inspection_table import NO_INSPECTIONS
from streetsafe.vision.variables import derive_variables


def compute_study_results(study: Study, model: SafetyModel | None = None) -> StudyResults:
    """Compute the study's scores with `model`, by default the active model."""
    model = model or models.load_active_model(study)
    features = feature_store.read_features(study)
    embeddings = feature_store.read_embeddings(study, model.card.embedding)
    if models.is_detailed_model(model):
        # A variables-only score would come from a different model, so photos without embeddings stay pending.
        features = features[features.index.isin(embeddings.index)]
    lacks_night_model = not models.matches_time_of_day(study, model)
    if lacks_night_model:
        features, embeddings = features[:0], embeddings[:0]
    feature_set = FeatureSet(derive_variables(features), embeddings)
    predictions = model.predict(feature_set)
    inspections = read_inspections(study) if supports_inspection(model) else NO_INSPECTIONS
    diagnosis = diagnose_photos(model, feature_set, inspections, read_readouts(study, model))
    table = photos.read_photo_table(study).join(
        [
            features[["segmenter"]],
            feature_set.variables,
            predictions,
            diagnosis.probabilities,
        ]
    )
    table["unfamiliar"] = table["unfamiliar"].eq(True) & (table["status"] != PhotoStatus.REINSTATED)
    return StudyResults(
        model,
        table,
        feature_set,
        features.drop(columns="segmenter"),
        diagnosis,
        feature_store.read_quality_records(study),
        lacks_night_model,
    )


def get_example_note(study: Study, results: StudyResults) -> str:
    """Return the translated note for a bundled study. The Dujiangyan note applies only while it has no scores."""
    example = study.settings.example
    applies = results.scored_photos.empty if example == "dujiangyan" else is_example(study)
    return tr(EXAMPLE_DESCRIPTIONS[example]) if example and applies else ""
