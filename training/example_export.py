"""Export of a study as the plain files from which a bundled example study is loaded."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from pydantic_core import to_json
from safetensors.numpy import save

from streetsafe.photo_features import FEATURE_NAMES
from streetsafe.storage import feature_store, judgements, photos
from streetsafe.storage.database import Study
from streetsafe.storage.examples import EXAMPLE_PHOTO_COLUMNS, get_inspections_file_name
from streetsafe.storage.inspections import read_inspections
from streetsafe.storage.study_settings import StudySettings
from streetsafe.vision.detailed_network import compute_network_id


def export_example(study: Study, output_directory: Path, mask_photo_ids: Iterable[int] = ()) -> None:
    """Write `study` as an example to `output_directory`, with the segmentation masks of `mask_photo_ids`."""
    output_directory.mkdir(parents=True, exist_ok=True)
    settings = study.settings
    exported_settings = StudySettings(name=settings.name, example=settings.example, raters=settings.raters)
    content = TypeAdapter(StudySettings).dump_json(exported_settings, indent=2, exclude_defaults=True)
    (output_directory / "study.json").write_bytes(content + b"\n")
    if settings.evaluation:
        (output_directory / "evaluation.json").write_bytes(to_json(settings.evaluation) + b"\n")
    photo_features = feature_store.read_features(study)
    table = (
        photos.read_photo_table(study).query("status != 'named'")[EXAMPLE_PHOTO_COLUMNS[1:]].drop(columns="from_plan")
    )
    table["status"] = table["status"].replace("put_back", "accepted")
    if (output_directory / "photos").is_dir():
        quality_records = {
            photo_id: feature_store.serialise_quality_record(quality_record)
            for photo_id, quality_record in feature_store.read_quality_records(study).items()
        }
        table["inspection"] = pd.Series(quality_records)
    table = table.join(photo_features.astype(dict.fromkeys(FEATURE_NAMES, float)).round(5))
    table = table.assign(safe=judgements.read_judgements(study).round(3)).round(7).dropna(axis=1, how="all")
    table.to_csv(output_directory / "photos.csv", index_label="id", lineterminator="\n")
    if photo_features.empty:
        return
    network_ids = (photo_features["segmenter"].iloc[0], compute_network_id())
    vectors = {
        name: np.ascontiguousarray(feature_store.read_embeddings(study, name).loc[photo_features.index])
        for name in network_ids
    }
    (output_directory / "embeddings.safetensors").write_bytes(save(vectors))
    for stale_path in output_directory.glob("inspection-*.safetensors"):
        stale_path.unlink()
    inspections = read_inspections(study)
    if len(inspections.index):
        arrays = {name: getattr(inspections, name) for name in ("logits", "peaks", "embeddings")}
        content = save({"ids": inspections.index.to_numpy(), **arrays})
        (output_directory / get_inspections_file_name()).write_bytes(content)
    with zipfile.ZipFile(output_directory / "sketches.zip", "w") as archive:
        for photo_id in mask_photo_ids:
            mask = feature_store.read_mask(study, photo_id)
            if mask is not None:
                archive.writestr(zipfile.ZipInfo(f"{photo_id}.png"), feature_store.encode_mask_png(mask))
