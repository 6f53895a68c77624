"""From PyTorch to ONNX and on to int8, checking each step against the trained network."""

import io
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from headwise.arrays import Array, Log
from headwise.errors import ModelError
from headwise.neural.detector import in_blocks
from headwise.neural.runtime import INPUT, Runtime
from headwise.research.training.networks.architectures import (
    DeployedDetector,
    DetectorNetwork,
    PoseNetwork,
)

# After `runtime`, which turns ONNX Runtime's telemetry off before its first import.
from onnxruntime import quantization  # isort: skip

_MOST_FLOAT_ERROR, _MOST_INT8_ERROR = 1e-4, 0.1  # relative to the outputs' deviation


def export(
    network: PoseNetwork | DetectorNetwork, examples: Array, log: Log, stage: int = 0
) -> bytes:
    """`examples` are training inputs, which set the range of each int8 layer.

    `stage` is which of a detector's maps to give.
    """
    with torch.no_grad():
        expected = network.eval()(torch.from_numpy(examples))[stage]
    deployed: torch.nn.Module
    if isinstance(network, PoseNetwork):
        deployed, outputs = network, [network.output_name, "embedding"]
        axes = {0: "count"}
    else:
        deployed, outputs = DeployedDetector(network, stage).eval(), ["map"]
        axes = {0: "count", 1: "rows", 2: "columns"}
        examples = np.concatenate([in_blocks(picture) for picture in examples[:, 0]])
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of this exporter's age, and of fixed sizes
        torch.onnx.export(
            deployed,
            (torch.from_numpy(examples[:1]),),
            buffer,  # type: ignore[arg-type]
            input_names=[INPUT],
            output_names=outputs,
            dynamic_axes={INPUT: axes},
            opset_version=17,
            dynamo=False,
        )
    _check(buffer.getvalue(), examples, expected.numpy(), _MOST_FLOAT_ERROR)
    model = _quantised(onnx.load_from_string(buffer.getvalue()), examples)
    if isinstance(network, DetectorNetwork):
        _feed_bytes_directly(model.graph)
    content = model.SerializeToString()
    log(f"int8 differs by {_check(content, examples, expected.numpy(), _MOST_INT8_ERROR):.2%}")
    return content


def _quantised(model: onnx.ModelProto, examples: Array) -> onnx.ModelProto:
    """All but the last layer, whose rounding would show as steps in the angles."""
    last = [node.name for node in model.graph.node if node.op_type in ("Conv", "Gemm")][-1]
    batches = iter(np.array_split(examples, max(len(examples) // 16, 1)))

    class Examples(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, Array] | None:
            return next(({INPUT: batch} for batch in batches), None)

    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "int8.onnx"
        logging.disable(logging.WARNING)  # advice on pre-processing that these graphs do not need
        try:
            quantization.quantize_static(
                model,
                target,
                Examples(),
                op_types_to_quantize=[
                    "Conv",
                    "Gemm",
                    "Add",
                    "Relu",
                    "Transpose",
                    "Reshape",
                    "Flatten",
                ],
                nodes_to_exclude=[last],
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                # Without VNNI, x86 sums pairs of products in 16 bits: 8-bit weights would overflow.
                reduce_range=True,
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
            )
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(target)


def _feed_bytes_directly(graph: onnx.GraphProto) -> None:
    """The detector's (byte - 128) / 64 is a dequantisation already: skip the floats between."""
    makers = {output: node for node in graph.node for output in node.output}
    first = next(node for node in graph.node if node.op_type == "Conv")
    values, bias = makers[first.input[0]], makers[first.input[2]]
    stored = {tensor.name: tensor for tensor in graph.initializer}

    def store(name: str, value: Array) -> None:
        stored[name].CopyFrom(onnx.numpy_helper.from_array(value, name))

    # The bias is kept in units of input scale times weight scale.
    change = (1 / 64) / float(onnx.numpy_helper.to_array(stored[values.input[1]]))
    counts, unit = (onnx.numpy_helper.to_array(stored[name]) for name in bias.input[:2])
    store(bias.input[0], np.rint(counts / change).astype(np.int32))
    store(bias.input[1], (unit * change).astype(np.float32))
    store(values.input[1], np.array(1 / 64, np.float32))
    store(values.input[2], np.array(128, np.uint8))
    channels_first = onnx.helper.make_node("Transpose", [INPUT], ["blocks"], perm=(0, 3, 1, 2))
    values.input[0] = "blocks"
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed([channels_first, *graph.node]):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    del graph.node[:]
    graph.node.extend(reversed(kept))


def _check(model: bytes, examples: Array, expected: Array, most: float) -> float:
    error = float(abs(Runtime().load(model).run(examples) - expected).mean() / expected.std())
    if not error < most:
        raise ModelError(f"the exported network differs by {error:.2%}, more than {most:.2%}")
    return error
