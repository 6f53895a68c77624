"""Errors that headwise raises. Each is also the built-in that a caller would expect."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

_PACKAGES = {
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "pi_heif": "pi-heif",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


class HeadwiseError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(HeadwiseError, ValueError):
    """A picture, video, depth map, calibration or data set cannot be used."""


class TruncatedError(InputError):
    """Raised after the readable frames of a damaged video have been given."""


class ModelError(HeadwiseError, ValueError):
    """A model is unknown, damaged, too new, or cannot run here."""


class UsageError(HeadwiseError, ValueError):
    """The options contradict each other, or would destroy data."""


class MissingExtraError(HeadwiseError, ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({error}): "
            f"in headwise's source folder, run pip install '.[{extra}]'"
        ) from error


@contextmanager
def needing_libraries(purpose: str) -> Iterator[None]:
    """Name the package to install, where the small install has left one out."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        package = _PACKAGES.get(module, module)
        raise MissingExtraError(f"{purpose} needs {package}: pip install {package}") from error


def require(module: str, purpose: str) -> ModuleType:
    with needing_libraries(purpose):
        return importlib.import_module(module)


def describe(error: BaseException) -> str:
    """An error's cause, without the errno and path that OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


@contextmanager
def reading(name: object, what: str, kind: type[HeadwiseError] = InputError) -> Iterator[None]:
    """Name the file in whatever a decoder raises: damaged bytes can cause nearly any error."""
    try:
        yield
    except HeadwiseError as error:
        if str(error).startswith(str(name)):
            raise
        raise type(error)(f"{name}: {error}") from error
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else describe(error)
        raise kind(f"{name}: cannot be read as {what}: {cause}") from error
