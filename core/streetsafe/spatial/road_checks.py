"""Checks on imported roads: their number, and vertices that lie far from the rest of their line."""

import numpy as np
import pandas as pd
import shapely

from streetsafe.errors import AnswerRequiredError, Answers, InputError, UserQuestion
from streetsafe.i18n import Message
from streetsafe.spatial.distance_limits import MAX_DISTANCE_METRES
from streetsafe.spatial.projections import project_to_earth_centred

MAX_ROAD_COUNT = 500_000


def check_roads(roads: pd.Series, source: str, answers: Answers) -> None:
    """Raise `InputError` if the file `source` has over `MAX_ROAD_COUNT` `roads`, which are LineStrings in WGS 84.

    Raise `AnswerRequiredError` if two consecutive vertices are over `MAX_DISTANCE_METRES` apart.
    """
    if len(roads) > MAX_ROAD_COUNT:
        raise InputError(
            Message(
                "{name} has more than {limit:,} lines. Clip the data to your study area and try again.",
                name=source,
                limit=MAX_ROAD_COUNT,
            )
        )
    vertices, road_indices = shapely.get_coordinates(roads.to_numpy(), return_index=True)
    steps = np.diff(project_to_earth_centred(vertices[:, 0], vertices[:, 1]), axis=0)
    metres = np.linalg.norm(steps, axis=1) * (np.diff(road_indices) == 0)
    if "far" in answers or metres.max(initial=0) <= MAX_DISTANCE_METRES:
        return
    index = metres.argmax()
    start, end = vertices[index : index + 2, ::-1].tolist()
    start_text, end_text = (f"{lat:.4f}, {lon:.4f}" for lat, lon in (start, end))
    text = Message(
        "Feature {number} of {name} jumps {km:,.0f} km, from {start} to {end} (latitude, longitude). One of these "
        "points is probably wrong. Correct it in your GIS software.",
        number=roads.index[road_indices[index]],
        name=source,
        km=metres[index] / 1000,
        start=start_text,
        end=end_text,
    )
    raise AnswerRequiredError(UserQuestion("far", text, {"yes": Message("Use these positions anyway")}, [start, end]))
