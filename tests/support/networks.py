"""Small networks with random weights."""

import pytest
import torch
import transformers

ADE_CLASS_NAMES = ["wall", "building", "sky", "bed ", "tree", "road", "grass", "sidewalk", "car, auto", "fence", "pole"]


@pytest.fixture(scope="module")
def ade_segformer_directory(tmp_path_factory):
    """A SegFormer checkpoint with ADE20K class names, a standard decoder and random weights."""
    torch.manual_seed(0)
    directory = tmp_path_factory.mktemp("segformer")
    config = transformers.SegformerConfig(
        depths=[1] * 4, decoder_hidden_size=24, id2label=dict(enumerate(ADE_CLASS_NAMES))
    )
    model = transformers.SegformerForSemanticSegmentation(config)
    for tensor in (*model.decode_head.parameters(), model.decode_head.batch_norm.running_mean):
        torch.nn.init.normal_(tensor, std=0.3)
    model.save_pretrained(directory)
    transformers.SegformerImageProcessorPil(size={"height": 128, "width": 128}).save_pretrained(directory)
    return directory


def save_tiny_model(model, directory):
    """Save `model` with a 64×64 image processor, and return `directory` as a string."""
    model.save_pretrained(directory)
    transformers.ViTImageProcessorPil(size={"height": 64, "width": 64}).save_pretrained(directory)
    return str(directory)


def save_tiny_backbone(directory):
    """Save a DINOv2 with a 16-dimensional embedding, and return `directory` as a string."""
    torch.manual_seed(0)
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
    return save_tiny_model(transformers.Dinov2Model(config), directory)
