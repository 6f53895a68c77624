"""Which way every head in a photo, video or depth frame is facing."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from headwise.alignment import Alignment as Alignment
    from headwise.errors import HeadwiseError as HeadwiseError
    from headwise.errors import InputError as InputError
    from headwise.errors import ModelError as ModelError
    from headwise.errors import UsageError as UsageError
    from headwise.estimator import Estimator as Estimator
    from headwise.evaluation.api import cross_validate as cross_validate
    from headwise.evaluation.api import evaluate as evaluate
    from headwise.geometry.camera import Camera as Camera
    from headwise.gestures.detector import Gesture as Gesture
    from headwise.gestures.detector import GestureDetector as GestureDetector
    from headwise.head import Head as Head
    from headwise.tracking.tracker import Tracker as Tracker
    from headwise.training.classical import train as train
    from headwise.training.recipe import Recipe as Recipe

__version__ = "0.2.0"

# Imported on first use, so that `import headwise` loads nothing heavy.
_HOMES = {
    "Alignment": "alignment",
    "Camera": "geometry.camera",
    "Estimator": "estimator",
    "Gesture": "gestures.detector",
    "GestureDetector": "gestures.detector",
    "Head": "head",
    "HeadwiseError": "errors",
    "InputError": "errors",
    "ModelError": "errors",
    "Recipe": "training.recipe",
    "Tracker": "tracking.tracker",
    "UsageError": "errors",
    "cross_validate": "evaluation.api",
    "evaluate": "evaluation.api",
    "train": "training.classical",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'headwise' has no attribute '{name}'")
    return getattr(importlib.import_module(f"headwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
