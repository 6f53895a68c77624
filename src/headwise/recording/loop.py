"""The one loop over frames, shared by `track`, the commands and the live page."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from headwise.errors import InputError
from headwise.estimation.estimator import Estimator
from headwise.frame import Frame
from headwise.head import Head
from headwise.io.clips import Clip
from headwise.io.rows import Layout, Row
from headwise.recording.settings import Settings, Smoothing
from headwise.tracking.smoothing import without_lag
from headwise.tracking.tracker import Tracker

OnError: TypeAlias = Callable[[InputError], None]


class FrameResult(NamedTuple):
    frame: Frame
    heads: list[Head]
    made_with: str | None  # the provenance, with the first head of each source

    def rows(self, layout: Layout) -> Iterator[Row]:
        return layout.rows(*self)


class Stream:
    """Takes one clip's frames in turn. With no smoothing they are stills, and not tracked."""

    def __init__(
        self, estimator: Estimator, settings: Settings, smoothing: Smoothing | None
    ) -> None:
        self._estimator, self._settings, self._smoothing = estimator, settings, smoothing
        strength = 0.0 if smoothing == "none" else settings.smoothing_strength
        self.tracker = Tracker(estimator, smooth=strength) if smoothing else None
        self._described: object = None

    def switch(self, estimator: Estimator, settings: Settings) -> None:
        """Go on with another model, and the same people."""
        self._estimator, self._settings = estimator, settings
        if self.tracker:
            self.tracker.estimator = estimator
        self.describe_again()

    def describe_again(self) -> None:
        """Give the provenance with the next head, which starts a new table."""
        self._described = None

    def step(self, frame: Frame, scale: float = 1.0) -> FrameResult:
        """`scale` is how many times as large as the frame the picture that it was made from is."""
        tracker, made_with = self.tracker, None
        heads = tracker.update_frame(frame) if tracker else self._estimator.estimate_frame(frame)
        alignment = (tracker or self._estimator).alignment
        if heads and self._described != (
            state := (frame.source, frame.pixels.shape[:2], alignment)
        ):
            self._described, (height, width) = state, frame.pixels.shape[:2]
            size = round(width * scale), round(height * scale)
            camera = frame.camera and frame.camera.scaled((width, height), size)
            settings = self._settings
            if alignment != settings.alignment:
                settings = replace(settings, alignment=alignment)
            made_with = str(settings.provenance(size, camera, self._smoothing))
        return FrameResult(frame, heads, made_with)


def process(
    clip: Clip,
    estimator: Estimator,
    settings: Settings,
    on_error: OnError,
) -> Iterator[FrameResult]:
    """Each frame with its heads. Bad input goes to `on_error`, and costs only itself."""
    smoothing = "live" if clip.live and settings.smoothing == "zero-lag" else settings.smoothing
    stream = Stream(estimator, settings, smoothing if clip.timed else None)
    results = _estimates(clip, stream, on_error)
    if clip.timed and smoothing == "zero-lag" and settings.smoothing_strength:
        timed = ((result, result.frame.time_s or 0.0, result.heads) for result in results)
        smoothed = without_lag(timed, settings.smoothing_strength)
        results = (FrameResult(r.frame, heads, r.made_with) for r, _, heads in smoothed)
    try:
        yield from results
    except InputError as error:
        on_error(error)


def _estimates(clip: Clip, stream: Stream, on_error: OnError) -> Iterator[FrameResult]:
    last_cause = None
    for frame in clip.read():
        if isinstance(frame, InputError):
            on_error(frame)
            continue
        try:
            result, last_cause = stream.step(frame), None
        except InputError as error:
            if frame.source != clip.name or not clip.timed:
                on_error(InputError(f"{frame.source}: {error}"))
            elif not clip.has_depth:  # every frame of this file would say the same
                raise InputError(f"{frame.source}: {error}") from error
            elif str(error) != last_cause:  # once for a run of such frames
                on_error(InputError(f"{frame.source}: at frame {frame.index}: {error}"))
            last_cause = str(error)
            continue
        # Frames may wait for smoothing, and pixels are large.
        yield FrameResult(frame.without_pixels(), *result[1:])
