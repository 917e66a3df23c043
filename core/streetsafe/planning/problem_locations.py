"""The geometry of problems, and the current stretches on which stored problems lie."""

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import GeometryArray
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial import lines
from streetsafe.spatial.line_sampling import extract_sections, sample_shapes
from streetsafe.spatial.stretch_geometry import MAX_SNAP_DISTANCE_METRES, SAME_STREET_METRES

MIN_SAMPLE_COUNT = 3
"""A drawn line lies on each stretch that has this many of its samples. Fewer occur where it crosses a side street."""


def get_stretch_lines(stretches: StretchScores, stretch_ids: pd.Series) -> GeometryArray:
    """Return the Mercator line of each of `stretch_ids`, which may repeat."""
    codes, unique_ids = pd.factorize(stretch_ids)
    return lines.project_to_mercator(stretches.table.loc[unique_ids, "shape"].to_numpy())[codes]


def build_section_shapes(stretches: StretchScores, sections: pd.DataFrame) -> GeometryArray:
    """Return the WGS 84 line of each row of `sections`, which has `stretch`, and `start` and `end` in metres."""
    starts, ends = sections["start"].to_numpy(float), sections["end"].to_numpy(float)
    return lines.project_to_wgs84(extract_sections(get_stretch_lines(stretches, sections["stretch"]), starts, ends))


def compute_midpoints(shapes: pd.Series) -> pd.DataFrame:
    """Return `lat` and `lon` of the middle of each of `shapes`, which are points or lines in WGS 84."""
    points = shapes.to_numpy(object, copy=True)
    is_line = shapely.get_dimensions(points) == 1
    points[is_line] = lines.interpolate_points(points[is_line], 0.5)
    return pd.DataFrame({"lat": shapely.get_y(points), "lon": shapely.get_x(points)}, shapes.index)


def explode_photo_ids(photo_lists: pd.Series) -> pd.Series:
    """Return one element, named `photo`, per id in `photo_lists`, with the index label of its list."""
    return photo_lists.explode().dropna().astype(int).rename("photo")


def _count_samples_by_stretch(shapes: pd.Series, stretches: StretchScores) -> pd.DataFrame:
    """Return `problem`, `stretch` and `count` for the stretches nearest to `shapes`, at any distance."""
    samples = sample_shapes(lines.project_to_mercator(shapes.to_numpy()))
    tree = shapely.STRtree(lines.project_to_mercator(stretches.table["shape"].to_numpy()))
    sample_indices, stretch_indices = tree.query_nearest(samples["point"].to_numpy(), all_matches=False)
    pairs = pd.DataFrame(
        {"problem": shapes.index[samples["source"][sample_indices]], "stretch": stretches.table.index[stretch_indices]}
    )
    counts = pairs.value_counts().reset_index()
    return counts[(counts["count"] >= MIN_SAMPLE_COUNT) | ~counts["problem"].duplicated()]


def find_record_stretches(records: pd.DataFrame, stretches: StretchScores) -> pd.DataFrame:
    """Return `problem` and `stretch` for each stretch on which each of `records` lies, its main stretch first.

    A record lies where its photos do, and otherwise along its `shape`. A planner's line lies along its `shape`.
    """
    is_drawn = (records["source"] == "planner") & (shapely.get_dimensions(records["shape"].to_numpy()) == 1)
    photo_stretches = explode_photo_ids(records.loc[~is_drawn, "photos"]).map(stretches.unit_by_photo).dropna()
    counts = photo_stretches.rename("stretch").reset_index().value_counts().reset_index()
    shapes = records.loc[~records.index.isin(counts["problem"]), "shape"]
    if len(shapes) and len(stretches.table):
        counts = pd.concat([counts, _count_samples_by_stretch(shapes, stretches)], ignore_index=True)
    return counts[["problem", "stretch"]].astype({"problem": "str", "stretch": int})


def follow_moved_photos(records: pd.DataFrame, stretches: StretchScores) -> pd.Series:
    """Return the `shape` of `records`, rebuilt at a record's photos if they were moved away from it.

    Correcting the datum of an import moves its photos by hundreds of metres. `records` has `stretch`.
    """
    photo_ids = explode_photo_ids(records["photos"])
    photo_ids = photo_ids[photo_ids.map(stretches.unit_by_photo).to_numpy() == records["stretch"][photo_ids.index]]
    offsets = photo_ids.map(stretches.photo_offsets_metres).groupby(level=0).agg(["min", "max"])
    sections = records.loc[offsets.index].assign(start=offsets["min"] - 10, end=offsets["max"] + 10)
    stored_shapes = lines.project_to_mercator(sections["shape"].to_numpy())
    distances = shapely.distance(stored_shapes, get_stretch_lines(stretches, sections["stretch"]))
    moved = sections[distances > 2 * MAX_SNAP_DISTANCE_METRES * lines.compute_scale_factors(stored_shapes)]
    shapes = records["shape"].copy()
    shapes[moved.index] = build_section_shapes(stretches, moved)
    return shapes


def build_extent_polygons(records: pd.DataFrame) -> pd.Series:
    """Return the Mercator polygon of street that each of `records` covers.

    A line's polygon has flat ends, so that it does not include the next problem along the street.
    """
    shapes = lines.project_to_mercator(records["shape"].to_numpy())
    scale_factors = lines.compute_scale_factors(shapes)
    radii = np.maximum(records["metres"].to_numpy(float) / 2, SAME_STREET_METRES)
    discs = shapely.buffer(shapes, radii * scale_factors, quad_segs=4)
    bands = shapely.buffer(shapes, SAME_STREET_METRES * scale_factors, quad_segs=4, cap_style="flat")
    return pd.Series(np.where(shapely.get_dimensions(shapes) == 0, discs, bands), records.index, object)
