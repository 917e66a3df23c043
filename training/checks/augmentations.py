"""Image augmentations that synthesise defective and unusual photos from ordinary ones."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from streetsafe.arrays import FloatArray
from streetsafe.photo_features import SEGMENTATION_CLASSES, SegmentationMask

NON_STREET_CLASS_SETS = (("vegetation", "sky"), ("sky",), ("road", "sidewalk"), ("vegetation", "terrain"))
"""An image that contains only the classes of one set is not a street view."""


def _convert_array_to_image(pixels: FloatArray) -> Image.Image:
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))


def _compute_class_alpha(segmentation_mask: SegmentationMask, class_name: str, size: tuple[int, int]) -> FloatArray:
    binary_image = Image.fromarray((segmentation_mask == SEGMENTATION_CLASSES.index(class_name)).astype(np.uint8) * 255)
    return np.asarray(binary_image.resize(size, Image.Resampling.BILINEAR), np.float32)[..., None] / 255


def randomise_framing(photo: Image.Image, rng: Generator) -> Image.Image:
    """Return `photo` with a random portrait or landscape crop, saturation and horizontal flip."""
    aspect = rng.choice([0.56, 0.75, 1, 1.33, 1.33, 1.5, 1.78, 2])
    width = min(photo.width, photo.height * aspect)
    left = rng.uniform(0, photo.width - width)
    top = rng.uniform(0.4, 0.9) * max(0, photo.height - width / aspect)
    photo = photo.crop((left, top, left + width, top + width / aspect))
    photo = ImageEnhance.Color(photo).enhance(rng.choice([0, 0.7, 1, 1.3], p=[0.04, 0.26, 0.5, 0.2]))
    return photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else photo


def crop_lower_region(photo: Image.Image, rng: Generator) -> Image.Image:
    """Return a random lower crop of `photo`, which simulates a downward-pitched camera with little sky."""
    margin = rng.uniform(0, 0.15) * photo.width
    return photo.crop((margin, rng.uniform(0.2, 0.4) * photo.height, photo.width - margin, photo.height))


def jitter_photo(photo: Image.Image, rng: Generator) -> Image.Image:
    """Return `photo` with a random horizontal crop, flip, gamma and colour gain. The full height is kept."""
    left, right = rng.uniform(0, 0.15, 2) * photo.width
    pixels = np.asarray(photo.crop((left, 0, photo.width - right, photo.height)))[:, :: rng.choice([-1, 1])] / 255
    return _convert_array_to_image(255 * pixels ** rng.uniform(0.7, 1.2) * rng.normal(1, 0.05, 3))


def _render_lamps(size: tuple[int, int], count: int, rng: Generator) -> FloatArray:
    lamps = Image.new("RGB", size)
    colours = [(255, 250, 235), (255, 200, 120), (255, 40, 30), (220, 240, 255), (60, 255, 190)]
    for _ in range(count):
        centre = rng.normal(0.5, 0.25) * size[0], rng.uniform(0.05, 0.6) * size[1]
        colour = colours[rng.choice(len(colours), p=[0.4, 0.25, 0.15, 0.15, 0.05])]
        ImageDraw.Draw(lamps).circle(centre, size[1] * rng.uniform(0.003, 0.016), colour)
    core, glow = (np.asarray(lamps.filter(ImageFilter.GaussianBlur(r)), np.float32) for r in (1, size[1] / 35))
    return 1.5 * core + rng.uniform(1, 4) * glow


def simulate_dusk(photo: Image.Image, mask: SegmentationMask, rng: Generator) -> Image.Image:
    """Return `photo` dimmed and tinted under a brighter sky, with lamps added at random."""
    sky = _compute_class_alpha(mask, "sky", photo.size)
    tint = np.array([(0.85, 0.95, 1.1), (1.1, 0.92, 0.8), (1, 1, 1)], np.float32)[rng.integers(3)]
    gain = sky * rng.uniform(0.65, 0.95) + (1 - sky) * rng.uniform(0.35, 0.7)
    return _convert_array_to_image(
        np.asarray(photo) * gain * tint + _render_lamps(photo.size, int(rng.choice([0, 0, 3, 8])), rng)
    )


def simulate_night(photo: Image.Image, mask: SegmentationMask, rng: Generator) -> Image.Image:
    """Return `photo` with a dark sky, uneven illumination from below, and lamps."""
    sky = _compute_class_alpha(mask, "sky", photo.size)
    tint = np.array([(1.15, 0.9, 0.55), (1.05, 0.97, 0.85), (0.95, 1, 1.05)], np.float32)[rng.integers(3)]
    illumination_noise = np.asarray(
        Image.fromarray(rng.uniform(0.4, 1.2, (4, 5)).astype(np.float32)).resize(photo.size)
    )
    vertical_gain = np.interp(np.linspace(0, 1, photo.height), [0, 0.55, 1], [rng.uniform(0.15, 0.5), 1, 0.7])
    gain = (illumination_noise * vertical_gain[:, None] * rng.uniform(0.35, 0.9))[..., None]
    street = 255 * (np.asarray(photo, np.float32) / 255) ** rng.uniform(0.8, 1.4) * gain * tint
    composite = street * (1 - sky) + sky * rng.uniform(3, 45) * tint
    return _convert_array_to_image(composite + _render_lamps(photo.size, int(rng.integers(3, 30)), rng))


def _render_synthetic_vehicle(size: tuple[int, int], rng: Generator) -> Image.Image:
    """Return an RGBA dashboard or bonnet, flat or shaded, with a straight, arched or angular top edge."""
    width, height = size
    x, y = np.linspace(-1, 1, width)[None], np.linspace(0, 1, height)[:, None]
    edges = [0 * x, x**2, np.clip(np.abs(x) * 3 - 2, 0, 1), 1 - np.sqrt(1.001 - x**2)]
    bump = 1 - np.exp(-(((x - rng.uniform(-0.6, 0.6)) / 0.35) ** 4))
    edge = [*edges, 0.4 * bump, 0.2 * (x + 1)][rng.integers(6)] * rng.uniform(0.15, 1.1)
    colours = [rng.uniform(12, 70) + rng.normal(0, 4, 3), rng.uniform(70, 245) + rng.normal(0, 5, 3)]
    colour = [*colours, rng.uniform(10, 210, 3)][rng.choice(3, p=[0.5, 0.25, 0.25])]
    shading = rng.choice([0, 1, 1]) * (rng.normal(0, 30) * (y - edge) + rng.normal(0, 15) * x**2)
    noise = rng.normal(0, rng.choice([0, 2, 6]), (height, width))
    body = _convert_array_to_image(colour + (shading + noise)[..., None])
    for _ in range(rng.choice([0, 0, 2, 5])):
        left, top = rng.random(2) * size
        box = left, top, left + rng.uniform(0.05, 0.4) * width, top + rng.uniform(0.02, 0.5) * height
        ImageDraw.Draw(body).rounded_rectangle(box, int(rng.integers(12)), (int(rng.integers(110)),) * 3)
    body.putalpha(_convert_array_to_image(255.0 * (y >= edge)).filter(ImageFilter.GaussianBlur(int(rng.integers(3)))))
    return body


def jitter_vehicle(vehicle: Image.Image, rng: Generator) -> Image.Image:
    """Return the dashboard crop `vehicle` with a random brightness, colour gain and horizontal flip."""
    return _convert_array_to_image(
        np.asarray(vehicle)[:, :: rng.choice([-1, 1])] * rng.uniform(0.5, 1.3) * rng.normal(1, 0.07, 3)
    )


def overlay_vehicle(
    photo: Image.Image, height_fraction: float, dashboard_image: Image.Image | None, rng: Generator
) -> Image.Image:
    """Return `photo` with `dashboard_image`, or a synthetic one if None, over the bottom `height_fraction`."""
    size = photo.width, round(height_fraction * photo.height)
    vehicle = (
        _render_synthetic_vehicle(size, rng)
        if dashboard_image is None
        else dashboard_image.resize(size).convert("RGBA")
    )
    photo = photo.copy()
    photo.paste(vehicle, (0, photo.height - size[1]), vehicle)
    return photo


def estimate_horizon(mask: SegmentationMask) -> float | None:
    """Return the far end of the road in `mask` as a fraction of the height, or None if road covers 10% or less."""
    rows = np.nonzero(mask == SEGMENTATION_CLASSES.index("road"))[0]
    return float(np.quantile(rows, 0.02)) / len(mask) if len(rows) > 0.1 * mask.size else None


def simulate_upward_tilt(
    photo: Image.Image, current_horizon: float, target_horizon: float, rng: Generator
) -> Image.Image:
    """Crop `photo` to move its horizon to `target_horizon`, with the keystone distortion of an upward tilt."""
    height = min(1, current_horizon / target_horizon) * photo.height
    width = min(photo.width, height * rng.choice([0.75, 1.17, 1.33, 1.78]))
    left = rng.uniform(0, photo.width - width)
    keystone_offset = rng.uniform(0, 0.1) * width
    corners = left, 0, left + keystone_offset, height, left + width - keystone_offset, height, left + width, 0
    return photo.transform((round(width), round(height)), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)


def crop_non_street_region(photo: Image.Image, mask: SegmentationMask, rng: Generator) -> Image.Image | None:
    """Return a crop of `photo` that contains only treetops, sky, asphalt or plants, or None if there is none."""
    for set_index in rng.choice(len(NON_STREET_CLASS_SETS), 3, replace=False, p=[0.5, 0.1, 0.3, 0.1]):
        is_in_class_set = np.isin(mask, [SEGMENTATION_CLASSES.index(name) for name in NON_STREET_CLASS_SETS[set_index]])
        for height in np.linspace(0.5, 0.22, 25):
            width = min(1, height * rng.uniform(1, 3) * photo.height / photo.width)
            left = rng.uniform(0, 1 - width)
            top = 1 - height if "road" in NON_STREET_CLASS_SETS[set_index] else 0
            box = np.array([left, top, left + width, top + height])
            columns, rows = (box.reshape(2, 2) * mask.shape[::-1]).astype(int).T
            if is_in_class_set[slice(*rows), slice(*columns)].mean() > 0.94:
                region = photo.crop(tuple(box * np.tile(photo.size, 2)))
                return region.resize((400, 300), Image.Resampling.BICUBIC)
    return None


def generate_document_or_noise(rng: Generator) -> Image.Image:
    """Return a page of text, a chart, or coloured noise."""
    kind = rng.integers(4)
    size = int(rng.integers(400, 900)), int(rng.integers(400, 900))
    if kind == 0:
        cell_count = int(2 ** rng.uniform(1.5, 9))
        return Image.fromarray(rng.integers(0, 256, (cell_count, cell_count, 3), np.uint8)).resize(size)
    page = Image.new("RGB", size, tuple((rng.integers(130, 240) + rng.integers(-15, 15, 3)).tolist()))
    draw = ImageDraw.Draw(page)
    text = "\n".join("".join(rng.choice(list("etaoin shrdl "), 70)) for _ in range(40))
    draw.multiline_text((30, 30), text[: rng.integers(200, 3000)], "black", font_size=int(rng.integers(10, 36)))
    for corners in np.sort(rng.random((6 * (kind == 1), 2, 2)), axis=1) * size:
        draw.rectangle(corners.ravel().tolist(), tuple(rng.integers(0, 256, 3).tolist()))
    return page.rotate(rng.normal(0, 3), Image.Resampling.BILINEAR, fillcolor="grey")
