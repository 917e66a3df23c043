"""Static PNG maps for print: labelled roads, coloured geometries, numbered pins, a scale bar and a north arrow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import shapely
from shapely import affinity

from streetsafe.arrays import FloatArray, GeometryArray
from streetsafe.i18n import tr
from streetsafe.plotting.canvas import Canvas, compute_text_width, has_glyphs
from streetsafe.plotting.map_viewport import MapViewport
from streetsafe.plotting.palette import FOREGROUND

BACKGROUND_COLOUR, ROAD_COLOUR, LABEL_COLOUR, WHITE = "#f3f4f2", "#c3c9d0", "#39444f", "#ffffff"
LABEL_SIZE_MM = 2.7
LABEL_OFFSET_MM = 2.7
PIN_RADIUS_MM = 2.4
AREA_PER_LABEL = 500
"""Square millimetres. A higher label density would hide the streets."""
MAX_LABEL_LENGTH = 40
"""Characters."""


@dataclass(frozen=True)
class StaticMapLayer:
    """Points, lines or polygons in WGS 84. The last is drawn on top."""

    shapes: GeometryArray
    colours: Sequence[str] | str
    """One for each shape, or one for all."""
    width: float = 1.2
    """Of a line or a point, in millimetres."""
    blocks_labels: bool = False
    """Whether pins and labels must not overlap these shapes. Intended for a few shapes only."""


@dataclass(frozen=True)
class MapPin:
    """A number or letter beside a location, with a leader line."""

    lon: float
    lat: float
    text: str


class _CollisionIndex:
    """The occupied areas of the canvas, for label collision detection."""

    def __init__(self, viewport: MapViewport) -> None:
        self._canvas_bounds = shapely.box(1, 1, viewport.width - 1, viewport.height - 1)
        self._occupied_shapes: list[shapely.Geometry] = []

    def is_free(self, shape: shapely.Geometry) -> bool:
        return self._canvas_bounds.contains(shape) and not any(shapely.intersects(shape, self._occupied_shapes))

    def reserve_area(self, shape: shapely.Geometry) -> None:
        self._occupied_shapes.append(shape)


def _project_and_clip(viewport: MapViewport, shapes: GeometryArray) -> pd.Series:
    """Project `shapes` to canvas millimetres and clip them to `viewport`. The parts are indexed by source shape."""
    visible_indices = np.flatnonzero(viewport.intersects_shapes(shapes))
    projected_shapes = shapely.transform(shapes[visible_indices], viewport.project_to_canvas)
    clipped_shapes = shapely.clip_by_rect(projected_shapes, -2, -2, viewport.width + 2, viewport.height + 2)
    parts, shape_indices = shapely.get_parts(shapely.simplify(clipped_shapes, 0.03), return_index=True)
    return pd.Series(parts, visible_indices[shape_indices], object)[~shapely.is_empty(parts)]


def _draw_layer(canvas: Canvas, viewport: MapViewport, collision_index: _CollisionIndex, layer: StaticMapLayer) -> None:
    colours = np.broadcast_to(layer.colours, len(layer.shapes))
    parts = _project_and_clip(viewport, layer.shapes)
    for part, colour in zip(parts, colours[parts.index].tolist(), strict=True):
        canvas.draw_geometry(part, colour, layer.width)
        if layer.blocks_labels:
            collision_index.reserve_area(part.buffer(layer.width / 2))


def _round_scale_length(max_length: float) -> int:
    """Return the largest of 1, 2, 5, 10, 20, 50 and so on that is at most `max_length`, and at least 1."""
    lengths = [step * 10**power for power in range(8) for step in (1, 2, 5)]
    return max((length for length in lengths if length <= max_length), default=1)


def _draw_scale_bar(canvas: Canvas, viewport: MapViewport, collision_index: _CollisionIndex) -> None:
    metres = _round_scale_length(min(35, viewport.width / 3) * viewport.metres_per_mm)
    right = 4 + metres / viewport.metres_per_mm
    baseline_y = viewport.height - 3
    bar = np.array([[4, baseline_y - 1.2], [4, baseline_y], [right, baseline_y], [right, baseline_y - 1.2]])
    canvas.draw_line(bar, WHITE, 1)
    canvas.draw_line(bar, FOREGROUND, 0.3)
    label = tr("{km:,} km", km=metres // 1000) if metres >= 1000 else tr("{metres:,.0f} m", metres=metres)
    canvas.draw_text(np.array([(4 + right) / 2, baseline_y - 2.4]), label, 2.4, FOREGROUND, WHITE)
    collision_index.reserve_area(shapely.box(0, baseline_y - 4.5, right + 2, viewport.height))


def _draw_north_arrow(canvas: Canvas, viewport: MapViewport, collision_index: _CollisionIndex) -> None:
    tip = np.array([viewport.width - 5, 6])
    canvas.draw_polygon(tip + np.array([[0, 0], [1.5, 4.6], [0, 3.5], [-1.5, 4.6]]), FOREGROUND)
    canvas.draw_text(tip - [0, 2.3], tr("N"), 2.7, FOREGROUND, WHITE)
    collision_index.reserve_area(shapely.box(viewport.width - 8, 0, viewport.width, 11.5))


def _generate_pin_positions(anchor: FloatArray) -> Iterator[FloatArray]:
    """Yield candidate pin positions around `anchor`, nearest first."""
    for radius in (5, 8.5, 12, 16, 20):
        for angle in np.radians([-45, -135, 45, 135, -90, 0, 180, 90]):
            yield anchor + radius * np.array([np.cos(angle), np.sin(angle)])


def _draw_pins(canvas: Canvas, viewport: MapViewport, collision_index: _CollisionIndex, pins: Sequence[MapPin]) -> None:
    visible_pins = [pin for pin in pins if viewport.bounding_box.intersects(shapely.Point(pin.lon, pin.lat))]
    anchors = [viewport.project_to_canvas(np.array([pin.lon, pin.lat])) for pin in visible_pins]
    for anchor in anchors:
        collision_index.reserve_area(shapely.Point(anchor).buffer(1.5))
    centres = []
    for anchor in anchors:
        free_positions = (
            position
            for position in _generate_pin_positions(anchor)
            if collision_index.is_free(shapely.Point(position).buffer(PIN_RADIUS_MM + 0.3))
        )
        centre = next(free_positions, anchor)
        collision_index.reserve_area(shapely.Point(centre).buffer(PIN_RADIUS_MM))
        collision_index.reserve_area(shapely.LineString([anchor, centre]))
        canvas.draw_line(np.array([anchor, centre]), FOREGROUND, 0.25)
        canvas.draw_circle(anchor, 0.45, FOREGROUND)
        centres.append(centre)
    for pin, centre in zip(visible_pins, centres, strict=True):
        canvas.draw_circle(centre, PIN_RADIUS_MM + 0.3, WHITE)
        canvas.draw_circle(centre, PIN_RADIUS_MM, FOREGROUND)
        canvas.draw_text(centre - [0, 0.1], pin.text, 2.8, WHITE, None)


def _generate_label_positions(road: shapely.LineString, width: float) -> Iterator[tuple[FloatArray, float]]:
    """Yield candidate label centres and angles (degrees) beside `road`, from its midpoint outwards."""
    for fraction in (0.5, 0.35, 0.65, 0.2, 0.8, 0.1, 0.9):
        distances = np.clip(fraction * road.length + np.array([-width, 0, width]) / 2, 0, road.length)
        start, middle, end = shapely.get_coordinates(shapely.line_interpolate_point(road, distances))
        dx, dy = end - start
        angle = (np.degrees(np.arctan2(-dy, dx)) + 90) % 180 - 90
        normal = -np.array([np.sin(np.radians(angle)), np.cos(np.radians(angle))])
        for side in (1, -1):
            yield middle + side * LABEL_OFFSET_MM * normal, float(angle)


def _draw_road_label(canvas: Canvas, collision_index: _CollisionIndex, name: str, road: shapely.LineString) -> bool:
    """Draw `name` beside `road`, and return whether a collision-free position was found."""
    width = compute_text_width(name, LABEL_SIZE_MM)
    if road.length < width / 2:
        return False
    label_box = shapely.box(-width / 2 - 1, -LABEL_SIZE_MM / 2 - 0.3, width / 2 + 1, LABEL_SIZE_MM / 2 + 0.3)
    for centre, angle in _generate_label_positions(road, width):
        placed_box = affinity.translate(affinity.rotate(label_box, -angle), *centre)
        if collision_index.is_free(placed_box):
            collision_index.reserve_area(placed_box)
            canvas.draw_text(centre, name, LABEL_SIZE_MM, LABEL_COLOUR, WHITE, angle)
            return True
    return False


def _group_lines_by_name(viewport: MapViewport, roads: pd.DataFrame) -> Iterator[tuple[str, list[shapely.LineString]]]:
    """Yield each visible road name with its three longest projected lines, by descending total length."""
    parts = _project_and_clip(viewport, roads["shape"].to_numpy())
    names = roads["name"].to_numpy()[parts.index]
    lengths = pd.Series(shapely.length(parts.to_numpy())).groupby(names).sum()
    for name in lengths.sort_values(ascending=False).index:
        # Rounding snaps nearly coincident endpoints, so that the segments merge.
        rounded_lines = shapely.transform(
            shapely.multilinestrings(parts[names == name].to_numpy()), lambda xy: xy.round(1)
        )
        merged_lines = shapely.get_parts(shapely.line_merge(rounded_lines))
        yield " ".join(name.split()), sorted(merged_lines, key=shapely.length, reverse=True)[:3]


def _draw_road_labels(
    canvas: Canvas, viewport: MapViewport, collision_index: _CollisionIndex, road_tables: Sequence[pd.DataFrame]
) -> None:
    """Label each road at most once, up to the density limit. Earlier `road_tables` have priority."""
    max_label_count = int(viewport.width * viewport.height / AREA_PER_LABEL)
    labelled_names: set[str] = set()
    for roads in road_tables:
        for name, lines in islice(_group_lines_by_name(viewport, roads), 2 * max_label_count):
            is_eligible = (
                len(labelled_names) < max_label_count
                and name not in labelled_names
                and 0 < len(name) <= MAX_LABEL_LENGTH
                and has_glyphs(name)
            )
            if is_eligible and any(_draw_road_label(canvas, collision_index, name, line) for line in lines):
                labelled_names.add(name)


def render_static_map(
    viewport: MapViewport,
    roads: pd.DataFrame,
    layers: Sequence[StaticMapLayer],
    pins: Sequence[MapPin] = (),
    priority_roads: pd.DataFrame | None = None,
) -> bytes:
    """Return the map as PNG bytes. `roads` has the columns `name` and `shape`, and is drawn below `layers`.

    `priority_roads` has the same columns, for the road segments to label first.
    """
    canvas = Canvas(viewport.width, viewport.height, BACKGROUND_COLOUR)
    collision_index = _CollisionIndex(viewport)
    road_width = float(np.clip(7 / viewport.metres_per_mm, 0.2, 0.9))
    for layer in (StaticMapLayer(roads["shape"].to_numpy(), ROAD_COLOUR, road_width), *layers):
        _draw_layer(canvas, viewport, collision_index, layer)
    _draw_scale_bar(canvas, viewport, collision_index)
    _draw_north_arrow(canvas, viewport, collision_index)
    _draw_pins(canvas, viewport, collision_index, pins)
    _draw_road_labels(canvas, viewport, collision_index, [roads] if priority_roads is None else [priority_roads, roads])
    return canvas.encode_png()
