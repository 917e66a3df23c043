"""Detection and correction rates of the production quality checks on held-out photos."""

import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from streetsafe.errors import PhotoError
from streetsafe.inference.network_config import NetworkConfig, select_model_networks
from streetsafe.inference.pipeline import fetch_networks, load_pipeline
from streetsafe.parallel import map_parallel
from streetsafe.photo_features import PhotoFeatures, QualityRecord
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.scoring.score_table import build_feature_set
from streetsafe.settings import DETAILED_MODEL, QUICK_MODEL
from streetsafe.storage import models
from training.checks import augmentations, corpus

ORDINARY_PHOTO_COUNTS = {
    "plain/pulse": 200, "plain/wuhan": 100, "plain/hangzhou": 100, "seg/idd/images": 100, "seg/kitti/images": 20,
    "seg/camvid/images": 60, "london/day": 30,
}  # fmt: skip
AUGMENTED_PHOTO_COUNT = 90
"""The number of ordinary street photos to which each synthetic defect is applied."""
CheckOutcome = PhotoFeatures | RejectionReason


def _encode_jpeg(photo: Image.Image) -> bytes:
    buffer = io.BytesIO()
    photo.save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def run_quality_checks(
    photos_to_check: Iterable[Path | Image.Image], choice: NetworkConfig | None = None
) -> list[CheckOutcome]:
    """Return each photo's features, or its rejection reason."""
    networks = load_pipeline(choice)
    results = map_parallel(
        lambda p: networks.extract_features(p if isinstance(p, Path) else _encode_jpeg(p)).features, photos_to_check
    )
    return [result.rejection_reason if isinstance(result, PhotoError) else result for result in results]


def _count_outcomes(
    check_outcomes: Sequence[CheckOutcome], is_expected_correction: Callable[[QualityRecord], bool] = lambda _: False
) -> dict[str, int]:
    """Count corrected, rejected and other photos. `is_expected_correction` tests a scored photo's quality record."""
    rejected_count = sum(isinstance(outcome, RejectionReason) for outcome in check_outcomes)
    corrected_count = sum(
        is_expected_correction(outcome.quality_record)
        for outcome in check_outcomes
        if isinstance(outcome, PhotoFeatures)
    )
    return {
        "Photos": len(check_outcomes),
        "Corrected": corrected_count,
        "Set aside": rejected_count,
        "Neither": len(check_outcomes) - rejected_count - corrected_count,
    }


def _has_correction(quality_record: QualityRecord) -> bool:
    return quality_record not in (QualityRecord(), QualityRecord(tilted=True))


def _pad_image(photo: Image.Image) -> Image.Image:
    return photo.crop((0, 0, round(1.08 * photo.width), round(1.23 * photo.height)))


def _format_score_shift(
    model_name: str, original_images: Sequence[Image.Image], augmented_images: Sequence[Image.Image]
) -> str:
    """Format the mean score change under the bundled `model_name`, over photos that are scored in both sets."""
    model = models.load_bundled_model(model_name)
    choice = select_model_networks(model, None)
    fetch_networks(choice)

    def predict_scores(images: Sequence[Image.Image]) -> pd.Series:
        features_by_index = {
            n: outcome
            for n, outcome in enumerate(run_quality_checks(images, choice))
            if isinstance(outcome, PhotoFeatures)
        }
        return model.predict(build_feature_set(list(features_by_index.values()), model, list(features_by_index)))[
            "score"
        ]

    return f"{(predict_scores(augmented_images) - predict_scores(original_images)).mean():+.3f}"


def _evaluate_real_defects(photo_directory: Path) -> dict[str, dict[str, int]]:
    def list_held_out(name: str, count: int = 1000) -> list[Path]:
        return corpus.list_split_photos(photo_directory / name, held_out=True)[:count]

    nights = list_held_out("london/night") + corpus.list_mapillary_photos(
        photo_directory, "kind == 'night'", held_out=True
    )
    dashboards = corpus.list_mapillary_photos(photo_directory, "vehicle >= 0.12", held_out=True)
    panoramas = [Image.open(path).convert("RGB") for path in sorted(photo_directory.glob("plain/panoramas-*/*"))]
    strips = [p.crop((0, p.height // 4, p.width, 3 * p.height // 4)) for p in panoramas]
    return {
        "**Alleys and lanes, photographed on foot**": _count_outcomes(
            run_quality_checks(corpus.list_lane_photos(photo_directory, held_out=True)), _has_correction
        ),
        "Streets at night, from a vehicle": _count_outcomes(run_quality_checks(nights)),
        "Other night scenes": _count_outcomes(
            run_quality_checks(sorted((photo_directory / "plain/city-nights").iterdir()))
        ),
        "Rooms and halls": _count_outcomes(run_quality_checks(list_held_out("plain/indoors", 100))),
        "Objects and animals": _count_outcomes(run_quality_checks(list_held_out("plain/objects", 100))),
        "Real dashboards and bonnets": _count_outcomes(
            run_quality_checks(dashboards), lambda record: record.vehicle > 0
        ),
        "Panoramas with no tag": _count_outcomes(run_quality_checks(panoramas), lambda record: record.panorama),
        "The same, padded on two sides": _count_outcomes(
            run_quality_checks(map(_pad_image, panoramas)), lambda record: record.panorama
        ),
        "The same, as strips": _count_outcomes(run_quality_checks(strips), lambda record: record.panorama),
    }


def _evaluate_synthetic_defects(
    streets: Sequence[Image.Image], original_outcomes: Sequence[CheckOutcome]
) -> dict[str, dict[str, int]]:
    rng = np.random.default_rng(0)
    rows = {
        "Streets darkened to a fifth": _count_outcomes(
            run_quality_checks(p.point(lambda level: level // 5) for p in streets)
        )
    }
    for index, name in enumerate(("Turned to the left", "Upside down", "Turned to the right")):
        angle = 90 * (index + 1)
        rotated_outcomes = run_quality_checks(photo.rotate(angle, expand=True) for photo in streets[index::3])
        rows[name] = _count_outcomes(
            rotated_outcomes,
            lambda result, expected_angle=360 - angle: result.turn == expected_angle,  # type: ignore[misc]
        )
    segmented = (
        (p, result.mask)
        for p, result in zip(streets, original_outcomes, strict=True)
        if isinstance(result, PhotoFeatures)
    )
    crops = filter(None, (augmentations.crop_non_street_region(photo, mask, rng) for photo, mask in segmented))
    rows["Crops of treetops, sky or asphalt"] = _count_outcomes(run_quality_checks(crops))
    rows["Streets padded on two sides"] = _count_outcomes(
        run_quality_checks(map(_pad_image, streets[::3])), lambda result: result.padding
    )
    return rows


def compute_detection_rates(photo_directory: Path) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the outcome counts by photo category, and the other metrics as text, keyed by doc placeholder."""
    paths = [
        p
        for name, count in ORDINARY_PHOTO_COUNTS.items()
        for p in corpus.list_split_photos(photo_directory / name, held_out=True)[:count]
    ]
    paths += sorted((photo_directory / "plain/chicago").iterdir())
    ordinary_outcomes = run_quality_checks(paths)
    sample_indices = np.random.default_rng(0).choice(len(paths), AUGMENTED_PHOTO_COUNT, replace=False)
    streets = [Image.open(paths[index]).convert("RGB") for index in sample_indices]
    original_outcomes = [ordinary_outcomes[index] for index in sample_indices]
    rows = {"**Ordinary streets**": _count_outcomes(ordinary_outcomes, _has_correction)} | _evaluate_real_defects(
        photo_directory
    )
    rows |= _evaluate_synthetic_defects(streets, original_outcomes)

    rng = np.random.default_rng(1)
    dashboard_crops = corpus.load_dashboard_crops(photo_directory, held_out=True)
    vehicles = [
        dashboard_crops[index % len(dashboard_crops)] if index % 2 else None for index in range(AUGMENTED_PHOTO_COUNT)
    ]
    occluded_images = [
        augmentations.overlay_vehicle(p, 0.2, vehicle, rng) for p, vehicle in zip(streets, vehicles, strict=True)
    ]
    rows["A dashboard or bonnet pasted on the lowest fifth"] = _count_outcomes(
        run_quality_checks(occluded_images), lambda result: result.vehicle > 0
    )

    def format_tilted_count(result: Sequence[CheckOutcome]) -> str:
        return f"{sum(isinstance(o, PhotoFeatures) and o.quality_record.tilted for o in result)} of the {len(result)}"

    ride_outcomes = run_quality_checks(corpus.list_split_photos(photo_directory / "plain/ride", held_out=True)[:60])
    rows["**Frames from a camera that points upward**"] = _count_outcomes(ride_outcomes, _has_correction)
    return pd.DataFrame(rows).T, {
        **{
            f"{name} vehicle shift": _format_score_shift(name, streets, occluded_images)
            for name in (DETAILED_MODEL, QUICK_MODEL)
        },
        "tilted ride": format_tilted_count(ride_outcomes),
        "tilted ordinary": format_tilted_count(ordinary_outcomes),
    }
