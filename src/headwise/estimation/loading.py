"""Models: what turns a frame into heads."""

from os import PathLike

from headwise.errors import ModelError, reading
from headwise.io.archive import Archive, open_archive
from headwise.neural.runtime import Runtime
from headwise.stages import Model


def load_model(model: str | PathLike[str] | Archive, runtime: Runtime) -> Model:
    archive = model if isinstance(model, Archive) else open_archive(model)
    with reading("the model" if model is archive else model, "a model", ModelError):
        kind = archive.description["kind"]
        if kind == "neural":
            from headwise.neural.model import NeuralModel

            return NeuralModel(archive, runtime)
        if kind == "classical":
            from headwise.classical.model import ClassicalModel  # scikit-learn is slow to import

            return ClassicalModel(archive, runtime)
        raise ModelError(f"is of the kind '{kind}', which this headwise does not know")
