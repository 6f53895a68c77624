"""The two networks. Plain 3x3 convolutions are what CPUs run fastest, in training and in int8."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(_conv(channels, channels), _conv(channels, channels)[:2])

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.branch(x))


def _fast_precision(x: Tensor, training: bool) -> torch.autocast:
    native = x.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(x.device.type, torch.bfloat16, enabled=training and bool(native))


class PoseNetwork(nn.Module):
    """Square crops (n, 1, size, size) of bytes to the outputs that `networks.pose` reads."""

    def __init__(self, size: int = 64, widths: tuple[int, ...] = (16, 32, 64, 128)) -> None:
        super().__init__()
        layers: list[nn.Module] = [_conv(1, widths[0], 2, 5)]
        for inputs, outputs in pairwise(widths):
            layers += [_conv(inputs, outputs, 2), _Residual(outputs)]
        self.size = size
        self.body = nn.Sequential(*layers)
        self.embed = nn.Linear(widths[-1] * (size >> len(widths)) ** 2, 192)
        self.head = nn.Linear(192, 11)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.bias.copy_(torch.tensor((1.0, 0, 0, 0, 1, 0, 0, 0, 0, -2, 2)))

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        x = functional.layer_norm(crops.float(), (self.size, self.size), eps=1.0)
        with _fast_precision(x, self.training):
            x = self.body(x)
            embedding = torch.relu(self.embed(x.permute(0, 2, 3, 1).flatten(1)))
        embedding = embedding.float()
        return self.head(embedding), embedding


class DetectorNetwork(nn.Module):
    """A picture (n, 1, h, w) of bytes to the map that `detectors.network` reads, at stride 8."""

    def __init__(self, fine: int = 32, coarse: int = 48, blocks: int = 1) -> None:
        super().__init__()
        stem = _conv(16, fine), _conv(fine, fine, 1, 1), _conv(fine, coarse, 2)
        self.body = nn.Sequential(*stem, *(_Residual(coarse) for _ in range(blocks)))
        self.head = nn.Conv2d(coarse, 6, 1)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.get_parameter("head.bias").copy_(torch.tensor((-4.0, 0, 0, 0, 1, 0)))

    def forward(self, pictures: Tensor) -> Tensor:
        return self.from_blocks(functional.pixel_unshuffle(pictures, 4))

    def from_blocks(self, blocks: Tensor) -> Tensor:
        x = (blocks.float() - 128) / 64
        with _fast_precision(x, self.training):
            x = self.body(x.contiguous(memory_format=torch.channels_last))
        return self.head(x.float())
