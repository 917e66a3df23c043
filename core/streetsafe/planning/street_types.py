"""The street type of each stretch, from the planner's corrections, the roads layer and the photos."""

import numpy as np
import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.planning.annotations import project_annotations
from streetsafe.planning.problem_states import find_code
from streetsafe.scoring.diagnosis import Diagnosis
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial import lines
from streetsafe.spatial.line_sampling import sample_shapes
from streetsafe.spatial.road_attributes import classify_roads, parse_flags

STREET_TYPES = {
    "expressway": gettext_noop("Expressway"),
    "arterial": gettext_noop("Main road"),
    "local": gettext_noop("Local street"),
    "lane": gettext_noop("Lane"),
}
DEFAULT_STREET_TYPE = "local"
ROAD_SAMPLE_SPACING_METRES = 40
_FLAG_ATTRIBUTES = ["bridge", "tunnel", "foot", "lit", "sidewalk"]
_EXPRESSWAY_NAME_PATTERN = (
    "(?:环线|高速|高速公路|快速路|高架|高架桥|立交|立交桥|大桥|隧道|expressway|motorway|freeway)$"
)
_PEDESTRIAN_CONDITIONS = ["crossing", "pedestrians", "shops"]
"""A street on which the model sees one of these is not an expressway, whatever else it resembles."""


def parse_street_type(text: str) -> str:
    """Return the street type whose name or title is `text`, or raise `InputError`."""
    street_type = find_code(text, STREET_TYPES)
    if street_type is None:
        raise InputError(
            Message('"{text}" is not a street type. Use one of these: {types}.', text=text[:80], types=[*STREET_TYPES])
        )
    return street_type


def _find_modes(values: pd.Series, groups: pd.Series) -> pd.Series:
    """Return the most frequent of `values` in each of `groups`. A tie goes to the alphabetically first."""
    counts = pd.DataFrame({"group": groups, "value": values}).value_counts().reset_index()
    counts = counts.sort_values(["count", "value"], ascending=[False, True])
    return counts.drop_duplicates("group").set_index("group")["value"]


def _match_road_attributes(stretch_table: pd.DataFrame, roads: pd.DataFrame) -> pd.DataFrame:
    """Return the normalised `road_class` and `_FLAG_ATTRIBUTES` of the road under each stretch, "" where unknown."""
    attributes = roads[_FLAG_ATTRIBUTES].apply(parse_flags).assign(road_class=classify_roads(roads["road_class"]))
    attributes = attributes.fillna("")
    known_attributes = attributes.loc[:, (attributes != "").any()]
    matches = pd.DataFrame("", stretch_table.index, attributes.columns, "str")
    if known_attributes.empty:
        return matches
    shapes = stretch_table.loc[stretch_table["on_road"], "shape"]
    samples = sample_shapes(lines.project_to_mercator(shapes.to_numpy()), ROAD_SAMPLE_SPACING_METRES)
    road_lines = lines.project_to_mercator(roads["shape"].to_numpy())
    road_indices = lines.find_nearest(samples["point"].to_numpy(), road_lines, 1)
    sampled = known_attributes.iloc[road_indices[road_indices >= 0]].reset_index(drop=True)
    stretch_ids = pd.Series(shapes.index[samples["source"][road_indices >= 0]])
    for name in sampled:
        matches[name] = _find_modes(sampled[name], stretch_ids).reindex(matches.index, fill_value="")
    return matches


def _classify_photos(diagnosis: Diagnosis) -> pd.Series:
    """Return each photo's street type. A model without a street type classifier falls back on its conditions."""
    type_by_condition = {"expressway": "expressway", "wide_road": "arterial", "alley": "lane"}
    detected = diagnosis.detected.reindex(columns=[*type_by_condition], fill_value=False)
    fallback = np.select([detected[name] for name in type_by_condition], [*type_by_condition.values()], "local")
    can_classify = "wide_road" in diagnosis.detected
    return diagnosis.street_type.fillna(pd.Series(fallback, detected.index)) if can_classify else diagnosis.street_type


def _classify_stretches_by_photos(stretches: StretchScores, diagnosis: Diagnosis) -> pd.DataFrame:
    """Return `street_type` ("" if unknown) and `has_pedestrians` of each stretch, from its photos."""
    diagnosis = diagnosis.select_rows(stretches.unit_by_photo.index)
    pedestrian_signs = diagnosis.detected.filter(items=_PEDESTRIAN_CONDITIONS).any(axis=1)
    has_pedestrians = pedestrian_signs.groupby(stretches.unit_by_photo).any()
    has_pedestrians = has_pedestrians.reindex(stretches.table.index, fill_value=False)
    street_types = _find_modes(_classify_photos(diagnosis), stretches.unit_by_photo)
    street_types = street_types.reindex(stretches.table.index, fill_value="")
    street_types = street_types.mask((street_types == "expressway") & has_pedestrians, "arterial")
    return pd.DataFrame({"street_type": street_types, "has_pedestrians": has_pedestrians})


def _find_expressways_in_roads(roads: pd.DataFrame, names: pd.Series, has_pedestrians: pd.Series) -> pd.Series:
    """Return whether the road data shows that each stretch is an expressway.

    `trunk` is an administrative rank in China and includes ordinary streets, so it needs a second indication.
    """
    has_sidewalk = roads["sidewalk"] == "yes"
    # Where a footway is mapped as its own line, the carriageway is often tagged foot=no.
    forbids_walking = (roads["foot"] == "no") & ~has_sidewalk
    is_grade_separated = (roads["bridge"] == "yes") | (roads["tunnel"] == "yes")
    has_expressway_name = names.str.contains(_EXPRESSWAY_NAME_PATTERN, case=False, na=False)
    may_be_walked = has_sidewalk | (roads["foot"] == "yes") | has_pedestrians
    is_major_structure = (roads["road_class"] == "trunk") & is_grade_separated
    is_named_expressway = roads["road_class"].isin(["trunk", "arterial", ""]) & has_expressway_name
    is_probable_expressway = (is_major_structure | is_named_expressway) & ~may_be_walked
    return (roads["road_class"] == "motorway") | forbids_walking | is_probable_expressway


def classify_stretches(
    stretches: StretchScores, diagnosis: Diagnosis, roads: pd.DataFrame, corrections: pd.DataFrame
) -> pd.DataFrame:
    """Return `street_type`, `street_type_source`, `road_lit` and `road_sidewalk` of each stretch.

    `roads` is the roads layer, and `corrections` are the planner's annotations. The source is "planner", "roads",
    "model", or "" for `DEFAULT_STREET_TYPE`. The last two columns are "yes", "no" or "".
    """
    table = stretches.table
    attributes = _match_road_attributes(table, roads)
    photos = _classify_stretches_by_photos(stretches, diagnosis)
    road_class, photo_type = attributes["road_class"], photos["street_type"]
    road_type = road_class.replace({"trunk": "arterial", "path": "lane"})
    corrected_type = project_annotations(corrections, table).reindex(table.index, fill_value="")
    # An ordinary street resembles an expressway in places, such as beside a barrier, but not for most of its length.
    resembles_expressway = (photo_type == "expressway").astype(float).where(photo_type != "")
    street_shares = resembles_expressway.groupby(table["name"]).transform("mean").fillna(1)
    is_photographed_expressway = (photo_type == "expressway") & (street_shares >= 0.5)
    photos_refine_class = (
        ((road_type == "arterial") & is_photographed_expressway & (attributes["sidewalk"] != "yes"))
        | ((road_type == "local") & (photo_type == "lane"))
        # A path is often the mapped footway of a street that the layer lacks.
        | (road_class.isin(["path", ""]) & (photo_type != ""))
    )
    rules = [
        (corrected_type != "", corrected_type, "planner"),
        (_find_expressways_in_roads(attributes, table["name"], photos["has_pedestrians"]), "expressway", "roads"),
        (photos_refine_class, photo_type, "model"),
        (road_type != "", road_type, "roads"),
    ]
    applies, street_types, sources = zip(*rules, strict=True)
    columns = {
        "street_type": np.select(applies, street_types, DEFAULT_STREET_TYPE),
        "street_type_source": np.select(applies, sources, ""),
        "road_lit": attributes["lit"],
        "road_sidewalk": attributes["sidewalk"],
    }
    return pd.DataFrame(columns, table.index, dtype="str")
