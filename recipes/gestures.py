"""The gesture model."""

from pathlib import Path

from headwise.analysis.gestures.finding import GestureFinder
from headwise.analysis.gestures.model import GestureModel
from headwise.arrays import Log
from headwise.io.archive import Archive
from headwise.research.training.gestures.build import build_gesture_model
from headwise.research.training.gestures.scoring import clip_f1
from headwise.research.training.gestures.traces import load_traces

TERMS = (
    "Fitted to head motion from BUHMAP (features MIT; the set's own terms not seen), LSE_GFE "
    "(MIT), Kazakh-Russian Sign Language sentences, Hachaj's headset recordings and the Real-life "
    "Trial videos (no licence stated; treat as research use), and to generated motion. "
    "See docs/gestures.md."
)


def build(data: Path, without: str | None, log: Log) -> Archive:
    """Train, and then tell the clip F1 on the test split."""
    traces = load_traces(data / "traces" / "traces.parquet")
    archive = build_gesture_model([t for t in traces if t.source != without], TERMS, log=log)
    finder = GestureFinder(model=GestureModel(archive))
    for (source, kind), f1 in clip_f1(finder, [t for t in traces if t.split == "test"]).items():
        log(f"{source} {kind}: clip F1 {f1:.2f}{', left out of training' * (source == without)}")
    return archive
