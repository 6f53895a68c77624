"""A bank of fixed filters over time, then small dilated convolutions."""

import numpy as np
import torch
from torch import Tensor, nn

from headwise.analysis.gestures.signals import CHANNELS, RATE_HZ

_REACH = 7  # of the filters, in steps to either side
_BANDS_HZ = (1.2, 2.0, 3.0, 4.2, 7.0)  # the last hears little but the tracker's noise
_SPANS = (1, 5, 2 * _REACH + 1)  # steps over which travel is summed
# (dilation, steps looked ahead). Looking ahead delays a live report, so the last only looks back.
_LAYERS = ((1, 1), (2, 2), (4, 4), (8, 8), (18, 0))
_WIDTH = 32

FUTURE = _REACH + sum(ahead for _, ahead in _LAYERS)
PAST = 2 * _REACH + sum(2 * dilation for dilation, _ in _LAYERS) - FUTURE


class Filters(nn.Module):
    """For each axis: how far the head travels, and how widely it swings in each band.

    They are fixed because a few hundred real gestures are too few to learn them from. Logarithms
    let one network compare the axes of a 3-degree shake and of a 50-degree one.
    """

    OUTPUTS = 3 * (len(_SPANS) + 1 + len(_BANDS_HZ)) + CHANNELS - 3
    kernels: Tensor

    def __init__(self) -> None:
        super().__init__()
        offsets = np.arange(-_REACH, _REACH + 1)
        window = np.cos(np.pi * offsets / (2 * _REACH + 2)) ** 2
        radians = 2 * np.pi * np.array(_BANDS_HZ)[:, None] / RATE_HZ
        waves = np.exp(1j * radians * offsets)
        waves -= (waves @ window)[:, None] / window.sum()  # deaf to a steady turn
        waves *= window / (window.sum() * np.sin(radians / 2))  # from steps to degrees of swing
        sums = [abs(offsets) <= span // 2 for span in _SPANS]
        kernels = np.vstack((sums, waves.real, waves.imag))[:, None]
        self.register_buffer("kernels", torch.tensor(np.tile(kernels, (3, 1, 1))).float())

    def forward(self, signals: Tensor) -> Tensor:
        filtered = nn.functional.conv1d(signals[:, :3], self.kernels, groups=3)
        parts = [signals[:, 3:, _REACH:-_REACH]]
        for axis in filtered.split(len(self.kernels) // 3, dim=1):
            travel, real, imaginary = axis.split([len(_SPANS), *[len(_BANDS_HZ)] * 2], dim=1)
            parts += [
                travel.sign() * torch.log(1 + travel.abs()) / 2,
                travel[:, -1:].clamp(-90, 90) / 20,
                torch.log(0.25 + real * real + imaginary * imaginary) / 3,
            ]
        return torch.cat(parts, dim=1)


class Classifier(nn.Module):
    """From the filters' output to logits of no gesture, nod, shake and tilt, without padding."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv1d(Filters.OUTPUTS, _WIDTH, 1)
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(_WIDTH, _WIDTH, 3, dilation=dilation, bias=False),
                nn.BatchNorm1d(_WIDTH),
                nn.ReLU(),
            )
            for dilation, _ in _LAYERS
        )
        self.last = nn.Sequential(nn.Conv1d(_WIDTH, _WIDTH, 1), nn.ReLU(), nn.Conv1d(_WIDTH, 4, 1))

    def forward(self, filtered: Tensor) -> Tensor:
        state = self.first(filtered)
        for layer, (dilation, ahead) in zip(self.layers, _LAYERS, strict=True):
            state = state[:, :, 2 * dilation - ahead : -ahead or None] + layer(state)
        return self.last(state)


class Committee(nn.Module):
    """From signals to the chance of a nod, a shake and a tilt at each step."""

    def __init__(self, members: list[Classifier]) -> None:
        super().__init__()
        self.filters, self.members = Filters(), nn.ModuleList(members)

    def forward(self, signals: Tensor) -> Tensor:
        filtered = self.filters(signals)
        logits = torch.stack([member(filtered) for member in self.members]).mean(dim=0)
        return torch.softmax(logits, dim=1)[:, 1:]
