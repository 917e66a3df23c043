"""The minimum numbers of labels and spatial blocks for training and comparing models."""

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.learning.datasets import LabelledDataset
from streetsafe.spatial.blocks import assign_spatial_blocks

MIN_LABELS = 30
MIN_LABELS_PER_CLASS = 10
MIN_SPATIAL_BLOCKS = 10


def _require_enough_labels(safe_probabilities: pd.Series, groups: pd.Series, labelled_count: int) -> None:
    usable_count = len(safe_probabilities)
    safe_count = int((safe_probabilities > 0.5).sum())
    if usable_count < MIN_LABELS <= labelled_count:
        raise InputError(
            Message(
                "Training needs at least {min_labels} measured photos, but Streetsafe has measured only {count} of "
                "the {labelled} labelled photos. Import and measure the other photos first.",
                count=usable_count,
                labelled=labelled_count,
                min_labels=MIN_LABELS,
            )
        )
    if usable_count < MIN_LABELS:
        raise InputError(
            Message(
                "Training needs at least {min_labels} measured photos with a label, and this study has "
                "{count}. Run a survey, rate photos yourself, or import a table of votes or labels.",
                min_labels=MIN_LABELS,
                count=usable_count,
            )
        )
    if min(safe_count, usable_count - safe_count) < MIN_LABELS_PER_CLASS:
        raise InputError(
            Message(
                "Training needs at least {min_of_each} photos labelled safe and {min_of_each} labelled unsafe. This "
                "study has {safe_count} labelled safe and {count} labelled unsafe. Label more photos of the kind that "
                "you have fewer of.",
                min_of_each=MIN_LABELS_PER_CLASS,
                safe_count=safe_count,
                count=usable_count - safe_count,
            )
        )
    if groups.nunique() < MIN_SPATIAL_BLOCKS or groups.groupby(safe_probabilities > 0.5).nunique().min() < 5:
        raise InputError(
            Message(
                "The labelled photos come from too few places. Training needs at least {min_places} places, including "
                "five with safe photos and five with unsafe photos. Label photos from more places.",
                min_places=MIN_SPATIAL_BLOCKS,
            )
        )


def has_enough_labels(examples: LabelledDataset) -> bool:
    """Return whether `examples` meets the minimum label counts for training, which also apply to a test set."""
    try:
        _require_enough_labels(examples.safe_probabilities, examples.groups, len(examples.safe_probabilities))
    except InputError:
        return False
    return True


def select_usable_labels(safe_probabilities: pd.Series, analysed_photos: pd.DataFrame) -> pd.Series:
    """Return the labels of `analysed_photos`. Raise `InputError` if they are insufficient for training."""
    positions = analysed_photos.loc[analysed_photos.index.isin(safe_probabilities.index), ["lat", "lon"]]
    _require_enough_labels(
        safe_probabilities.loc[positions.index],
        assign_spatial_blocks(positions["lat"], positions["lon"]),
        len(safe_probabilities),
    )
    return safe_probabilities.loc[positions.index]
