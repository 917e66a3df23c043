"""The main finding of a study: how much of its photographed length feels unsafe."""

import pandas as pd

from streetsafe.i18n import tr
from streetsafe.scoring.stretch_formatting import format_length
from streetsafe.scoring.stretch_scores import StretchScores


def sum_lengths_by_verdict(stretches: StretchScores) -> pd.Series:
    """Return the photographed metres by stretch verdict. One photo can set a verdict without covering its stretch."""
    return stretches.photo_coverage_metres.groupby(stretches.unit_by_photo.map(stretches.table["verdict"])).sum()


def format_main_finding(stretches: StretchScores) -> str:
    """Return one translated sentence on the scored stretches, or "" if there are none."""
    lengths = sum_lengths_by_verdict(stretches)
    if lengths.empty:
        return ""
    total_length = format_length(lengths.sum())
    if "unsafe" not in lengths:
        return tr("No stretch of these {total} feels unsafe", total=total_length)
    return tr("{unsafe} of these {total} feel unsafe", unsafe=format_length(lengths["unsafe"]), total=total_length)
