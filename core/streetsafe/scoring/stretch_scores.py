"""Aggregation of photo scores by stretch (100 to 200 m of street), with display names, ranks and tiers."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from streetsafe.i18n import gettext_noop, tr
from streetsafe.scoring import tiers
from streetsafe.scoring.spatial_unit_scores import SpatialUnitScores

RELATIVE_SCORE_NOTE = gettext_noop(
    '"Feels unsafe" means a score under 0.45, where 0.5 is a middling street among those that the model learned from. '
    "For the models that come with Streetsafe, these are streets of 56 cities around the world. Another camera can "
    "shift all the scores, so rely on the rank within this study."
)
SPOT_LENGTH_METRES = 10
"""Photos in the same bin of this length along a stretch are grouped into one spot."""
SIGHT_DISTANCE_METRES = 25
"""Maximum length of street that a spot represents in each direction."""


@dataclass(frozen=True)
class StretchScores(SpatialUnitScores):
    """Scores by stretch. `table` is indexed by permanent stretch id and includes stretches with no photos.

    In addition to the columns of `SpatialUnitScores.table` it has `number`, `near`, `own_name`, `length_m`, `on_road`,
    `rank` (1 is the least safe), `worst_tenth` (a probability), `tier` (a key of `TIERS`) and the columns of
    `planning.street_types.classify_stretches`. `unit_by_photo` is sorted by offset along each stretch.

    `skewed_views` marks a score that rests mostly on tilted or sideways photos.
    """

    photo_offsets_metres: pd.Series
    """Distance from the start of the photo's stretch, indexed by photo id."""
    photo_coverage_metres: pd.Series
    """Length of street that each photo represents, indexed by photo id."""
    condition_metres: pd.DataFrame
    """Length over which each condition is detected, for each stretch that has photos."""
    successor_ids: dict[int, int]
    """Maps the id of a retired stretch to the id of the stretch that replaced it."""
    can_rank: bool

    @cached_property
    def _has_duplicate_name(self) -> pd.Series:
        return self.table["name"].duplicated(keep=False)

    def format_titles(self, ids: pd.Index | None = None) -> pd.Series:
        """Return the display names of the stretches in `ids`, or of all stretches if `ids` is None."""
        table = self.table if ids is None else self.table.loc[ids]
        unnamed_template, near_template = tr("Unnamed street {number}"), tr("Street {number}, near {street}")

        def format_row_title(stretch: int, name: object, number: float, street: object, is_duplicate: bool) -> str:
            if isinstance(name, str):
                return f"{name} ({number:.0f})" if is_duplicate else name
            return (
                near_template.format(number=stretch, street=street)
                if isinstance(street, str)
                else unnamed_template.format(number=stretch)
            )

        columns = (table.index, table["name"], table["number"], table["near"], self._has_duplicate_name[table.index])
        generated_titles = pd.Series(
            list(map(format_row_title, *(column.tolist() for column in columns), strict=True)), table.index, "str"
        )
        return table["own_name"].where(table["own_name"].notna(), generated_titles).rename(None)

    def format_title(self, unit_id: int) -> str:
        """Return the display name of the stretch `unit_id`."""
        return self.format_titles(pd.Index([unit_id])).iloc[0]

    def filter_by_name(self, name: str) -> pd.DataFrame:
        """Return the rows of `table` whose street name or user-defined name equals `name`."""
        return self.table[(self.table["name"] == name) | (self.table["own_name"] == name)]

    def find_main_streets(self, areas: SpatialUnitScores, ids: pd.Index) -> dict[int, str]:
        """Return the named street with the most photos for each area in `ids` that has one."""
        area_by_photo = areas.unit_by_photo[areas.unit_by_photo.isin(ids)]
        pairs = pd.DataFrame(
            {"area": area_by_photo, "name": self.unit_by_photo.reindex(area_by_photo.index).map(self.table["name"])}
        )
        return dict(pairs.value_counts(ascending=True).index.tolist())

    def format_rank_note(self) -> str:
        """Return a translated message about the reliability of the ranking."""
        return tiers.format_rank_note(self.table)
