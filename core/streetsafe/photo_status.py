"""The status of a row of a study's photo table."""

from enum import StrEnum

import pandas as pd


class PhotoStatus(StrEnum):
    """The state of a `photos` row. A point superseded by a later plan is stored as "replaced" and never listed."""

    PLANNED = "planned"
    """A sample point that has no photo yet."""
    NAMED = "named"
    """A name referenced by a table, whose photo has not been imported yet."""
    ACCEPTED = "accepted"
    REJECTED = "set_aside"
    """The photo failed a check and gets no score. The `problem` column holds the rejection reason."""
    REINSTATED = "put_back"
    """The user overrode the rejection, so the quality checks no longer apply to this photo."""


USABLE_STATUSES = (PhotoStatus.ACCEPTED, PhotoStatus.REINSTATED)


def select_usable_photos(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table` that have a file and are not rejected."""
    return table[table["file"].notna() & table["status"].isin(USABLE_STATUSES)]
