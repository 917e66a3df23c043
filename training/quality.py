"""Accuracy and robustness metrics of the bundled segmenter and safety model on real photos."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageOps

from streetsafe.inference.network_config import select_model_networks
from streetsafe.inference.pipeline import load_pipeline
from streetsafe.learning.model import SafetyModel
from streetsafe.photo_features import FEATURE_NAMES, SEGMENTATION_CLASSES, SegmentationMask, compute_class_shares
from streetsafe.scoring.score_table import build_feature_set
from streetsafe.vision.variables import PAPER_VARIABLES, derive_variables
from streetsafe.vision.view_features import extract_features
from training.parity import SHARE_VARIABLES
from training.segmenter import accuracy, corpus
from training.segmenter.classes import IGNORE_LABEL
from training.segmenter.views import ImageSize


def _encode_jpeg(image: Image.Image, quality: int = 92) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _change_aspect_ratio(image: Image.Image) -> Image.Image:
    """Return a square photo as a large 4:3 one, and any other as a small square, as Place Pulse's are."""
    return image.resize((2000, 1500) if image.width == image.height else (224, 224), Image.Resampling.LANCZOS)


CAMERA_PERTURBATIONS: dict[str, Callable[[Image.Image], bytes]] = {
    "mirrored": lambda image: _encode_jpeg(ImageOps.mirror(image)),
    "recompressed": lambda image: _encode_jpeg(image, quality=50),
    "halved": lambda image: _encode_jpeg(image.reduce(2)),
    "enlarged": lambda image: _encode_jpeg(ImageOps.scale(image, 3)),
    "cropped": lambda image: _encode_jpeg(image.crop(tuple(np.multiply((0.03, 0.03, 0.97, 0.97), image.size * 2)))),
}


def compute_camera_sensitivity(
    paths: Sequence[Path], model: SafetyModel, *, include_aspect_change: bool = False
) -> pd.Series:
    """Return the mean absolute score change of the photos `paths` under each of `CAMERA_PERTURBATIONS`."""
    loaded_networks = load_pipeline(select_model_networks(model, None))
    images = [Image.open(path).convert("RGB") for path in paths]

    def predict_scores(sources: Sequence[Path | bytes]) -> pd.Series:
        return model.predict(
            build_feature_set([loaded_networks.extract_features(s, force_accept=True).features for s in sources], model)
        )["score"]

    perturbations = CAMERA_PERTURBATIONS | (
        {"reshaped": lambda image: _encode_jpeg(_change_aspect_ratio(image))} if include_aspect_change else {}
    )
    original_scores = predict_scores(paths)
    return pd.Series(
        {
            name: (predict_scores(list(map(perturb, images))) - original_scores).abs().mean()
            for name, perturb in perturbations.items()
        }
    )


def _load_kitti_samples(directory: Path) -> list[tuple[Path, SegmentationMask]]:
    paths = sorted((directory / "images").iterdir())
    return [
        (
            path,
            np.asarray(Image.open(directory / "labels" / f"{path.stem}.png")).clip(
                max=SEGMENTATION_CLASSES.index("other")
            ),
        )
        for path in paths
    ]


def _compute_error_metrics(expected: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "true": expected.mean(),
            "measured": predicted.mean(),
            "error": (expected - predicted).abs().mean(),
            "correlation": expected.corrwith(predicted),
        }
    )


def evaluate_kitti_variables(directory: Path) -> pd.DataFrame:
    """Return each variable's `true` and `measured` mean, mean absolute `error`, and `correlation` over the photos."""
    rows = [
        (extract_features(Image.open(path), true_mask), load_pipeline().extract_features(path).features.feature_vector)
        for path, true_mask in _load_kitti_samples(directory)
    ]
    expected, predicted = (
        derive_variables(pd.DataFrame(values, columns=FEATURE_NAMES), PAPER_VARIABLES)
        for values in zip(*rows, strict=True)
    )
    return _compute_error_metrics(expected, predicted).drop("entropy")


def _predict_mask(item: corpus.CorpusItem, size: ImageSize) -> SegmentationMask:
    photo = Image.open(item.get_path("jpg"))
    mask, _ = load_pipeline().segmenter.segment_view(photo.resize((round(photo.height * item.aspect), photo.height)))
    return np.array(Image.fromarray(mask).resize(size[::-1], Image.Resampling.NEAREST))


def compute_class_iou(items: Sequence[corpus.CorpusItem]) -> pd.DataFrame:
    """Return IoU by class and source for the production segmenter on the labelled `items`."""
    return accuracy.compute_iou(list(items), lambda item, size: torch.from_numpy(_predict_mask(item, size)).long())


def _compute_share_variables(masks: Sequence[SegmentationMask]) -> pd.DataFrame:
    return derive_variables(
        pd.DataFrame(map(compute_class_shares, masks), columns=SEGMENTATION_CLASSES), SHARE_VARIABLES
    )


def compute_share_errors(true_masks: Sequence[SegmentationMask], masks: Sequence[SegmentationMask]) -> pd.DataFrame:
    """Compare the class shares of `masks` with those of `true_masks`, over all pixels and over labelled pixels."""
    whole_image_errors = _compute_error_metrics(
        _compute_share_variables(true_masks), _compute_share_variables(masks)
    ).drop(columns="measured")
    labelled_pixels = [true_mask != IGNORE_LABEL for true_mask in true_masks]
    true_shares, predicted_shares = (
        _compute_share_variables(
            [mask[is_labelled] for mask, is_labelled in zip(mask_set, labelled_pixels, strict=True)]
        )
        for mask_set in (true_masks, masks)
    )
    return whole_image_errors.assign(
        **{"error on labelled pixels": _compute_error_metrics(true_shares, predicted_shares)["error"]}
    )


def evaluate_source_shares(items: Sequence[corpus.CorpusItem]) -> pd.DataFrame:
    """Return `compute_share_errors` for the production segmenter on the labelled `items`."""
    true_masks = [np.asarray(Image.open(item.get_path("truth.png"))) for item in items]
    return compute_share_errors(
        true_masks, [_predict_mask(item, true_mask.shape) for item, true_mask in zip(items, true_masks, strict=True)]
    )
