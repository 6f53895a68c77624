"""From PyTorch to ONNX and on to int8, checking each step against the one before."""

import io
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import nn

from headwise.arrays import Array, Log
from headwise.errors import ModelError
from headwise.networks.runtime import INPUT, Runtime

# After `runtime`, which turns ONNX Runtime's telemetry off before its first import.
from onnxruntime import quantization  # isort: skip

_MOST_FLOAT_ERROR, _MOST_INT8_ERROR = 1e-4, 0.1  # relative to the outputs' deviation


def to_onnx(network: nn.Module, examples: Array, outputs: list[str], any_size: bool) -> bytes:
    axes = {0: "count", 2: "height", 3: "width"} if any_size else {0: "count"}
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network.eval(),
            (torch.from_numpy(examples[:1]),),
            buffer,  # type: ignore[arg-type]
            input_names=[INPUT],
            output_names=outputs,
            dynamic_axes={INPUT: axes},
            opset_version=17,
            dynamo=False,
        )
    with torch.no_grad():
        expected = network(torch.from_numpy(examples))
    first = expected[0] if isinstance(expected, tuple) else expected
    _check(buffer.getvalue(), examples, first.numpy(), _MOST_FLOAT_ERROR)
    return buffer.getvalue()


def to_int8(model: bytes, examples: Array, log: Log) -> bytes:
    """Quantise all but the last layer, whose rounding would show as steps in the angles."""
    import onnx

    graph = onnx.load_from_string(model)
    last = [node.name for node in graph.graph.node if node.op_type in ("Conv", "Gemm")][-1]
    batches = iter(np.array_split(examples, max(len(examples) // 16, 1)))

    class Examples(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, Array] | None:
            return next(({INPUT: batch} for batch in batches), None)

    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "int8.onnx"
        logging.disable(logging.WARNING)  # advice on pre-processing that these graphs do not need
        try:
            quantization.quantize_static(
                graph,
                target,
                Examples(),
                op_types_to_quantize=["Conv", "Gemm", "Add", "Relu", "Transpose", "Flatten"],
                nodes_to_exclude=[last],
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                # Without VNNI, x86 sums pairs of products in 16 bits: 8-bit weights would overflow.
                reduce_range=True,
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
            )
        finally:
            logging.disable(logging.NOTSET)
        quantised = target.read_bytes()
    expected = Runtime().load(model).run(examples)
    log(f"int8 differs by {_check(quantised, examples, expected, _MOST_INT8_ERROR):.2%}")
    return quantised


def _check(model: bytes, examples: Array, expected: Array, most: float) -> float:
    error = float(abs(Runtime().load(model).run(examples) - expected).mean() / expected.std())
    if not error < most:
        raise ModelError(f"the exported network differs by {error:.2%}, more than {most:.2%}")
    return error
