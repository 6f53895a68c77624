"""`headwise.track`."""

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from os import PathLike

from headwise.errors import InputError
from headwise.estimation.alignment import Alignment, Angles
from headwise.io.rows import Layout
from headwise.poses.table import TableBuilder
from headwise.recording.loop import process
from headwise.recording.recording import Recording
from headwise.recording.settings import CameraLike, Settings, Smoothing, make_rig
from headwise.recording.sources import gather


def track(
    source: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    *,
    people: int | None = None,
    model: str | PathLike[str] = "default",
    camera: CameraLike = None,
    fov: float | None = None,
    depth: str | PathLike[str] | None = None,
    depth_scale: float | None = None,
    depth_camera: CameraLike = None,
    fps: float | None = None,
    rate: float | None = None,
    min_face: float | None = None,
    smoothing: Smoothing = "zero-lag",
    smoothing_strength: float = 1.0,
    raw: bool = False,
    camera_tilt: Angles | None = None,
    neutral: Angles | None = None,
    threads: int = 1,
    provider: str = "CPUExecutionProvider",
    on_error: Callable[[InputError], None] | None = None,
) -> Recording:
    """Find every head in a whole video, as `headwise estimate` does.

    Args:
        source: a video, picture, folder or pattern, or a list of them. A camera, such as
            `"webcam"` or an `rtsp://` address, is read until Ctrl-C. None reads `depth` alone.
        people: how many people each video shows, if that is known.
        model: a shipped model's name, or a model file.
        camera: a `Camera` or a calibration file. It puts the results in its axes, with positions.
        fov: the horizontal field of view in degrees, in place of `camera`.
        depth: a depth file, or a folder of them.
        depth_scale: millimetres in one unit of depth.
        depth_camera: for depth that is not registered to the pictures.
        fps: the frame rate of pictures, which makes them one video, or of a bare stream.
        rate: read at most this many frames in a second of video.
        min_face: the smallest face to look for, in pixels.
        smoothing: `"zero-lag"`, which looks ahead, `"live"` or `"none"`.
        smoothing_strength: above 1 is steadier at rest and later in motion.
        raw: add columns with the angles before smoothing.
        camera_tilt: how far the camera is turned right, up and clockwise, in degrees.
        neutral: the yaw, pitch and roll to report as zero.
        threads: the most cores for the model.
        provider: ONNX Runtime's execution provider.
        on_error: is given the error of each input that cannot be read in full, and the rest is
            still done. With `on_error=print`, a truncated video gives the frames that it has.

    Returns:
        The poses, with how they were made.

    Raises:
        InputError: an input cannot be read in full, and there is no `on_error`.
        ModelError: the model is unknown or damaged.
        UsageError: the options contradict each other.

    Example:
        >>> recording = headwise.track("interview.mp4", fov=60)
        >>> recording.gestures()
    """
    problems: list[str] = []

    def failed(error: InputError) -> None:
        if on_error is None:
            raise error
        problems.append(str(error))
        on_error(error)

    rig = make_rig(camera, fov, depth_camera, depth_scale)
    settings = Settings(
        os.fspath(model),
        min_face,
        rig,
        Alignment(camera_tilt, neutral),
        smoothing,
        fps,
        rate,
        smoothing_strength,
        people,
    )
    named = [source] if isinstance(source, str | PathLike) else source or []
    reader = settings.reader(None if depth is None else os.fspath(depth))
    clips = gather(reader, [os.fspath(name) for name in named], failed)
    estimator = settings.estimator(threads, provider)
    layout = Layout(evidence=any(clip.has_depth for clip in clips), raw=raw)
    builder = TableBuilder(layout.columns)
    for clip in clips:
        with suppress(KeyboardInterrupt) if clip.live else nullcontext():
            for result in process(clip, estimator, settings, failed):
                builder.extend(result.rows(layout))
    return Recording(builder.table(), problems)
