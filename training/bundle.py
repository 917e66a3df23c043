"""Rebuild the artefacts that depend on the bundled segmenter: safety models, example studies and doc metrics.

PHOTOS is the output directory of `training.sources`. TABLES contains place-pulse/, dujiangyan/, kitti/, chicago/ and
streetpsych/. WORK is the work directory of `training.segmenter`, whose student is bundled first. It also caches studies
between runs, so that inference runs once per photo.
"""

import argparse
import logging
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import shapely

from streetsafe import settings
from streetsafe.inference import pipeline
from streetsafe.inference.network_config import NetworkConfig
from streetsafe.learning.model import save_model
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.spatial.datums import convert_to_wgs84
from streetsafe.spatial.sampling import sample_farthest_points, sample_grid
from streetsafe.storage import examples, models, photos
from streetsafe.storage.database import Study, initialise_study, open_study_directory
from streetsafe.storage.study_settings import ExampleName
from streetsafe.survey.vote_tables import read_votes
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.folded_segformer import export_onnx
from streetsafe.vision.runtimes import get_graph_path
from streetsafe.vision.variables import PAPER_VARIABLES
from streetsafe.workflows.inference.analysis import run_inference, set_study_segmenter
from streetsafe.workflows.ingestion import photo_import, table_import
from streetsafe.workflows.results.inspection import inspect_study
from streetsafe.workflows.training.evaluations import evaluate_study
from streetsafe.workflows.training.runs import train_model
from training import doc_metrics, guanggu
from training.checks.fitting import train_detectors
from training.checks.street_sample import write_street_sample
from training.example_export import export_example
from training.sources.place_pulse import read_place_pulse_ids

DATA_DIRECTORY = settings.BUNDLE_DIRECTORY / "data"
MODELS_DIRECTORY = settings.BUNDLE_DIRECTORY / "models"
RECIPE = TrainingConfig(list(PAPER_VARIABLES))
"""The bundled models were trained on the Place Pulse photos, so training on those starts from the prior rewards."""
DETAILED_RECIPE = replace(RECIPE, backbone=settings.DETAILED_MODEL)
log = logging.getLogger(__name__)
STEPS = ("segmenter", "models", "evaluation", "guanggu", "wuhan", "dujiangyan", "model-docs", "segmenter-docs")


def bundle_segmenter(work_directory: Path, photo_directory: Path) -> None:
    """Bundle the trained student, its folded 8-bit ONNX graph, and the quality detectors that use its outputs."""
    from onnxruntime.quantization import quantize_dynamic  # Imported after streetsafe disables its telemetry.

    if (work_directory / "segmenter").is_dir():
        shutil.copytree(work_directory / "segmenter", settings.SEGMENTER_DIRECTORY, dirs_exist_ok=True)
    checkpoint = find_checkpoint(str(settings.SEGMENTER_DIRECTORY))
    for stale_path in checkpoint.directory.glob("*.onnx"):
        stale_path.unlink()
    float_graph_path = work_directory / "folded.onnx"
    export_onnx(checkpoint, float_graph_path)
    # 7-bit weights cannot overflow on a CPU without VNNI, so results are identical on every CPU.
    quantised_graph_path = get_graph_path(checkpoint.directory, checkpoint)
    quantize_dynamic(
        float_graph_path, quantised_graph_path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
    )
    train_detectors(photo_directory, work_directory)
    pipeline.clear_pipeline_cache()
    write_street_sample(photo_directory)


def _open_work_study(work_directory: Path, name: str, example: ExampleName) -> Study:
    directory = work_directory / name.lower().replace(" ", "-")
    study = open_study_directory(directory) if directory.exists() else initialise_study(directory, name)
    with study.edit_settings() as study_settings:
        study_settings.example = example
    models.activate_model(study, models.load_bundled_model("paper"))
    set_study_segmenter(study, None)
    return study


def build_place_pulse_study(work_directory: Path, photo_directory: Path, table_directory: Path) -> Study:
    study = _open_work_study(work_directory, "Place Pulse", "place-pulse")
    with study.edit_settings() as study_settings:
        study_settings.raters = examples.PLACE_PULSE_RATERS
    photo_import.import_photos(study, photo_directory / "plain" / "pulse")
    scores = pd.read_csv(table_directory / "place-pulse" / "scores.csv")
    scores.loc[
        scores["id"].isin(read_place_pulse_ids(table_directory / "place-pulse" / "scores.csv")), ["id", "score"]
    ].to_csv(work_directory / "scores.csv")
    table_import.import_labels(study, work_directory / "scores.csv")
    log.info("Place Pulse: %s", run_inference(study, NetworkConfig(backbone=settings.DETAILED_MODEL)))
    return study


def map_votes_to_photo_ids(study: Study, votes: pd.DataFrame) -> pd.DataFrame:
    """Return `votes` with photo ids in place of names.

    They are not stored in `study`, because its labels were fitted to these votes, among others.
    """
    ids_by_name = {
        name.removesuffix(".jpg"): photo_id for photo_id, name in photos.read_photo_table(study)["name"].items()
    }
    return votes.assign(left=votes["left"].map(ids_by_name), right=votes["right"].map(ids_by_name))


def train_safety_models(study: Study) -> None:
    recipes = {
        "paper": replace(RECIPE, kind="paper", from_bundled=False),
        "refined": RECIPE,
        "detailed": DETAILED_RECIPE,
    }
    for name, recipe in recipes.items():
        training_result = train_model(study, recipe, name)
        save_model(models.load_study_model(study, training_result.key), MODELS_DIRECTORY / name)
        log.info("%s\n%s", name, training_result.build_metric_table())
    models.load_bundled_model.cache_clear()


def build_wuhan_example(work_directory: Path, photo_directory: Path) -> None:
    study = _open_work_study(work_directory, "Wuhan", "wuhan")
    source_directory = photo_directory / "plain" / "wuhan"
    photo_import.import_photos(study, source_directory, source_directory / "photos.csv")
    # Restore rejected photos: all are street views, and the example has no files from which a user could do so.
    photos.reinstate_photos(study, photos.read_photo_table(study).index)
    log.info("Wuhan: %s", run_inference(study, NetworkConfig(backbone=settings.DETAILED_MODEL)))
    models.activate_model(study, models.load_bundled_model(settings.DETAILED_MODEL))
    inspect_study(study, all_photos=True)
    export_example(study, DATA_DIRECTORY / "wuhan", photos.read_photo_table(study).index)


def build_dujiangyan_example(work_directory: Path, table_directory: Path) -> None:
    """Distribute the paper's 522 points evenly within the city boundary, whose coordinates are GCJ-02."""
    boundary = shapely.from_geojson((table_directory / "dujiangyan" / "boundary-gcj02.geojson").read_bytes())
    grid = sample_grid(shapely.union_all(shapely.get_parts(boundary)).buffer(-0.003), 150)
    lon, lat = convert_to_wgs84(grid["lon"].to_numpy(), grid["lat"].to_numpy(), "gcj02")
    points = pd.DataFrame({"lat": lat, "lon": lon}).iloc[sample_farthest_points(lon, lat, 522)].round(6)
    study = _open_work_study(work_directory, "Dujiangyan", "dujiangyan")
    photos.replace_plan(study, points.assign(name=[f"point-{n:03}" for n in range(1, len(points) + 1)]))
    export_example(study, DATA_DIRECTORY / "dujiangyan")


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.bundle", description=__doc__)
    for name in ("photos", "tables", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--image-models", nargs="*", default=settings.IMAGE_BASELINES)
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    if "segmenter" in args.only:
        bundle_segmenter(args.work, args.photos)
    if {"models", "evaluation"} & set(args.only):
        study = build_place_pulse_study(args.work, args.photos, args.tables)
        if "models" in args.only:
            train_safety_models(study)
        if "evaluation" in args.only:
            votes = read_votes(args.tables / "place-pulse" / "votes.csv").votes
            # The evaluation records the active model, and the example opens with this one.
            models.activate_model(study, models.load_bundled_model(settings.DETAILED_MODEL))
            evaluate_study(study, DETAILED_RECIPE, args.image_models, test_votes=map_votes_to_photo_ids(study, votes))
        findings = study.settings.evaluation
        misses = findings.diagnostics.misses if findings else []
        export_example(study, DATA_DIRECTORY / "place-pulse", [miss[0] for miss in misses])
    if "guanggu" in args.only:
        guanggu.build_example(args.photos / "plain" / "ride")
    if "wuhan" in args.only:
        build_wuhan_example(args.work, args.photos)
    if "dujiangyan" in args.only:
        build_dujiangyan_example(args.work, args.tables)
    if "model-docs" in args.only:
        doc_metrics.write_model_metrics(open_study_directory(args.work / "place-pulse"), args.photos, args.tables)
    if "segmenter-docs" in args.only:
        doc_metrics.write_segmenter_metrics(
            open_study_directory(args.work / "place-pulse"), args.photos, args.tables, args.work
        )


if __name__ == "__main__":
    main()
