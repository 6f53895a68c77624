"""Run a clip through the estimator or the tracker."""

from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

from headwise.errors import InputError
from headwise.estimation.estimator import Estimator
from headwise.frame import Frame
from headwise.head import Head
from headwise.io.clips import Clip
from headwise.tracking.smoothing import without_lag
from headwise.tracking.tracker import Tracker

Smoothing: TypeAlias = Literal["zero-lag", "live", "none"]


def process(
    clip: Clip,
    estimator: Estimator,
    on_error: Callable[[InputError], None],
    smoothing: Smoothing = "zero-lag",
    keep_pixels: bool = False,
) -> Iterator[tuple[Frame, list[Head]]]:
    """Each frame with its heads. Bad input goes to `on_error`, and costs only itself."""
    tracker = Tracker(estimator, smooth=smoothing != "none") if clip.timed else None

    def estimates() -> Iterator[tuple[Frame, float, list[Head]]]:
        for frame in clip.read():
            if isinstance(frame, InputError):
                on_error(frame)
                continue
            try:
                heads = tracker.update_frame(frame) if tracker else estimator.estimate_frame(frame)
            except InputError as error:
                named = InputError(f"{frame.source}: {error}")
                if frame.source == clip.name:  # every frame of this file would say the same
                    raise named from error
                on_error(named)
                continue
            if not keep_pixels:  # frames may wait for smoothing, and pixels are large
                frame = Frame(
                    None, None, frame.camera, None, frame.source, frame.index, frame.time_s
                )
            yield frame, frame.time_s or 0.0, heads

    looks_ahead = clip.timed and not clip.live and smoothing == "zero-lag"
    try:
        for frame, _, heads in without_lag(estimates()) if looks_ahead else estimates():
            yield frame, heads
    except InputError as error:
        on_error(error)
