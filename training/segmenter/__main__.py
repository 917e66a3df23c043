"""Train the bundled segmenter. Repeat the command to resume an interrupted run.

WORK stores the photos, the teacher's labels and the checkpoints; keep it outside the checkout. The trained model is
written to WORK/segmenter.
"""

import argparse
import json
import logging
import shutil
from pathlib import Path

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from streetsafe.vision.segmenter import compute_input_size
from training.segmenter import accuracy, corpus, features, network, student, teacher, tokens, views
from training.segmenter.batches import INFERENCE_SIZE
from training.segmenter.corpus import CorpusItem
from training.segmenter.hardware import DEVICE

TRAINING_STATS_FILE = "training.json"


def format_student_iou(model: network.SegformerStudent, items: list[CorpusItem]) -> str:
    @torch.no_grad()
    def predict_mask(item: CorpusItem, shape: views.ImageSize) -> Tensor:
        photo = views.crop_to_tensor(Image.open(item.get_path("jpg")), compute_input_size(INFERENCE_SIZE, item.aspect))
        logits = model(views.normalise_images(photo[None]).to(DEVICE)).logits
        return F.interpolate(logits, shape, mode="bilinear")[0].max(0).indices.cpu()

    return accuracy.compute_iou(items, predict_mask).T.to_string(float_format="%.0f")


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.segmenter", description=__doc__)
    parser.add_argument("photos", type=Path, help="the folder that training.sources wrote")
    parser.add_argument("work", type=Path)
    parser.add_argument("--hours", type=float, default=2, help="the student's time, over all runs")
    parser.add_argument("--start", type=Path, help="a published student to go on from, such as models/segmenter")
    parser.add_argument("--teacher-steps", type=int, default=1500)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.manual_seed(0)

    items = corpus.prepare_corpus(args.photos, args.work / "corpus")
    validation = [item for item in items if item.validation]
    validation_subset = [item for index, item in enumerate(validation) if item.source == "kitti" or index % 12 == 0]
    if not all(item.validation or item.get_path("target.png").exists() for item in items):
        tokens.write_tokens(items)
        head = teacher.train_teacher(items, args.teacher_steps, args.work / "teacher.safetensors")
        table = accuracy.compute_iou(
            validation_subset, lambda item, size: teacher.predict_probabilities(head, item, size).max(0).indices
        )
        logging.info("teacher IoU\n%s", table.T.to_string(float_format="%.0f"))
        teacher.write_pseudo_labels(head, items)
    features.write_feature_targets(items)
    # Copy the initial model, because this run's output may replace the bundled segmenter before a resume.
    initial_model_directory = args.work / "start"
    if not initial_model_directory.exists() and args.start:
        shutil.copytree(args.start, initial_model_directory)
    previous_stats = (
        json.loads((initial_model_directory / TRAINING_STATS_FILE).read_bytes())
        if args.start
        else {"hours": 0, "views": 0}
    )
    checkpoints = student.train_student(
        items, 3600 * args.hours, args.work / "student.safetensors", args.start and initial_model_directory
    )
    for index, (model, seconds, view_count) in enumerate(checkpoints, 1):
        network.export_student(model, INFERENCE_SIZE, args.work / "segmenter")
        training_stats = {
            "hours": round(previous_stats["hours"] + seconds / 3600, 2),
            "views": previous_stats["views"] + view_count,
        }
        (args.work / "segmenter" / TRAINING_STATS_FILE).write_text(json.dumps(training_stats) + "\n", encoding="utf-8")
        if index % 6 == 0:
            logging.info("student IoU\n%s", format_student_iou(model, validation_subset))


if __name__ == "__main__":
    main()
