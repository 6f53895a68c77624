"""The Muon optimiser (Jordan et al. 2024), for kernels as well as matrices.

PyTorch's own always works in bfloat16, which is very slow on processors that lack it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from headwise.research.training.networks.architectures import has_bfloat16

_MOMENTUM, _WEIGHT_DECAY = 0.9, 0.03
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    """Steps along the nearest orthogonal matrix to each weight's Nesterov momentum."""

    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if not (state := self.state[weight]):
                state["momentum"] = torch.zeros_like(weight)
            momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
            direction = _orthogonal(_as_matrix(weight.grad.lerp(momentum, _MOMENTUM)))
            tall = max(direction.shape[0] / direction.shape[1], 1) ** 0.5
            weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            _as_matrix(weight).add_(direction, alpha=-group["lr"] * tall)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x = matrix / matrix.norm().clamp(min=1e-7)
    x = x.bfloat16() if has_bfloat16(x.device) else x
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _as_matrix(weight: Tensor) -> Tensor:
    """A 2D view of a channels-last kernel."""
    return weight.permute(0, 2, 3, 1).view(len(weight), -1) if weight.ndim == 4 else weight
