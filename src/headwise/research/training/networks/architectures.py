"""The networks. Plain 3x3 convolutions are what CPUs run fastest, in training and in int8.

All read each small block of pixels as channels, since one grey channel is slow.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def has_bfloat16(device: torch.device) -> bool:
    """Whether it is native; emulated, it is thirty times as slow as float32."""
    return device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16", False))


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
    enabled = training and has_bfloat16(x.device)
    return torch.autocast(x.device.type, torch.bfloat16, enabled=enabled)


class PoseNetwork(nn.Module):
    """Square crops (n, 1, size, size) of bytes to the outputs that `neural.pose` reads."""

    output_name = "pose"

    def __init__(self, size: int = 64, widths: tuple[int, ...] = (16, 32, 64, 128)) -> None:
        super().__init__()
        # Blocks of 4x4, as the detector has, train no faster and read poses less exactly.
        layers: list[nn.Module] = [_conv(4, widths[0])]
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
        across = self.size // 2
        x = x.reshape(-1, across, 2, across, 2).transpose(2, 3).reshape(-1, across, across, 4)
        with _fast_precision(x, self.training):
            x = self.body(x.permute(0, 3, 1, 2))
            embedding = torch.relu(self.embed(x.permute(0, 2, 3, 1).flatten(1)))
        embedding = embedding.float()
        return self.head(embedding), embedding


def small_network() -> PoseNetwork:
    """For 48 px crops, at a third of the work."""
    return PoseNetwork(48, (16, 32, 48, 80))


class LikenessNetwork(PoseNetwork):
    """The same body, giving the vector that `neural.likeness` compares."""

    output_name = "likeness"

    def __init__(self, size: int, length: int) -> None:
        super().__init__(size)
        self.embed = nn.Linear(self.embed.in_features, 384)
        self.head = nn.Linear(384, length)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        vector, embedding = super().forward(crops)
        # Unscaled, the optimiser's steps dwarf such small outputs and silence the layer before.
        return vector / 50, embedding


class DetectorNetwork(nn.Module):
    """A picture (n, 1, h, w) of bytes to maps that `neural.detector` reads, at stride 8.

    Each stage adds residual `blocks` and gives a map of its own. So one training yields a quick
    detector and a deeper one.
    """

    def __init__(self, blocks: tuple[int, ...] = (1,), fine: int = 32, coarse: int = 48) -> None:
        super().__init__()
        self.stem = nn.Sequential(_conv(16, fine), _conv(fine, fine, 1, 1), _conv(fine, coarse, 2))
        self.stages = nn.ModuleList(
            nn.Sequential(*(_Residual(coarse) for _ in range(count))) for count in blocks
        )
        self.heads = nn.ModuleList(nn.Conv2d(coarse, 6, 1) for _ in blocks)
        with torch.no_grad():
            for head in self.heads:
                head.get_parameter("weight").mul_(0.1)
                head.get_parameter("bias").copy_(torch.tensor((-4.0, 0, 0, 0, 1, 0)))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return self.from_blocks(functional.pixel_unshuffle(pictures, 4))

    def from_blocks(self, blocks: Tensor) -> list[Tensor]:
        x, features = (blocks.float() - 128) / 64, []
        with _fast_precision(x, self.training):
            x = self.stem(x.contiguous(memory_format=torch.channels_last))
            for stage in self.stages:
                features.append(x := stage(x))
        return [head(x.float()) for head, x in zip(self.heads, features, strict=True)]


Trainable = PoseNetwork | DetectorNetwork


class DeployedDetector(nn.Module):
    """One stage's map, from `neural.detector.in_blocks` of a picture."""

    def __init__(self, network: DetectorNetwork, stage: int) -> None:
        super().__init__()
        self.network, self.stage = network, stage

    def forward(self, blocks: Tensor) -> Tensor:
        return self.network.from_blocks(blocks.permute(0, 3, 1, 2))[self.stage]
