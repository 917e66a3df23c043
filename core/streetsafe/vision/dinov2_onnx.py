"""Builds a quantised ONNX graph of DINOv2 and the embedding head directly from their weights, without torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from streetsafe.arrays import FloatArray
from streetsafe.vision.checkpoints import Checkpoint
from streetsafe.vision.dinov2_constants import INPUT_SIZE, LAYER_NORM_EPSILON, PATCH_GRID_SIZE

MAX_QUANTISED_WEIGHT = 63
"""7-bit weights cannot overflow on a CPU without VNNI, so all CPUs give the same results."""
_CONTRIB_DOMAIN = "com.microsoft"


class OnnxGraphBuilder:
    """Accumulates ONNX nodes and constants. Methods take and return value names."""

    def __init__(self, weights: Mapping[str, FloatArray]) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add_constant(self, values: ArrayLike, dtype: type = np.float32) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def add_node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def add_reshape(self, value: str, *shape: int) -> str:
        return self.add_node("Reshape", value, self.add_constant(shape, np.int64))

    def get_layer_weights(self, name: str) -> tuple[FloatArray, FloatArray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def add_linear(self, value: str, weight: FloatArray, bias: FloatArray) -> str:
        return self.add_node(
            "Add", self.add_node("MatMul", value, self.add_constant(weight.T)), self.add_constant(bias)
        )

    def add_quantised_linear(self, value: str, weight: FloatArray, bias: FloatArray) -> str:
        """Add an int8 linear layer, with one scale per output of `weight`, (outputs, inputs)."""
        scales = np.abs(weight).max(1) / MAX_QUANTISED_WEIGHT + 1e-12
        quantised_weight = self.add_constant(np.round(weight.T / scales), np.int8)
        inputs = value, quantised_weight, self.add_constant(scales), "", self.add_constant(bias)
        return self.add_node("DynamicQuantizeMatMul", *inputs, domain=_CONTRIB_DOMAIN)

    def add_layer_norm(self, value: str, *scale_and_shift: FloatArray) -> str:
        return self.add_node(
            "LayerNormalization", value, *map(self.add_constant, scale_and_shift), epsilon=LAYER_NORM_EPSILON
        )

    def save_graph(self, outputs: list[str], path: Path) -> None:
        pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, [1, INPUT_SIZE, INPUT_SIZE, 3])
        results = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in outputs]
        graph = helper.make_graph(self._nodes, "detailed", [pixels], results, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString())


def _add_token_embeddings(graph: OnnxGraphBuilder, checkpoint: Checkpoint) -> str:
    """Add the nodes from pixels to tokens, (1, 1 + patches, width). The first token is the class token."""
    patch_size = checkpoint.config["patch_size"]
    width = checkpoint.config["hidden_size"]
    pixels = graph.add_node("Cast", "pixels", to=TensorProto.FLOAT)
    pixels = graph.add_node("Sub", pixels, graph.add_constant(255 * np.array(checkpoint.mean)))
    pixels = graph.add_node("Div", pixels, graph.add_constant(255 * np.array(checkpoint.std)))
    pixel_patches = graph.add_node(
        "Transpose",
        graph.add_reshape(pixels, PATCH_GRID_SIZE, patch_size, PATCH_GRID_SIZE, patch_size, 3),
        perm=[0, 2, 4, 1, 3],
    )
    weight, bias = graph.get_layer_weights("embeddings.patch_embeddings.projection")
    patches = graph.add_linear(
        graph.add_reshape(pixel_patches, 1, PATCH_GRID_SIZE**2, -1), weight.reshape(width, -1), bias
    )

    positions = graph.weights["embeddings.position_embeddings"]
    pretrained_grid_size = checkpoint.config["image_size"] // patch_size
    pretrained_positions = graph.add_constant(
        positions[0, 1:].T.reshape(1, width, pretrained_grid_size, pretrained_grid_size)
    )
    resized_positions = graph.add_node(
        "Resize",
        pretrained_positions,
        "",
        "",
        graph.add_constant([1, width, PATCH_GRID_SIZE, PATCH_GRID_SIZE], np.int64),
        mode="cubic",
    )
    patches = graph.add_node(
        "Add", patches, graph.add_node("Transpose", graph.add_reshape(resized_positions, 1, width, -1), perm=[0, 2, 1])
    )
    class_token = graph.add_constant(graph.weights["embeddings.cls_token"] + positions[:, :1])
    return graph.add_node("Concat", class_token, patches, axis=1)


def _add_transformer_block(graph: OnnxGraphBuilder, tokens: str, name: str, head_count: int) -> str:
    def add_scaled_residual(tokens: str, value: str, layer: str, scale: str) -> str:
        weight, bias = graph.get_layer_weights(f"{name}.{layer}")
        factors = graph.weights[f"{name}.{scale}.lambda1"]
        return graph.add_node(
            "Add", tokens, graph.add_quantised_linear(value, weight * factors[:, None], bias * factors)
        )

    normalised = graph.add_layer_norm(tokens, *graph.get_layer_weights(f"{name}.norm1"))
    projections = [
        graph.get_layer_weights(f"{name}.attention.attention.{projection}") for projection in ("query", "key", "value")
    ]
    projected = [graph.add_quantised_linear(normalised, *projection) for projection in projections]
    attended = graph.add_node("MultiHeadAttention", *projected, num_heads=head_count, domain=_CONTRIB_DOMAIN)
    tokens = add_scaled_residual(tokens, attended, "attention.output.dense", "layer_scale1")

    normalised = graph.add_layer_norm(tokens, *graph.get_layer_weights(f"{name}.norm2"))
    hidden = graph.add_node("Gelu", graph.add_quantised_linear(normalised, *graph.get_layer_weights(f"{name}.mlp.fc1")))
    return add_scaled_residual(tokens, hidden, "mlp.fc2", "layer_scale2")


def build_backbone_graph(checkpoint: Checkpoint) -> tuple[OnnxGraphBuilder, str]:
    """Return DINOv2's graph and its output: the last block's tokens, each standardised, (1, 1 + patches, width)."""
    graph = OnnxGraphBuilder(load_file(checkpoint.directory / "model.safetensors"))
    config = checkpoint.config
    tokens = _add_token_embeddings(graph, checkpoint)
    for layer_index in range(config["num_hidden_layers"]):
        tokens = _add_transformer_block(graph, tokens, f"encoder.layer.{layer_index}", config["num_attention_heads"])
    return graph, graph.add_layer_norm(tokens, np.ones(config["hidden_size"]))


def write_graph(checkpoint: Checkpoint, head_weights: Mapping[str, FloatArray], path: Path) -> None:
    """Write the backbone followed by `embedding_head.EmbeddingHead` to `path`.

    The outputs are the patch embeddings, (1, rows, columns, d), and the backbone's patch tokens, (1, patches, width).
    """
    graph, tokens = build_backbone_graph(checkpoint)

    def add_head_layer(layer: str, value: str) -> str:
        return graph.add_linear(value, head_weights[f"{layer}.weight"], head_weights[f"{layer}.bias"])

    class_token = graph.add_node("Gather", tokens, graph.add_constant([0], np.int64), axis=1)
    patches = graph.add_node("Gather", tokens, graph.add_constant(1 + np.arange(PATCH_GRID_SIZE**2), np.int64), axis=1)
    group_count = len(head_weights["attention.bias"])
    weights = graph.add_node(
        "Mul",
        graph.add_node("Softmax", add_head_layer("attention", patches), axis=1),
        graph.add_constant(PATCH_GRID_SIZE**2),
    )
    grouped = graph.add_reshape(
        graph.add_node("Gelu", add_head_layer("hidden", patches)), PATCH_GRID_SIZE**2, group_count, -1
    )
    features = graph.add_reshape(
        graph.add_node("Mul", grouped, graph.add_reshape(weights, PATCH_GRID_SIZE**2, group_count, 1)),
        1,
        PATCH_GRID_SIZE**2,
        -1,
    )
    combined = graph.add_node(
        "Sum",
        add_head_layer("output", features),
        add_head_layer("direct", patches),
        add_head_layer("whole", class_token),
    )
    graph.save_graph([graph.add_reshape(combined, 1, PATCH_GRID_SIZE, PATCH_GRID_SIZE, -1), patches], path)
