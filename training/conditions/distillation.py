"""Distil the detailed network's head and the teacher's safety score. It uses no labels.

PHOTOS is the output directory of `training.sources`. WORK needs 4 GB; keep it outside the checkout. Repeat the command
to resume an interrupted run. Run `training.conditions` afterwards, because the readouts depend on the head.
"""

import argparse
import logging
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy
import safetensors.torch
import torch
from sklearn.linear_model import Ridge

from streetsafe.arrays import FloatArray
from streetsafe.files import write_atomically
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.detailed_network import BACKBONE_REPOSITORY, BUNDLED_HEAD_PATH, compute_network_id
from streetsafe.vision.embedding_head import EmbeddingHead, load_head
from streetsafe.vision.segmenter import Segmenter
from training.conditions import student
from training.conditions.inference import CachedFeatureExtractor
from training.conditions.labels import read_held_out_photos
from training.conditions.prior_reward import TEACHER_SCORE_PATH
from training.conditions.teacher import (
    SIGLIP,
    SIGLIP_2,
    SiglipTeacher,
    compute_condition_directions,
    compute_safety_direction,
)
from training.conditions.views import PhotoCrop, list_all_views

OUTPUT_DIRECTORY = BUNDLED_HEAD_PATH.parent
AUGMENTATION_STRIDE = 4
"""Every fourth view is also used with camera augmentation."""
TEACHER_SCORE_STRIDE = 6
NON_STREET_PREFIX = "plain/indoors/"
STREET_SAMPLE_SIZE = 1500


@dataclass(frozen=True)
class DistillationTargets:
    """The teacher's embeddings of the training views, and its condition and safety directions."""

    embeddings_by_view: dict[PhotoCrop, FloatArray]
    condition_directions: pd.DataFrame
    """(768, conditions)."""
    safety_direction: FloatArray

    def stack_embeddings(self, views: list[PhotoCrop]) -> FloatArray:
        return np.stack([self.embeddings_by_view[view] for view in views])

    @property
    def street_photos(self) -> list[str]:
        return [
            view.photo
            for view in self.embeddings_by_view
            if not view.crop_index and not view.photo.startswith(NON_STREET_PREFIX)
        ]


def distil_head(
    targets: DistillationTargets, tokens: dict[PhotoCrop, FloatArray], augmented_tokens: dict[PhotoCrop, FloatArray]
) -> EmbeddingHead:
    examples = [
        (view, view_tokens)
        for token_set in (tokens, augmented_tokens)
        for view, view_tokens in token_set.items()
        if view in targets.embeddings_by_view
    ]
    teacher_embeddings = targets.stack_embeddings([view for view, _ in examples])
    teacher_embeddings -= teacher_embeddings.mean(0)
    basis = student.compute_target_basis(
        teacher_embeddings, targets.condition_directions.to_numpy(), targets.safety_direction
    )
    return student.train_head([view_tokens for _, view_tokens in examples], teacher_embeddings @ basis)


def write_projection_and_sample(targets: DistillationTargets, embeddings: pd.DataFrame) -> None:
    """Write the linear projection into the teacher's space, and a sample of street embeddings from all sources."""
    street_embeddings = embeddings.loc[targets.street_photos]
    ridge = Ridge(len(street_embeddings) / 100).fit(
        street_embeddings, targets.stack_embeddings(list(map(PhotoCrop, targets.street_photos)))
    )
    linear = {"weight": np.ascontiguousarray(ridge.coef_, np.float16), "bias": ridge.intercept_.astype(np.float32)}
    safetensors.numpy.save_file(linear, OUTPUT_DIRECTORY / "siglip.safetensors", {"teacher": SIGLIP_2})
    sources = street_embeddings.index.str.rpartition("/").get_level_values(0)
    sample = street_embeddings.sample(frac=1, random_state=0).groupby(pd.Series(sources, street_embeddings.index))
    vectors = np.ascontiguousarray(sample.head(STREET_SAMPLE_SIZE // sources.nunique()), np.float16)
    safetensors.numpy.save_file({compute_network_id(): vectors}, OUTPUT_DIRECTORY / "streets.safetensors")


def write_teacher_score_weights(extractor: CachedFeatureExtractor, embeddings: pd.DataFrame) -> None:
    """Write the weights that map `embeddings` to SigLIP's safety score, by ridge regression on a sample."""
    teacher = SiglipTeacher(SIGLIP)
    sample = embeddings.iloc[::TEACHER_SCORE_STRIDE]
    teacher_embeddings = extractor.compute_teacher_embeddings(teacher, list(map(PhotoCrop, sample.index)))
    np.savetxt(TEACHER_SCORE_PATH, Ridge(100).fit(sample, teacher_embeddings @ compute_safety_direction(teacher)).coef_)


def run_distillation(photo_directory: Path, work_directory: Path) -> None:
    teacher = SiglipTeacher(SIGLIP_2)
    backbone = find_checkpoint(BACKBONE_REPOSITORY)
    extractor = CachedFeatureExtractor(photo_directory, work_directory, backbone, Segmenter())
    views = list_all_views(photo_directory)
    held_out_photos = read_held_out_photos()
    view_embeddings = zip(views, extractor.compute_teacher_embeddings(teacher, views), strict=True)
    training_embeddings = {view: embedding for view, embedding in view_embeddings if view.photo not in held_out_photos}
    targets = DistillationTargets(
        training_embeddings, compute_condition_directions(teacher), compute_safety_direction(teacher)
    )
    tokens = extractor.compute_tokens(views)

    head_path = work_directory / BUNDLED_HEAD_PATH.name
    if not head_path.exists():
        head = distil_head(targets, tokens, extractor.compute_tokens(views[::AUGMENTATION_STRIDE], augment=True))
        with write_atomically(head_path) as temporary_path:
            safetensors.torch.save_file(head.state_dict(), temporary_path, {"backbone": backbone.id})
    shutil.copyfile(head_path, BUNDLED_HEAD_PATH)

    street_tokens = [tokens[PhotoCrop(name)] for name in targets.street_photos]
    embeddings = pd.DataFrame(student.compute_embeddings(load_head(head_path), street_tokens), targets.street_photos)
    write_projection_and_sample(targets, embeddings)
    write_teacher_score_weights(extractor, embeddings)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.conditions.distillation", description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_num_threads(1)
    for directory in (args.work, OUTPUT_DIRECTORY):
        directory.mkdir(parents=True, exist_ok=True)
    run_distillation(args.photos, args.work)


if __name__ == "__main__":
    main()
