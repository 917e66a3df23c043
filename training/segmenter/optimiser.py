"""Optimiser: Muon for hidden weight matrices, which converges much faster from scratch, and AdamW for the rest."""

import torch
from torch import Tensor, nn

from training.segmenter.hardware import create_autocast_context
from training.segmenter.network import SegformerStudent

HEAD_PREFIXES = ("classifier", "patches", "scene")
MOMENTUM = 0.95
WEIGHT_DECAY = 0.05
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
"""Five iterations of this quintic polynomial bring singular values close to 1 (Jordan et al. 2024)."""


def _orthogonalise_matrix(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalise_matrix(matrix.T).T
    (a, b, c) = NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    with create_autocast_context():
        for _ in range(5):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class MuonOptimiser:
    """Muon with AdamW. torch's Muon always uses bfloat16, which dominates the step time on a CPU that emulates it."""

    def __init__(self, student: SegformerStudent) -> None:
        self.momenta: dict[nn.Parameter, Tensor] = {}
        adam_parameters = []
        for name, parameter in student.named_parameters():
            if parameter.ndim > 1 and parameter.shape[1] > 3 and not name.startswith(HEAD_PREFIXES):
                self.momenta[parameter] = torch.zeros_like(parameter)
            else:
                adam_parameters.append(parameter)
        self.adam = torch.optim.AdamW(adam_parameters, betas=(0.9, 0.98), weight_decay=0, fused=True)

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        for parameter, momentum in self.momenta.items():
            assert parameter.grad is not None
            nesterov_gradient = parameter.grad.lerp(momentum.lerp_(parameter.grad, 1 - MOMENTUM), MOMENTUM)
            update = _orthogonalise_matrix(nesterov_gradient.flatten(1))
            # Match the magnitude of AdamW's update, so that both use the same learning rate.
            update_scale = 0.2 * max(update.shape) ** 0.5
            parameter.mul_(1 - learning_rate * WEIGHT_DECAY).sub_(
                update.reshape(parameter.shape), alpha=learning_rate * update_scale
            )
        self.adam.param_groups[0]["lr"] = learning_rate
        self.adam.step()
