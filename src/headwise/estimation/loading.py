"""From a model file to the stages that it holds."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from headwise.depth.shape import FaceShape
from headwise.errors import ModelError, reading
from headwise.io.archive import Archive
from headwise.neural.model import NeuralModel
from headwise.neural.runtime import Runtime
from headwise.stages import Model


class DepthStage(NamedTuple):
    shape: FaceShape
    model: Callable[[], Model]  # loaded when it is first needed


class Stages(NamedTuple):
    colour: Model
    depth: DepthStage | None = None
    uses_blas: bool = False


def load_stages(archive: Archive, runtime: Runtime, name: object = "the model") -> Stages:
    def neural(channel: str) -> Model:
        with reading(name, "a model", ModelError):
            return NeuralModel(archive, runtime, channel)  # type: ignore[arg-type]

    with reading(name, "a model", ModelError):
        kind = archive.description["kind"]
        if kind == "neural":
            shape = FaceShape(**archive.arrays("shape"))
            return Stages(neural("colour"), DepthStage(shape, cache(lambda: neural("depth"))))
        if kind == "classical":
            from headwise.classical.model import ClassicalModel  # slow to import

            return Stages(ClassicalModel(archive, runtime), uses_blas=True)
        raise ModelError(f"is of the kind '{kind}', which this headwise does not know")
