"""Before/after comparison of two photos, with confidence intervals for the change."""

from functools import partial

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from scipy.special import stdtrit

from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.inference.network_config import NetworkConfig
from streetsafe.inference.pipeline import AnalysedPhoto, load_pipeline
from streetsafe.learning.model import SafetyModel
from streetsafe.parallel import map_parallel
from streetsafe.photo_features import QualityRecord
from streetsafe.scoring.score_table import build_feature_set
from streetsafe.vision.variables import VARIABLES

_CROP_BOXES = ((0, 0, 0.88, 0.88), (0.12, 0, 1, 0.88), (0, 0.12, 0.88, 1), (0.12, 0.12, 1, 1))


def get_format_spec(name: str) -> str:
    """Return the format specification for the score or variable `name`: fixed decimals, never "-0"."""
    is_percentage = name != "score" and VARIABLES[name].format_spec.endswith("%")
    return "z.1%" if is_percentage else "z.2f"


def _build_change_table(before: pd.Series, after: pd.Series, margin: pd.Series) -> pd.DataFrame:
    """Return the change table. `real` is False if the change is within `margin` or rounds to zero when formatted."""
    change = after - before
    formatted = pd.Series({name: format(value, get_format_spec(name)) for name, value in change.items()})
    columns = {"before": before, "after": after, "change": change, "low": change - margin, "high": change + margin}
    return pd.DataFrame(columns).assign(real=(change.abs() > margin + 1e-9) & formatted.str.contains("[1-9]"))


def _create_augmented_crops(view: Image.Image) -> list[bytes]:
    crops = [view.crop(tuple(np.multiply(box, view.size * 2))) for box in _CROP_BOXES]
    return [encode_thumbnail(crop) for crop in (*crops, *map(ImageOps.mirror, crops))]


def compare_photos(
    before: AnalysedPhoto, after: AnalysedPhoto, model: SafetyModel, choice: NetworkConfig
) -> pd.DataFrame:
    """Return `before`, `after`, `change`, `low`, `high` and `real` for the score and each variable.

    Noise is estimated from the variance over cropped and mirrored copies of each photo. Variation due to lighting,
    season and traffic cannot be estimated from one pair.
    """
    networks = load_pipeline(choice)
    values = []
    variances = []
    for output in (before, after):
        extract_features = partial(
            networks.extract_features_unchecked, quality_record=QualityRecord(after_dark=networks.after_dark)
        )
        crop_outputs = map_parallel(extract_features, _create_augmented_crops(output.photo.views[0]))
        feature_set = build_feature_set(
            [item.features for item in (output, *crop_outputs) if isinstance(item, AnalysedPhoto)], model
        )
        metrics = model.predict(feature_set)[["score"]].join(feature_set.variables[model.card.thresholds.names])
        values.append(metrics.iloc[0])
        variances.append(metrics.iloc[1:].var())
    return _build_change_table(
        values[0], values[1], stdtrit(2 * len(_CROP_BOXES), 0.975) * np.sqrt(variances[0] + variances[1])
    )
