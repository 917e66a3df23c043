"""The shortlist: priority stretches, the worst single sites, and the stretches that need more photos."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Shortlist:
    """No table includes a stretch or site with the verdict "safe", or an expressway. Text columns are translated."""

    table: pd.DataFrame
    """Rows of `StretchScores.table` by tier and rank, with `title`, `explanations`, `compute_exposure` and the least
    safe `photo`.
    """
    sites: pd.DataFrame
    """Rows of `StudyResults.photos`: each worst site's least safe photo, with `stretch`, `title` and `explanations`."""
    undersampled_stretches: pd.DataFrame
    """Rows of `StretchScores.table`, with `title`: undersampled stretches that may be in the worst decile."""
