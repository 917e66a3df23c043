"""Image transforms for network input: cropping, photometric augmentation and normalisation."""

import io

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from torch import Tensor

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)
ImageSize = tuple[int, int]
"""Height and width in pixels."""
RelativeBox = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the image size."""
FULL_IMAGE_BOX: RelativeBox = (0, 0, 1, 1)


def crop_to_tensor(image: Image.Image, size: ImageSize, box: RelativeBox = FULL_IMAGE_BOX) -> Tensor:
    """Crop `image` to `box` and resize it to `size`: (3, h, w) in [0, 1] for RGB, or (h, w) class ids for labels."""
    left, top, right, bottom = box
    pixel_box = (left * image.width, top * image.height, right * image.width, bottom * image.height)
    if image.mode == "RGB":
        photo = image.resize(size[::-1], Image.Resampling.BILINEAR, pixel_box)
        return torch.from_numpy(np.array(photo)).permute(2, 0, 1) / 255
    return torch.from_numpy(np.array(image.resize(size[::-1], Image.Resampling.NEAREST, pixel_box))).long()


def crop_features(features: Tensor, size: ImageSize, box: RelativeBox) -> Tensor:
    """Crop the feature map `features`, (channels, h, w), to `box`, and resample it to `size`."""
    left, top, right, bottom = box
    theta = torch.tensor([[[right - left, 0, left + right - 1], [0, bottom - top, top + bottom - 1]]])
    grid = F.affine_grid(theta.float(), [1, 1, *size], align_corners=False)
    return F.grid_sample(features[None], grid, padding_mode="border", align_corners=False)[0]


def sample_crop_box(aspect: float, size: ImageSize, zoom: float, rng: np.random.Generator) -> RelativeBox:
    """Return a slightly stretched crop, at most `zoom` times smaller than the largest that fits."""
    aspect_factor = np.exp(rng.uniform(-0.3, 0.35)) * size[1] / size[0] / aspect
    scale = zoom ** -(rng.random() ** 1.5)
    width = scale * min(aspect_factor, 1)
    height = scale / max(aspect_factor, 1)
    left = rng.uniform(0, 1 - width)
    top = rng.uniform(0, 1 - height)
    return left, top, min(1, left + width), min(1, top + height)


def degrade_image(photo: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Return `photo` downscaled and recompressed at random, as map services and messaging apps do."""
    side = round(max(photo.size) * rng.uniform(0.5, 1))
    buffer = io.BytesIO()
    ImageOps.contain(photo, (side, side)).save(buffer, "JPEG", quality=int(rng.integers(40, 96)))
    return Image.open(buffer)


def add_shadows(photo: Tensor) -> Tensor:
    """Simulate a low sun on `photo`, (3, h, w): add irregular blue-tinted shadows and brighten the other pixels."""
    coarse, fine = (
        F.interpolate(torch.randn(1, 1, *n), photo.shape[1:], mode="bilinear")[0] for n in ((4, 5), (28, 20))
    )
    shadow = torch.sigmoid(12 * (coarse + 0.25 * fine))
    shadow_gain = photo.new_tensor([0.9, 1, 1.15]).view(3, 1, 1) * torch.empty(()).uniform_(0.25, 0.7)
    return (photo * torch.empty(()).uniform_(1, 1.6).lerp(shadow_gain, shadow)).clamp(max=1)


def jitter_colours(photos: Tensor) -> Tensor:
    """Randomise the saturation, colour cast, exposure, haze and sharpness of `photos`, (n, 3, h, w)."""

    def sample_uniform(low: float, high: float, channels: int = 1) -> Tensor:
        return photos.new_empty(len(photos), channels, 1, 1).uniform_(low, high)

    photos = photos.mean(1, keepdim=True).lerp(photos, sample_uniform(0.6, 1.4) * (sample_uniform(0, 1) > 0.02))
    photos = photos.clamp(min=0) ** sample_uniform(-0.4, 0.3).exp() * (
        sample_uniform(0.93, 1.07, 3) * sample_uniform(0.75, 1.25)
    )
    # Higher contrast would clip deep shadows to black.
    photos = ((photos - 0.45) * sample_uniform(0.75, 1.03) + 0.45).clamp(0, 1)
    blurred = F.interpolate(F.avg_pool2d(photos, 2), scale_factor=2, mode="bilinear")
    return photos.lerp(blurred, sample_uniform(-0.7, 0.7))


def normalise_images(photos: Tensor) -> Tensor:
    mean, std = (photos.new_tensor(values).view(1, 3, 1, 1) for values in (MEAN, STD))
    return ((photos - mean) / std).contiguous(memory_format=torch.channels_last)
