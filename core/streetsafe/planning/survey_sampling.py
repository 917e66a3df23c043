"""Selection of the photos that a survey shows."""

import pandas as pd

from streetsafe.spatial.sampling import sample_farthest_points


def sample_survey_photos(usable_rows: pd.DataFrame, voted_ids: list[int], max_photo_count: int) -> pd.DataFrame:
    """Return the `usable_rows` in `voted_ids`, plus a spatially even sample of the rest up to `max_photo_count`."""
    has_votes = usable_rows.index.isin(voted_ids)
    located = usable_rows[~has_votes & usable_rows["lat"].notna()]
    unlocated = usable_rows[~has_votes & usable_rows["lat"].isna()]
    remaining_count = max(0, min(max_photo_count, len(usable_rows)) - int(has_votes.sum()))
    located_count = round(remaining_count * len(located) / max(1, (~has_votes).sum()))
    selected_rows = located.iloc[
        sample_farthest_points(located["lon"].to_numpy(), located["lat"].to_numpy(), located_count)
    ]
    return pd.concat(
        [usable_rows[has_votes], selected_rows, unlocated.sample(remaining_count - located_count, random_state=0)]
    ).sort_index()
