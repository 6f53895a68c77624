"""The one loop over frames, shared by `track`, the commands and the live page."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from headwise.errors import InputError
from headwise.estimation.alignment import Alignment
from headwise.estimation.estimator import Estimator
from headwise.frame import Frame
from headwise.head import Head, changed
from headwise.io.clips import Clip
from headwise.io.rows import Layout, Row
from headwise.recording.settings import Settings, Smoothing
from headwise.tracking.hindsight import Hindsight, Shown
from headwise.tracking.smoothing import filtered, without_lag
from headwise.tracking.tracker import Tracker

type OnError = Callable[[InputError], None]
type Progress = Callable[[Iterable[Any]], Iterator[Any]]
"""Passes on one item for each frame, and may show how far they have got."""


class FrameResult(NamedTuple):
    frame: Frame
    heads: list[Head]
    made_with: str | None  # the provenance, with the first head of each source

    def rows(self, layout: Layout) -> Iterator[Row]:
        return layout.rows(*self)


class _Describer:
    """Gives the provenance with the first head of a source, and whenever it changes."""

    def __init__(self, settings: Settings, smoothing: Smoothing | None) -> None:
        self._settings, self._smoothing = settings, smoothing
        self._described: object = None

    def result(self, shown: Shown, alignment: Alignment, scale: float = 1.0) -> FrameResult:
        frame, (width, height), heads = shown
        if not heads or self._described == (state := (frame.source, shown.size, alignment)):
            return FrameResult(frame, heads, None)
        self._described, size = state, (round(width * scale), round(height * scale))
        camera = frame.camera and frame.camera.scaled((width, height), size)
        settings = self._settings
        if alignment != settings.alignment:
            settings = replace(settings, alignment=alignment)
        return FrameResult(frame, heads, str(settings.provenance(size, camera, self._smoothing)))


class Stream:
    """Answers each frame at once. With no smoothing they are stills, and not tracked."""

    def __init__(
        self, estimator: Estimator, settings: Settings, smoothing: Smoothing | None
    ) -> None:
        self._estimator, self._settings, self._smoothing = estimator, settings, smoothing
        options = {"smooth": settings.filter_strength, "people": settings.people}
        self.tracker = Tracker(estimator, **options) if smoothing else None  # type: ignore[arg-type]
        self.describe_again()

    def switch(self, estimator: Estimator, settings: Settings) -> None:
        """Go on with another model, and the same people."""
        self._estimator, self._settings = estimator, settings
        if self.tracker:
            self.tracker.estimator = estimator
        self.describe_again()

    def describe_again(self) -> None:
        """Give the provenance with the next head, which starts a new table."""
        self._describer = _Describer(self._settings, self._smoothing)

    def step(self, frame: Frame, scale: float = 1.0) -> FrameResult:
        """`scale` is how many times as large as the frame the picture that it was made from is."""
        tracker = self.tracker
        heads = tracker.update_frame(frame) if tracker else self._estimator.estimate_frame(frame)
        alignment = (tracker or self._estimator).alignment
        return self._describer.result(Shown(frame, frame.size, heads), alignment, scale)


def process(
    clip: Clip,
    estimator: Estimator,
    settings: Settings,
    on_error: OnError,
    progress: Progress = iter,
) -> Iterator[FrameResult]:
    """Each frame with its heads. Bad input goes to `on_error`, and costs only itself.

    A video file's frames come once all of it has been read.
    """
    try:
        if clip.timed and not clip.live:
            yield from _in_hindsight(clip, estimator, settings, on_error, progress)
        else:
            smoothing = "live" if settings.smoothing == "zero-lag" else settings.smoothing
            stream = Stream(estimator, settings, smoothing if clip.timed else None)
            yield from progress(_each_frame(clip, stream.step, on_error))
    except InputError as error:
        on_error(error)


def _in_hindsight(
    clip: Clip, estimator: Estimator, settings: Settings, on_error: OnError, progress: Progress
) -> Iterator[FrameResult]:
    with TemporaryFile() as spool:
        hindsight = Hindsight(estimator, spool)
        try:
            for _ in progress(_each_frame(clip, hindsight.add, on_error)):
                pass
        except Exception, KeyboardInterrupt:
            yield from _decided(hindsight, settings)  # what a truncated video did give
            raise
        yield from progress(_decided(hindsight, settings))


def _decided(hindsight: Hindsight, settings: Settings) -> Iterator[FrameResult]:
    frames, people = hindsight.decide(settings.people)
    timed = (
        (s, s.frame.time_s or 0.0, [h for h in s.heads if h.track_id in people]) for s in frames
    )
    smoothed = filtered(timed, settings.filter_strength)
    if settings.smoothing == "zero-lag" and settings.filter_strength:
        smoothed = without_lag(smoothed, settings.filter_strength)
    describer, alignment = _Describer(settings, settings.smoothing), settings.alignment
    for (frame, size, _), _, heads in smoothed:
        heads = sorted(heads, key=lambda head: people[head.track_id])
        aligned = [alignment.apply(_as_person(head, people[head.track_id])) for head in heads]
        yield describer.result(Shown(frame, size, aligned), alignment)


def _as_person(head: Head, person: int) -> Head:
    return changed(head, track_id=person, raw=head.raw and changed(head.raw, track_id=person))


def _each_frame[T](clip: Clip, step: Callable[[Frame], T], on_error: OnError) -> Iterator[T]:
    last_cause = None
    for frame in clip.read():
        if isinstance(frame, InputError):
            on_error(frame)
            continue
        try:
            result, last_cause = step(frame), None
        except InputError as error:
            if frame.source != clip.name or not clip.timed:
                on_error(InputError(f"{frame.source}: {error}"))
            elif not clip.has_depth:  # every frame of this file would say the same
                raise InputError(f"{frame.source}: {error}") from error
            elif str(error) != last_cause:  # once for a run of such frames
                on_error(InputError(f"{frame.source}: at frame {frame.index}: {error}"))
            last_cause = str(error)
            continue
        yield result
