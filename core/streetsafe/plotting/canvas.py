"""A Pillow raster canvas for print figures. Coordinates are millimetres from the top left corner."""

import io
from functools import cache
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from streetsafe.arrays import FloatArray

FONT_PATH = Path(__file__).with_name("fonts") / "names.otf"
PIXELS_PER_MM = 18
SUPERSAMPLING_FACTOR = 2
"""Pillow does not antialias lines, so the image is supersampled. The output has 230 dpi."""


@cache
def _load_font(font_size: float) -> ImageFont.FreeTypeFont:
    # On Windows, FreeType cannot open a path that has Chinese characters in it.
    return ImageFont.truetype(
        io.BytesIO(FONT_PATH.read_bytes()), _convert_to_pixels(font_size), layout_engine=ImageFont.Layout.BASIC
    )


def _convert_to_pixels(millimetres: float) -> int:
    return max(1, round(millimetres * PIXELS_PER_MM))


def has_glyphs(text: str) -> bool:
    """Return whether the font has a glyph for every character of `text`."""
    return all(_load_font(2).getmask(character).getbbox() for character in set(text) - {" "})


def compute_text_width(text: str, font_size: float) -> float:
    """Return the width of `text` at `font_size`, both in millimetres."""
    return _load_font(font_size).getlength(text) / PIXELS_PER_MM


class Canvas:
    def __init__(self, width: float, height: float, colour: str) -> None:
        self._image = Image.new("RGB", (_convert_to_pixels(width), _convert_to_pixels(height)), colour)
        self._image_draw = ImageDraw.Draw(self._image)

    def draw_line(self, points: FloatArray, colour: str, width: float) -> None:
        """Draw a line with round ends through an array of x and y, (points, 2)."""
        self._image_draw.line((points * PIXELS_PER_MM).ravel().tolist(), colour, _convert_to_pixels(width), "curve")
        for end in (points[0], points[-1]):
            self.draw_circle(end, width / 2, colour)

    def draw_circle(self, centre: FloatArray, radius: float, colour: str) -> None:
        self._image_draw.circle((centre * PIXELS_PER_MM).tolist(), max(0, radius * PIXELS_PER_MM - 0.5), colour)

    def draw_polygon(self, vertices: FloatArray, colour: str) -> None:
        self._image_draw.polygon((vertices * PIXELS_PER_MM).ravel().tolist(), colour)

    def draw_geometry(self, shape: shapely.Geometry, colour: str, width: float) -> None:
        """Draw a point as a disc, or a line, or a filled polygon. `width` is that of the disc or the line."""
        if isinstance(shape, shapely.Point):
            self.draw_circle(shapely.get_coordinates(shape)[0], width / 2, colour)
        elif isinstance(shape, shapely.Polygon):
            self.draw_polygon(shapely.get_coordinates(shape.exterior), colour)
        else:
            self.draw_line(shapely.get_coordinates(shape), colour, width)

    def draw_text(
        self, centre: FloatArray, text: str, font_size: float, colour: str, halo_colour: str | None, angle: float = 0
    ) -> None:
        """Draw `text` at `centre`, rotated anticlockwise by `angle` degrees, outlined in `halo_colour`."""
        label = Image.new(
            "RGBA",
            (_convert_to_pixels(compute_text_width(text, font_size) + 2), _convert_to_pixels(2 * font_size)),
            "#ffffff00",
        )
        ImageDraw.Draw(label).text(
            (label.width / 2, label.height / 2),
            text,
            colour,
            _load_font(font_size),
            anchor="mm",
            stroke_width=_convert_to_pixels(0.35) if halo_colour else 1,
            stroke_fill=halo_colour or colour,
        )
        label = label.rotate(angle, Image.Resampling.BILINEAR, expand=True)
        left, top = (centre * PIXELS_PER_MM - np.array(label.size) / 2).round().astype(int).tolist()
        self._image.paste(label, (left, top), label)

    def encode_png(self) -> bytes:
        """Return the drawing as a PNG file."""
        buffer = io.BytesIO()
        self._image.reduce(SUPERSAMPLING_FACTOR).save(buffer, "PNG")
        return buffer.getvalue()
