"""A low-overhead Adam optimiser and single-threaded execution for training small networks."""

from collections.abc import Iterable
from typing import Any

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.optim.adam import adam


def use_one_thread() -> None:
    """Limit torch and BLAS to one thread: more only add synchronisation cost, and one gives reproducible results."""
    torch.set_num_threads(1)
    threadpool_limits(1)


class FusedAdam:
    """The fused update of `torch.optim.Adam`, with its defaults, for parameters that all get a gradient.

    That class loads PyTorch's compiler, which takes over a second, and its bookkeeping takes longer than the update.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float = 1e-3) -> None:
        self.param_groups: list[dict[str, Any]] = [{"lr": lr}]
        """stable-baselines3 sets the learning rate here."""
        self._parameters = list(parameters)
        self._first_moments = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._second_moments = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._step_counts = [torch.zeros(()) for _ in self._parameters]

    def zero_grad(self) -> None:
        for parameter in self._parameters:
            parameter.grad = None

    def step(self) -> None:
        gradients = [parameter.grad for parameter in self._parameters if parameter.grad is not None]
        with torch.no_grad():
            adam(
                self._parameters,
                gradients,
                self._first_moments,
                self._second_moments,
                [],
                self._step_counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.param_groups[0]["lr"],
                weight_decay=0,
                eps=1e-8,
                maximize=False,
            )
