"""Student network: the SegFormer-B0 encoder from transformers, with a decoder that is cheap to train."""

from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import (
    SegformerConfig,
    SegformerForSemanticSegmentation,
    SegformerImageProcessorPil,
    SegformerModel,
)

from training.segmenter.classes import CLASSES
from training.segmenter.features import PATCH_WIDTH, SCENE_WIDTH
from training.segmenter.views import MEAN, STD, ImageSize

DECODER_WIDTH = 96
"""NVIDIA's B0 uses 256. The decoder runs at 1/4 resolution, so its width dominates the cost."""


class StudentOutput(NamedTuple):
    logits: Tensor
    """At 1/4 of the input resolution."""
    patches: list[Tensor]
    """Predictions of DINOv2's patch features from the last two stages, at 1/16 and 1/32 resolution."""
    scene: Tensor
    """A prediction of DINOv2's whole-image features, from the mean of the last stage."""


class SegformerStudent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.config = SegformerConfig(
            decoder_hidden_size=DECODER_WIDTH,
            drop_path_rate=0.0,
            id2label=dict(enumerate(CLASSES)),
            label2id={name: number for number, name in enumerate(CLASSES)},
        )
        self.encoder = SegformerModel(self.config)
        widths = self.config.hidden_sizes
        # The decoder's projection and fusion are both linear, so one matrix per stage replaces the two.
        self.fused = nn.ModuleList(nn.Conv2d(width, DECODER_WIDTH, 1, bias=False) for width in widths)
        self.batch_norm = nn.BatchNorm2d(DECODER_WIDTH)
        self.classifier = nn.Conv2d(DECODER_WIDTH, len(CLASSES), 1)
        self.patches = nn.ModuleList(nn.Conv2d(width, PATCH_WIDTH, 1) for width in widths[-2:])
        self.scene = nn.Linear(widths[-1], SCENE_WIDTH)

    def forward(self, photos: Tensor) -> StudentOutput:
        stages = [photos]
        for stage in self.encoder.stages:
            stages.append(stage(stages[-1]).contiguous(memory_format=torch.channels_last))
        projections = [fuse(features) for fuse, features in zip(self.fused, stages[1:], strict=True)]
        fused_features = projections[0] + sum(
            F.interpolate(projection, projections[0].shape[-2:], mode="bilinear") for projection in projections[1:]
        )
        return StudentOutput(
            self.classifier(F.relu(self.batch_norm(fused_features))),
            [head(features) for head, features in zip(self.patches, stages[-2:], strict=True)],
            self.scene(stages[-1].mean((2, 3))),
        )


@torch.no_grad()
def export_student(student: SegformerStudent, size: ImageSize, directory: Path) -> None:
    """Save `student` to `directory` as a standard Hugging Face SegFormer with the input size `size`."""
    model = SegformerForSemanticSegmentation(student.config)
    model.segformer.load_state_dict(student.encoder.state_dict())
    head = model.decode_head
    for projection, fuse in zip(head.linear_projections, student.fused, strict=True):
        weight, bias = projection.parameters()
        weight.copy_(fuse.get_parameter("weight").flatten(1))
        bias.zero_()
    head.linear_fuse.weight.copy_(torch.eye(DECODER_WIDTH).repeat(1, len(student.fused))[..., None, None])
    head.batch_norm.load_state_dict(student.batch_norm.state_dict())
    head.classifier.load_state_dict(student.classifier.state_dict())
    model.save_pretrained(directory)
    shape = {"height": size[0], "width": size[1]}
    SegformerImageProcessorPil(size=shape, image_mean=list(MEAN), image_std=list(STD)).save_pretrained(directory)


@torch.no_grad()
def load_student(directory: Path) -> SegformerStudent:
    """Load a student that `export_student` saved. The feature distillation heads are reinitialised."""
    model = SegformerForSemanticSegmentation.from_pretrained(directory)
    student = SegformerStudent()
    head = model.decode_head
    student.encoder.load_state_dict(model.segformer.state_dict())
    for projection, fuse in zip(head.linear_projections, student.fused, strict=True):
        fuse.load_state_dict({"weight": next(projection.parameters())[..., None, None]})
    student.batch_norm.load_state_dict(head.batch_norm.state_dict())
    student.classifier.load_state_dict(head.classifier.state_dict())
    return student
