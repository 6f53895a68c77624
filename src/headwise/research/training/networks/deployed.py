"""The same networks, laid out for ONNX Runtime's int8 kernels.

Those are fast only with channels last and in multiples of four, which one grey channel is not.
"""

import copy

import torch
from torch import Tensor, nn

from headwise.research.training.networks.architectures import DetectorNetwork, PoseNetwork


class _PackedStem(nn.Module):
    """The 5x5 stride-2 stem, reading four adjacent pixels as channels and giving two at once."""

    def __init__(self, stem: nn.Sequential) -> None:
        super().__init__()
        conv, norm, _ = stem
        assert isinstance(conv, nn.Conv2d)
        assert isinstance(norm, nn.BatchNorm2d)
        fused = nn.utils.fuse_conv_bn_eval(conv, norm)
        self.channels = fused.out_channels
        rows = torch.zeros(2, self.channels, 5, 12)
        rows[0, ..., 2:7] = rows[1, ..., 4:9] = fused.weight.detach()[:, 0]
        self.conv = nn.Conv2d(4, 2 * self.channels, (5, 3), (2, 1), (2, 1))
        weight = rows.reshape(-1, 5, 3, 4).permute(0, 3, 1, 2)
        self.conv.load_state_dict({"weight": weight, "bias": fused.get_parameter("bias").repeat(2)})

    def forward(self, x: Tensor) -> Tensor:
        size = int(x.shape[-1])
        x = torch.relu(self.conv(x.reshape(-1, size, size // 4, 4).permute(0, 3, 1, 2)))
        x = x.permute(0, 2, 3, 1).reshape(-1, size // 2, size // 2, self.channels)
        return x.permute(0, 3, 1, 2)


def deployed_pose(network: PoseNetwork) -> nn.Module:
    deployed = copy.deepcopy(network).eval()
    stem = deployed.body[0]
    assert isinstance(stem, nn.Sequential)
    deployed.body[0] = _PackedStem(stem)
    return deployed


class DeployedDetector(nn.Module):
    """Takes `detectors.network.in_blocks` of a picture."""

    def __init__(self, network: DetectorNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, blocks: Tensor) -> Tensor:
        return self.network.from_blocks(blocks.permute(0, 3, 1, 2))
