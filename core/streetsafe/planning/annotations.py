"""Projection of the planner's street annotations, which have their own geometry, onto the current stretches."""

import pandas as pd

from streetsafe.spatial import lines
from streetsafe.spatial.line_sampling import SAMPLE_SPACING_METRES, sample_shapes
from streetsafe.spatial.stretch_geometry import SAME_STREET_METRES

MIN_ANNOTATED_SHARE = 0.5


def project_annotations(annotations: pd.DataFrame, stretch_table: pd.DataFrame) -> pd.Series:
    """Return, by stretch id, the value that covers at least `MIN_ANNOTATED_SHARE` of the stretch.

    `annotations` has `value` and `shape`, oldest first. Where they overlap, the latest applies. An empty value clears.
    """
    if annotations.empty or stretch_table.empty:
        return pd.Series(index=stretch_table.index[:0], dtype="str")
    stretch_lines = lines.project_to_mercator(stretch_table["shape"].to_numpy())
    samples = sample_shapes(lines.project_to_mercator(annotations["shape"].to_numpy()), SAMPLE_SPACING_METRES / 2)
    nearest_indices = lines.find_nearest(samples["point"].to_numpy(), stretch_lines, SAME_STREET_METRES)
    samples, nearest_indices = samples[nearest_indices >= 0], nearest_indices[nearest_indices >= 0]
    offsets = lines.compute_offsets_metres(stretch_lines[nearest_indices], samples["point"].to_numpy())
    bins = pd.DataFrame(
        {
            "stretch": stretch_table.index[nearest_indices],
            "bin": offsets // SAMPLE_SPACING_METRES,
            "value": annotations["value"].to_numpy()[samples["source"]],
        }
    ).drop_duplicates(["stretch", "bin"], keep="last")
    counts = bins[["stretch", "value"]].value_counts().reset_index().drop_duplicates("stretch").set_index("stretch")
    shares = counts["count"] * SAMPLE_SPACING_METRES / stretch_table.loc[counts.index, "length_m"]
    return counts.loc[(shares >= MIN_ANNOTATED_SHARE) & (counts["value"] != ""), "value"].astype("str")
