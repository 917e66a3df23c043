"""Scores from extracted features, and the output columns of the `score` command."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from streetsafe.geolocation import CaptureMetadata
from streetsafe.i18n import gettext_noop
from streetsafe.imagery.corrections import format_corrections
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.model import SafetyModel
from streetsafe.photo_features import FEATURE_NAMES, PhotoFeatures
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.scoring.diagnosis import VIEW_COLUMNS, diagnose_photos
from streetsafe.vision.inspection_table import stack_inspections
from streetsafe.vision.variables import PAPER_VARIABLES, derive_variables

SCORE_COLUMNS = [
    "photo",
    "lat",
    "lon",
    "score",
    "verdict",
    *PAPER_VARIABLES,
    "state",
    "problem",
    "policy",
    "model",
    "correction",
]
VARIABLES_ONLY_WARNING = gettext_noop(
    "The model was trained with a different segmenter, so this result uses only the variables, such as greenery and "
    "sky, and not the conditions. Train the model again for a more accurate result."
)


def build_feature_set(
    photo_features: Sequence[PhotoFeatures], model: SafetyModel, index: Sequence[object] | None = None
) -> FeatureSet:
    """Return the inputs of `model` for `photo_features`, which must all come from the same networks."""
    features = pd.DataFrame(
        np.reshape([item.feature_vector for item in photo_features], (-1, len(FEATURE_NAMES))), index, FEATURE_NAMES
    )
    vectors = [
        item.embeddings[model.card.embedding] for item in photo_features if model.card.embedding in item.embeddings
    ]
    return FeatureSet(derive_variables(features), pd.DataFrame(np.stack(vectors), index) if vectors else None)


def build_score_table(
    model: SafetyModel,
    names: list[str],
    features_by_name: dict[str, PhotoFeatures],
    rejection_reasons: dict[str, str],
    captures: dict[str, CaptureMetadata],
    location_table: pd.DataFrame,
) -> pd.DataFrame:
    """Return one row for each of `names`, with `SCORE_COLUMNS`, the probability of each condition and `VIEW_COLUMNS`.

    The other arguments are keyed by name. A position in `location_table` takes precedence over one in `captures`.
    """
    feature_set = build_feature_set(list(features_by_name.values()), model, list(features_by_name))
    inspections = stack_inspections({name: features.inspection for name, features in features_by_name.items()})
    diagnosis = diagnose_photos(model, feature_set, inspections)
    predictions = (
        model.predict(feature_set)
        .assign(model=model.card.name)
        .join([diagnosis.probabilities, diagnosis.build_view_table()])
    )
    quality_records = {name: photo_features.quality_record for name, photo_features in features_by_name.items()}
    messages = rejection_reasons | {
        name: RejectionReason.TILTED.message
        for name, quality_record in quality_records.items()
        if quality_record.tilted
    }
    messages |= dict.fromkeys(predictions.index[predictions["unfamiliar"]], RejectionReason.OUT_OF_DISTRIBUTION.message)
    exif_locations = pd.DataFrame([(c.lat, c.lon) for c in captures.values()], list(captures), ["lat", "lon"], float)
    table = pd.DataFrame({"photo": names}, names)
    table = table.join(
        [location_table[["lat", "lon"]].astype(float).combine_first(exif_locations), predictions, feature_set.variables]
    )
    table["problem"] = pd.Series(messages, dtype="str")
    table["correction"] = pd.Series(
        {name: format_corrections(quality_record) for name, quality_record in quality_records.items()}, dtype="str"
    )
    return table[[*SCORE_COLUMNS, *diagnosis.condition_names, *VIEW_COLUMNS]].reset_index(drop=True)
