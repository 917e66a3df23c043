"""Preview image of a route beside numbered video frames. Its text is numeric, so it needs no font file."""

import numpy as np
import pandas as pd
import shapely
from PIL import Image, ImageDraw, ImageFont, ImageOps

from streetsafe.arrays import FloatArray, GeometryArray
from streetsafe.plotting import palette
from streetsafe.plotting.map_viewport import fit_viewport

MAP_SIDE_PIXELS = 720
MARGIN_PIXELS = 40
CELL_SIZE_PIXELS = (480, 360)
MARKER_RADIUS_PIXELS = 14
MAP_SIDE_MM = 160
"""The viewport is fitted as for a square print map of this size."""
MIN_SPAN_METRES = 200


def _draw_numbered_marker(image_draw: ImageDraw.ImageDraw, x: float, y: float, number: int) -> None:
    image_draw.circle((x, y), MARKER_RADIUS_PIXELS, palette.FOREGROUND, "white", 2)
    image_draw.text((x, y), str(number), "white", ImageFont.load_default(18), "mm")


def render_route_preview(route: GeometryArray, roads: GeometryArray, frames: pd.DataFrame) -> Image.Image:
    """Return the `route` over the `roads`, with north at the top, and up to four `frames` to its right.

    Each frame has an `image`, a `caption`, and the `lat` and `lon` at which its number is drawn.
    """
    viewport = fit_viewport(route, MAP_SIDE_MM, (MAP_SIDE_MM, MAP_SIDE_MM), MIN_SPAN_METRES)

    def project_to_pixels(coordinates: FloatArray) -> FloatArray:
        return viewport.project_to_canvas(coordinates) * MAP_SIDE_PIXELS / MAP_SIDE_MM

    preview_image = Image.new("RGB", (MAP_SIDE_PIXELS + 2 * CELL_SIZE_PIXELS[0], MAP_SIDE_PIXELS), "white")
    image_draw = ImageDraw.Draw(preview_image)
    for shapes, colour, width in ((roads, palette.NO_DATA, 2), (route, palette.HIGHLIGHT, 5)):
        clipped_shapes = shapely.clip_by_rect(
            shapely.transform(shapes, project_to_pixels), 0, 0, MAP_SIDE_PIXELS, MAP_SIDE_PIXELS
        )
        for line in shapely.get_parts(clipped_shapes):
            image_draw.line(shapely.get_coordinates(line).ravel().tolist(), colour, width, "curve")
    for index, frame in enumerate(frames.itertuples()):
        x, y = project_to_pixels(np.array([frame.lon, frame.lat])).tolist()
        _draw_numbered_marker(image_draw, x, y, index + 1)
        left = MAP_SIDE_PIXELS + index % 2 * CELL_SIZE_PIXELS[0] + MARKER_RADIUS_PIXELS
        top = index // 2 * CELL_SIZE_PIXELS[1] + MARGIN_PIXELS
        preview_image.paste(
            ImageOps.contain(
                frame.image,
                (
                    CELL_SIZE_PIXELS[0] - 2 * MARKER_RADIUS_PIXELS,
                    CELL_SIZE_PIXELS[1] - MARGIN_PIXELS - MARKER_RADIUS_PIXELS,
                ),
            ),
            (left, top),
        )
        _draw_numbered_marker(image_draw, left + MARKER_RADIUS_PIXELS, top - MARGIN_PIXELS / 2, index + 1)
        image_draw.text(
            (left + 3 * MARKER_RADIUS_PIXELS, top - MARGIN_PIXELS / 2),
            frame.caption,
            palette.FOREGROUND,
            ImageFont.load_default(18),
            "lm",
        )
    return preview_image
