"""Map filters and colouring for photos and spatial units."""

from dataclasses import dataclass

import pandas as pd

from streetsafe.i18n import tr
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.verdicts import round_score
from streetsafe.plotting import palette
from streetsafe.scoring.explanations import get_term_title
from streetsafe.scoring.spatial_unit_scores import SpatialUnitScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.vision.variables import VARIABLES

FULL_SCORE_RANGE = (0.0, 1.0)


@dataclass(frozen=True)
class MapFilter:
    """Criteria for the rows shown on the map. The default values match every row."""

    verdicts: tuple[str, ...] = ()
    score_range: tuple[float, float] = FULL_SCORE_RANGE
    condition: str | None = None
    photo_ids: tuple[int, ...] | None = None
    """Restricts the map to these photos, such as search results. None disables the restriction."""

    def get_matching_photo_ids(self, results: StudyResults) -> pd.Index | None:
        """Return the ids that match both `condition` and `photo_ids`, or None if neither is set."""
        requested_ids = None if self.photo_ids is None else pd.Index(self.photo_ids, int)
        if self.condition is None:
            return requested_ids
        detected_ids = results.diagnosis.detected.index[results.diagnosis.detected[self.condition]]
        return detected_ids if requested_ids is None else detected_ids.intersection(requested_ids)

    def compute_row_mask(
        self, results: StudyResults, table: pd.DataFrame, spatial_units: SpatialUnitScores | None
    ) -> pd.Series:
        """Return a boolean mask over `table`, whose rows are photos or, if given, `spatial_units`.

        A spatial unit is filtered by its own verdict and score, and matches a condition if any of its photos does.
        """
        row_mask = pd.Series(True, table.index)
        if self.verdicts:
            row_mask &= table["verdict"].isin(self.verdicts)
        if self.score_range != FULL_SCORE_RANGE:
            row_mask &= table["score"].map(round_score).between(*self.score_range)
        matching_ids = self.get_matching_photo_ids(results)
        if matching_ids is not None:
            row_mask &= table.index.isin(
                spatial_units.unit_by_photo[spatial_units.unit_by_photo.index.isin(matching_ids)]
                if spatial_units
                else matching_ids
            )
        return row_mask


@dataclass(frozen=True)
class MapColouring:
    scale: palette.ColourScale
    classes: pd.Series
    """Each row's index into the scale's colours."""
    title: str
    note: str


def compute_colouring(table: pd.DataFrame, colour_by: str, model: SafetyModel | None = None) -> MapColouring:
    """Return the colour class of each row. `colour_by` is "rank", "score", a condition or a variable.

    Pass the unfiltered `table`, so that colours do not depend on the filter. Out-of-distribution photos have no rank.
    """
    heading, note = tr("Rank within this study"), ""
    if colour_by == "rank":
        reliable_scores = table["score"].mask(table["unfamiliar"]) if "unfamiliar" in table else table["score"]
        scale, values = palette.build_rank_scale(), palette.compute_percentile_ranks(reliable_scores)
    elif colour_by == "score":
        scale, values = palette.build_score_scale(), table["score"]
        heading, note = tr("Score"), tr("0.5 is a middling street among those that the model learned from.")
    else:
        values, heading = table[colour_by], get_term_title(colour_by, model)
        scale = (
            palette.build_quantile_scale(values, VARIABLES[colour_by].format_spec)
            if colour_by in VARIABLES
            else palette.build_probability_scale()
        )
    return MapColouring(scale, pd.Series(scale.classify_values(values), table.index), heading, note)


def select_representative_photo(
    results: StudyResults, photo_ids: pd.Index, preferred_ids: pd.Index | None = None
) -> int:
    """Return the lowest-scoring photo in `photo_ids`, restricted to `preferred_ids` if the two overlap."""
    candidate_ids = photo_ids if preferred_ids is None else photo_ids[photo_ids.isin(preferred_ids)]
    return int(results.photos.loc[candidate_ids if len(candidate_ids) else photo_ids, "score"].idxmin())
