"""Inference for a multilayer perceptron (MLP) with Tanh activations in NumPy, so that scoring needs no torch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from streetsafe.arrays import FloatArray, apply_in_chunks

if TYPE_CHECKING:
    from torch import nn

SAFE = 0
UNSAFE = 1
"""The two actions, and so the two outputs of a reward or a policy."""


@dataclass(frozen=True)
class TanhNetwork:
    layers: list[tuple[FloatArray, FloatArray]]
    """Weights, (outputs, inputs), and biases."""

    def __call__(self, inputs: FloatArray) -> FloatArray:
        return apply_in_chunks(self._forward, inputs) if inputs.ndim > 1 else self._forward(inputs)

    def _forward(self, inputs: FloatArray) -> FloatArray:
        for weight, bias in self.layers[:-1]:
            inputs = np.tanh(inputs @ weight.T + bias)
        weight, bias = self.layers[-1]
        return inputs @ weight.T + bias

    def compute_margin(self, inputs: FloatArray) -> FloatArray:
        """Return the output for "safe" minus the output for "unsafe"."""
        outputs = self(inputs)
        return outputs[..., SAFE] - outputs[..., UNSAFE]

    def rescale_margin(self, scale: float, shift: float) -> TanhNetwork:
        """Return a network with the margin `scale * margin + shift`, whose two outputs sum to zero."""
        weight, bias = self.layers[-1]
        halves = np.array([0.5, -0.5])
        weight = np.outer(halves, scale * (weight[SAFE] - weight[UNSAFE]))
        return TanhNetwork([*self.layers[:-1], (weight, halves * (scale * (bias[SAFE] - bias[UNSAFE]) + shift))])

    def export_tensors(self, prefix: str) -> dict[str, FloatArray]:
        return {
            f"{prefix}.{index}.{key}": array
            for index, layer in enumerate(self.layers)
            for key, array in zip(("weight", "bias"), layer, strict=True)
        }


def load_network(tensors: Mapping[str, FloatArray], prefix: str) -> TanhNetwork:
    layer_count = max(1, sum(name.startswith(f"{prefix}.") for name in tensors) // 2)
    return TanhNetwork(
        [(tensors[f"{prefix}.{index}.weight"], tensors[f"{prefix}.{index}.bias"]) for index in range(layer_count)]
    )


def convert_torch_network(modules: Iterable[nn.Module]) -> TanhNetwork:
    """Copy the linear layers of torch modules that have Tanh between them."""
    arrays = [parameter.detach().cpu().numpy().astype(float) for module in modules for parameter in module.parameters()]
    return TanhNetwork(list(zip(arrays[::2], arrays[1::2], strict=True)))
