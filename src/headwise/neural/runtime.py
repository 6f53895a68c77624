"""ONNX Runtime sessions, with telemetry off and no access to files."""

import os
from dataclasses import dataclass

from headwise.arrays import Array
from headwise.errors import ModelError, UsageError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at the first import

import onnxruntime

INPUT = "pixels"


class Network:
    """Safe to run from several threads at once."""

    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session = session
        self._outputs = [[output.name] for output in session.get_outputs()]
        self.input_shape = session.get_inputs()[0].shape
        self.output_shape = session.get_outputs()[0].shape

    def run(self, pixels: Array, output: int = 0) -> Array:
        return self._session.run(self._outputs[output], {INPUT: pixels})[0]


@dataclass(frozen=True)
class Runtime:
    threads: int = 1
    providers: tuple[str, ...] = ("CPUExecutionProvider",)

    def load(self, model: bytes) -> Network:
        available = onnxruntime.get_available_providers()
        if missing := [name for name in self.providers if name not in available]:
            raise UsageError(
                f"ONNX Runtime has no provider {', '.join(missing)}; it has {', '.join(available)}"
            )
        onnxruntime.disable_telemetry_events()  # for a program that imported it before us
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.load_model_format", "ONNX")
        # Weights that a graph says lie in other files are looked for where no file can be.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        try:
            session = onnxruntime.InferenceSession(model, options, providers=self.providers)
        except Exception as error:  # its error types derive from Exception directly
            raise ModelError(f"holds a network that cannot be loaded: {error}") from error
        return Network(session)
