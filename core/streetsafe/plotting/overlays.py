"""Rendering of segmentation masks and heat maps as image overlays."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from streetsafe.arrays import FloatArray
from streetsafe.i18n import gettext_noop, tr
from streetsafe.imagery.panoramas import VIEW_HEADINGS
from streetsafe.photo_features import SEGMENTATION_CLASSES, SegmentationMask, compute_class_shares
from streetsafe.plotting import palette

MASK_IMAGE_WIDTH = 480
CLASS_TITLES = {
    "road": gettext_noop("Road"),
    "sidewalk": gettext_noop("Sidewalk"),
    "building": gettext_noop("Buildings"),
    "wall": gettext_noop("Wall"),
    "fence": gettext_noop("Fence"),
    "pole": gettext_noop("Pole"),
    "traffic_light": gettext_noop("Traffic lights"),
    "traffic_sign": gettext_noop("Sign"),
    "vegetation": gettext_noop("Trees"),
    "terrain": gettext_noop("Grass and soil"),
    "sky": gettext_noop("Sky"),
    "person": gettext_noop("People"),
    "rider": gettext_noop("Rider"),
    "car": gettext_noop("Cars"),
    "truck": gettext_noop("Truck"),
    "bus": gettext_noop("Bus"),
    "train": gettext_noop("Tram"),
    "motorcycle": gettext_noop("Motorcycle"),
    "bicycle": gettext_noop("Bicycle"),
    "other": gettext_noop("Other"),
}
_CLASS_RGB = np.array([ImageColor.getrgb(palette.CLASS_COLOURS[name]) for name in SEGMENTATION_CLASSES], np.uint8)


def _resize_array(values: FloatArray, size: tuple[int, int]) -> FloatArray:
    """Return an array of shape (height, width), resized smoothly to `size`, which is (width, height)."""
    return np.asarray(Image.fromarray(values.astype(np.float32)).resize(size, Image.Resampling.BICUBIC))


def render_mask_overlay(mask: SegmentationMask, image: Image.Image | None = None) -> Image.Image:
    """Return `mask` as an RGB image in the class colours, blended with `image` if that is given.

    The result has the size of `image`, or else is `MASK_IMAGE_WIDTH` pixels wide.
    """
    height, width = mask.shape
    size = (2 * width, 2 * height)
    # Upsampling each class separately and taking the argmax gives smooth boundaries.
    class_indices = np.unique(mask)
    smoothed_mask = class_indices[
        np.argmax([_resize_array((mask == class_index).astype(float), size) for class_index in class_indices], axis=0)
    ]
    output_size = image.size if image else (MASK_IMAGE_WIDTH, MASK_IMAGE_WIDTH * height // width)
    colour_image = Image.fromarray(_CLASS_RGB[smoothed_mask]).resize(output_size, Image.Resampling.BILINEAR)
    return Image.blend(image, colour_image, 0.55) if image else colour_image


def build_mask_legend(mask: SegmentationMask) -> list[tuple[str, str]]:
    """Return a colour and a label, such as "Sky 20%", for each class that covers at least 0.5%, largest first."""
    fractions = compute_class_shares(mask)
    visible_classes = [
        (SEGMENTATION_CLASSES[class_index], fractions[class_index])
        for class_index in np.argsort(-fractions)
        if fractions[class_index] >= 0.005
    ]
    return [
        (palette.CLASS_COLOURS[name], f"{tr(CLASS_TITLES[name])} {fraction:.0%}") for name, fraction in visible_classes
    ]


def _tint_image(image: Image.Image, colours: FloatArray, opacity: FloatArray) -> Image.Image:
    """Composite `colours`, (height, width, 3), over `image` in greyscale. `opacity`, (height, width), is 0 to 1."""
    alpha_mask = Image.fromarray((190 * opacity.clip(0, 1)).astype(np.uint8))
    return Image.composite(Image.fromarray(colours.astype(np.uint8)), image.convert("L").convert("RGB"), alpha_mask)


def tile_panorama_views(image: Image.Image, view_count: int) -> Image.Image:
    """Rearrange a strip of four panorama views into a 2x2 grid, which doubles their displayed size."""
    return Image.fromarray(np.vstack(np.hsplit(np.asarray(image), 2))) if view_count == len(VIEW_HEADINGS) else image


def draw_location_ring(image: Image.Image, x: float, y: float) -> Image.Image:
    """Return a copy of `image` with a ring around the point at fractions `x` of its width and `y` of its height."""
    marked_image = image.copy()
    radius = min(image.size) / 7
    # Near an edge the ring moves inward by at most its radius, so that it stays whole and still encloses the point.
    centre = np.clip([x * image.width, y * image.height], radius, np.subtract(image.size, radius)).tolist()
    line_width = max(2, round(radius / 14))
    draw = ImageDraw.Draw(marked_image)
    draw.circle(centre, radius + line_width, outline="white", width=3 * line_width)
    draw.circle(centre, radius, outline=palette.UNSAFE, width=line_width)
    return marked_image


def render_signed_heat_map(log_odds: FloatArray, image: Image.Image) -> Image.Image:
    """Return `image` tinted blue where the patch `log_odds`, (rows, columns), are positive, and red elsewhere."""
    values = _resize_array(log_odds, image.size) / max(1.0, float(np.quantile(np.abs(log_odds), 0.95)))
    colours = np.where(values[..., None] > 0, ImageColor.getrgb(palette.SAFE), ImageColor.getrgb(palette.UNSAFE))
    return _tint_image(image, colours, np.abs(values))


def render_condition_heat_map(log_odds: FloatArray, image: Image.Image) -> Image.Image:
    """Return `image` tinted where a condition's patch `log_odds`, (rows, columns), are highest."""
    values = _resize_array(log_odds, image.size)
    low, high = np.quantile(values, [0.65, 0.97])
    colours = np.full((*values.shape, 3), ImageColor.getrgb(palette.HIGHLIGHT))
    return _tint_image(image, colours, (values - low) / (high - low + 1e-9))
