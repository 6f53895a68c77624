"""`headwise gestures`."""

import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument

from headwise.cli import options
from headwise.cli.console import Failures, with_progress
from headwise.errors import UsageError


def gestures(
    sources: Annotated[
        list[str] | None, Argument(help="Videos, webcam:N, or a folder of frames with --fps.")
    ] = None,
    output: options.Output = None,
    model: options.Model = "default",
    depth: options.Depth = None,
    depth_scale: options.DepthScale = None,
    camera: options.CameraFile = None,
    fov: options.Fov = None,
    depth_camera: options.DepthCameraFile = None,
    fps: options.Fps = None,
    min_face: options.MinFace = None,
) -> None:
    """List each person's nods, shakes and tilts."""
    from headwise.analysis.gestures.detector import GestureDetector
    from headwise.cli.inputs import protect
    from headwise.io.clips import Reader
    from headwise.io.rows import GESTURE_COLUMNS, gesture_row
    from headwise.io.tables import NothingDoneError, open_table
    from headwise.recording.loop import process
    from headwise.recording.settings import Settings
    from headwise.recording.sources import gather

    rig, failures = options.make_rig(camera, fov, depth_camera, depth_scale), Failures()
    settings = Settings(model, min_face, rig, smoothing="none", fps=fps)
    clips = gather(Reader(rig, depth, fps), sources or [], failures)
    if still := next((clip for clip in clips if not clip.timed), None):
        raise UsageError(f"{still.name}: gestures need video; give --fps for a folder of frames")
    protect([output], clips, [camera, depth_camera, Path(model)])
    estimator, frames = settings.estimator(), 0
    with open_table(output, GESTURE_COLUMNS) as write:
        for clip in clips:
            detector, results = GestureDetector(), process(clip, estimator, settings, failures)
            with suppress(KeyboardInterrupt) if clip.live else nullcontext():
                for frame, heads, _ in with_progress(
                    results, clip, not output and sys.stdout.isatty()
                ):
                    frames += 1
                    for gesture in detector.update(heads, frame.time_s or 0.0):
                        write(gesture_row(clip.name, gesture))
                        sys.stdout.flush()
            for gesture in detector.finish():
                write(gesture_row(clip.name, gesture))
        if not frames:
            raise NothingDoneError
    failures.exit()
