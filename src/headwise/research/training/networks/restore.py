"""A trainable network from the int8 one in a model file."""

from collections.abc import Callable
from functools import partial

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from headwise.arrays import Array
from headwise.research.training.networks.architectures import PoseNetwork, Trainable

_KERNEL_NORM = 1.0  # of one channel, where Muon's steps and its weight decay balance


def restored(build: Callable[[], Trainable], content: bytes, examples: Array) -> Trainable:
    """It gives the same answers, with batch norms that hold the statistics of `examples`."""
    layers, network = _layers(onnx.load_from_string(content).graph), build()
    outputs: list[nn.Module]
    if isinstance(network, PoseNetwork):
        outputs, body, last = [network.embed, network.head], layers[:-2], layers[-2:]
    else:
        outputs, body, last = list(network.heads), layers[:-1], layers[-1:] * len(network.heads)
    convolutions = [m for m in network.modules() if isinstance(m, nn.Conv2d)]
    norms = [m for m in network.modules() if isinstance(m, nn.BatchNorm2d)]
    hooks = []
    for conv, norm, (weight, bias) in zip(convolutions[: len(body)], norms, body, strict=True):
        scale = weight.flatten(1).norm(dim=1).clamp(min=1e-6) / _KERNEL_NORM
        conv.load_state_dict({"weight": weight / scale[:, None, None, None]})
        hooks.append(norm.register_forward_pre_hook(partial(_unfold, scale=scale, bias=bias)))
    for layer, (weight, bias) in zip(outputs, last, strict=True):
        layer.load_state_dict({"weight": weight, "bias": bias})
    with torch.no_grad():
        network.eval()(torch.from_numpy(examples))
    for hook in hooks:
        hook.remove()
    return network


def _unfold(norm: nn.BatchNorm2d, inputs: tuple[Tensor], scale: Tensor, bias: Tensor) -> None:
    """Make the norm compute `scale * x + bias` for inputs like these."""
    variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
    terms = {"weight": scale * (variance + norm.eps).sqrt(), "bias": scale * mean + bias}
    norm.load_state_dict(
        norm.state_dict() | terms | {"running_mean": mean, "running_var": variance}
    )


def _layers(graph: onnx.GraphProto) -> list[tuple[Tensor, Tensor]]:
    """Each layer's weight and bias, as floats."""
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}

    def values(name: str) -> Tensor:
        if name in stored:
            return torch.tensor(stored[name])
        counts, unit = (stored[part] for part in makers[name].input[:2])
        return torch.tensor((counts.T * unit).T.astype(np.float32))

    layers = (node for node in graph.node if node.op_type in ("Conv", "Gemm"))
    return [(values(node.input[1]), values(node.input[2])) for node in layers]
