"""Folds the decoder layers of a transformers SegFormer for several times faster inference, and exports to ONNX.

The decoder's projections, fusion and batch norm are all linear, and so is upsampling. They fold into one small matrix
per stage, applied before that stage is upsampled.
"""

import io
import warnings
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from streetsafe.vision.checkpoints import Checkpoint
from streetsafe.vision.pretrained import PixelNormaliser, load_pretrained


class FoldedSegformer(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        model = load_pretrained("SegformerForSemanticSegmentation", checkpoint, attn_implementation="eager")
        head = model.decode_head
        norm = model.decode_head.batch_norm
        self.normalise = PixelNormaliser(checkpoint)
        self.stages = model.segformer.stages
        self.classifier = head.classifier
        self.fused = nn.ModuleList()
        with torch.no_grad():
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            shift = (norm.bias - scale * norm.running_mean) / len(self.stages)
            # The decoder concatenates the stages from the last to the first.
            blocks = (scale[:, None] * head.linear_fuse.weight.flatten(1)).chunk(len(self.stages), dim=1)[::-1]
            for block, projection in zip(blocks, head.linear_projections, strict=True):
                weight, bias = projection.parameters()
                layer = nn.Conv2d(weight.shape[1], len(block), 1)
                layer.load_state_dict({"weight": (block @ weight)[..., None, None], "bias": block @ bias + shift})
                self.fused.append(layer)
        self.eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Map uint8 `pixels`, (n, h, w, 3), to classes, (n, h/4, w/4), and patches, (n, h/32, w/32, d).

        h and w must be multiples of 32.
        """
        features = self.normalise(pixels)
        stage_outputs = []
        for stage_index, (stage, fuse) in enumerate(zip(self.stages, self.fused, strict=True)):
            features = stage(features)
            stage_output = fuse(features)
            stage_outputs.append(
                F.interpolate(stage_output, scale_factor=2.0**stage_index, mode="bilinear")
                if stage_index
                else stage_output
            )
        logits = self.classifier(F.relu(sum(stage_outputs[1:], stage_outputs[0])))
        return logits.permute(0, 2, 3, 1).argmax(-1), features.permute(0, 2, 3, 1)


def export_onnx(checkpoint: Checkpoint, path: Path) -> None:
    example_input = torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes a second, whereas the dynamo exporter takes a minute on a laptop.
        torch.onnx.export(
            FoldedSegformer(checkpoint),
            (example_input,),
            buffer,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=["classes", "patches"],
            dynamic_axes={"pixels": {1: "height", 2: "width"}},
            dynamo=False,
        )
    path.write_bytes(buffer.getvalue())
