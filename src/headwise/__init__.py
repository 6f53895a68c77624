"""Which way every head in a photo, video or depth frame is facing."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from headwise.analysis.attention.monitor import AttentionMonitor as AttentionMonitor
    from headwise.analysis.attention.rules import Event as Event
    from headwise.analysis.gestures.detector import GestureDetector as GestureDetector
    from headwise.analysis.gestures.finding import Gesture as Gesture
    from headwise.analysis.gestures.tables import RecordedGesture as RecordedGesture
    from headwise.analysis.summary import PairSummary as PairSummary
    from headwise.analysis.summary import PersonSummary as PersonSummary
    from headwise.errors import HeadwiseError as HeadwiseError
    from headwise.errors import InputError as InputError
    from headwise.errors import ModelError as ModelError
    from headwise.errors import UsageError as UsageError
    from headwise.estimation.alignment import Alignment as Alignment
    from headwise.estimation.estimator import Estimator as Estimator
    from headwise.geometry.camera import Camera as Camera
    from headwise.head import Head as Head
    from headwise.poses.provenance import Provenance as Provenance
    from headwise.recording.recording import Recording as Recording
    from headwise.recording.tracking import track as track
    from headwise.reports.drawing import draw as draw
    from headwise.research.evaluation.api import cross_validate as cross_validate
    from headwise.research.evaluation.api import evaluate as evaluate
    from headwise.research.evaluation.result import Evaluation as Evaluation
    from headwise.research.training.classical import train as train
    from headwise.research.training.recipe import Recipe as Recipe
    from headwise.tracking.tracker import Tracker as Tracker

__version__ = "0.3.0"

# Imported on first use, so that `import headwise` loads nothing heavy.
_HOMES = {
    "Alignment": "estimation.alignment",
    "AttentionMonitor": "analysis.attention.monitor",
    "Camera": "geometry.camera",
    "Estimator": "estimation.estimator",
    "Evaluation": "research.evaluation.result",
    "Event": "analysis.attention.rules",
    "Gesture": "analysis.gestures.finding",
    "GestureDetector": "analysis.gestures.detector",
    "Head": "head",
    "HeadwiseError": "errors",
    "InputError": "errors",
    "ModelError": "errors",
    "PairSummary": "analysis.summary",
    "PersonSummary": "analysis.summary",
    "Provenance": "poses.provenance",
    "Recipe": "research.training.recipe",
    "RecordedGesture": "analysis.gestures.tables",
    "Recording": "recording.recording",
    "Tracker": "tracking.tracker",
    "UsageError": "errors",
    "cross_validate": "research.evaluation.api",
    "draw": "reports.drawing",
    "evaluate": "research.evaluation.api",
    "track": "recording.tracking",
    "train": "research.training.classical",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'headwise' has no attribute '{name}'")
    from headwise.errors import needing_libraries

    with needing_libraries(f"headwise.{name}"):
        return getattr(importlib.import_module(f"headwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
