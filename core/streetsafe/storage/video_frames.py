"""Identification of the photos that are video frames, from the `origin` of their provenance records."""

import pandas as pd

from streetsafe.storage.database import Study

_ORIGIN_PREFIX = "clip:"


def format_frame_origin(clip_fingerprint: str, plan_fingerprint: str, frame_number: int) -> str:
    """Return the `origin` string of a frame, from the fingerprints of its clip and sampling plan."""
    return f"{_ORIGIN_PREFIX}{clip_fingerprint}:{plan_fingerprint}:{frame_number}"


def read_frame_table(study: Study) -> pd.DataFrame:
    """Return the `photo` id, `digest`, `import` and `origin` of each frame, with its `clip` and `plan`."""
    frame_table = study.query_frame(
        """SELECT photo, digest, import, origin FROM claims JOIN photos ON photos.id = photo
        WHERE role = 'file' AND origin GLOB ?""",
        _ORIGIN_PREFIX + "*",
    )
    origin_fields = [frame_origin.split(":") for frame_origin in frame_table["origin"]]
    return frame_table.assign(
        clip=[fields[1] for fields in origin_fields], plan=[fields[2] for fields in origin_fields]
    )
