"""`headwise estimate`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from headwise.cli import options
from headwise.cli.console import Failures, complain, progress_of
from headwise.errors import InputError, UsageError

if TYPE_CHECKING:
    from headwise.io.clips import Clip
    from headwise.recording.loop import FrameResult
    from headwise.reports.annotation import Annotations


def estimate(
    sources: Annotated[
        list[str] | None,
        Argument(help="Pictures, folders, patterns, videos, -, addresses, webcam:N or realsense."),
    ] = None,
    output: options.Output = None,
    model: options.Model = "default",
    depth: options.Depth = None,
    depth_scale: options.DepthScale = None,
    camera: options.CameraFile = None,
    fov: options.Fov = None,
    depth_camera: options.DepthCameraFile = None,
    annotate: Annotated[
        Path | None, Option(help="Draw the heads: a picture, a video, or a folder for several.")
    ] = None,
    report: Annotated[
        Path | None, Option(help="For video: an .html page, or a folder to hold report.html.")
    ] = None,
    faces: options.Faces = True,
    layout: Annotated[
        Literal["headwise", "openface"], Option("--format", help="The columns to write.")
    ] = "headwise",
    fps: options.Fps = None,
    rate: options.Rate = None,
    min_face: options.MinFace = None,
    people: options.People = None,
    smoothing: options.Smoothing = "zero-lag",
    smoothing_strength: options.SmoothingStrength = 1.0,
    raw: options.Raw = False,
    camera_tilt: options.CameraTilt = None,
    neutral: options.Neutral = None,
    opentrack: options.Opentrack = None,
    threads: options.Threads = 1,
    provider: Annotated[str, Option(help="ONNX Runtime's provider.")] = "CPUExecutionProvider",
) -> None:
    """Write one row for each head in pictures, video or depth."""
    from headwise.cli.inputs import origins, protect
    from headwise.io.opentrack import OpentrackSender
    from headwise.io.ownership import claiming
    from headwise.io.rows import Layout
    from headwise.io.tables import NothingDoneError, check_table_name, open_table
    from headwise.poses.openface import OpenFaceRows
    from headwise.poses.table import TableBuilder
    from headwise.recording.loop import process
    from headwise.recording.settings import Settings
    from headwise.recording.sources import gather
    from headwise.reports.annotation import Annotations
    from headwise.reports.page import PAGE_SUFFIXES

    if output:
        check_table_name(output)
    page = (
        report if not report or report.suffix.lower() in PAGE_SUFFIXES else report / "report.html"
    )
    rig, failures = options.make_rig(camera, fov, depth_camera, depth_scale), Failures()
    alignment = options.make_alignment(camera_tilt, neutral)
    settings = Settings(
        model, min_face, rig, alignment, smoothing, fps, rate, smoothing_strength, people
    )
    reader = settings.reader(depth, colour=bool(annotate), notify=complain)
    clips = gather(reader, sources or [], failures)
    if layout == "openface" and sum(len(clip.sources) for clip in clips) > 1:
        raise UsageError("OpenFace's columns do not name the source: give one video or picture")
    if page and not all(clip.timed for clip in clips):
        raise UsageError("--report is for video; give --fps for a folder of frames")
    annotations = Annotations(annotate, clips) if annotate else None
    drawn = annotations.paths if annotations else {}
    protect([output, page, *drawn.values()], clips, [camera, depth_camera, Path(model)])
    made_from = origins(clips) if annotate or page != report else {}
    unnamed = {path: made_from.get(name, name) for name, path in drawn.items() if path != annotate}
    if page and page != report:
        unnamed[page] = " ".join(made_from.values())

    ours = Layout(evidence=any(clip.has_depth for clip in clips), raw=raw)
    still = not any(clip.timed or (clip.length or 1) > 1 for clip in clips)
    openface = OpenFaceRows(ours.columns, still) if layout == "openface" else None
    reported = Layout(raw=True)  # smoothing would shrink quick small gestures
    collected, frames = TableBuilder(reported.columns), 0
    with claiming(unnamed), ExitStack() as run:
        estimator = settings.estimator(threads, provider)
        sender = run.enter_context(closing(OpentrackSender(opentrack))) if opentrack else None
        with open_table(output, (openface or ours).columns) as write:
            for clip in clips:
                progress = progress_of(clip, not output and sys.stdout.isatty())
                with (
                    _drawing(annotations, clip, failures) as draw,
                    suppress(KeyboardInterrupt) if clip.live else nullcontext(),  # its normal end
                ):
                    for result in process(clip, estimator, settings, failures, progress):
                        frames += 1
                        rows = result.rows(ours)
                        for row in chain.from_iterable(map(openface, rows)) if openface else rows:
                            write(row)
                        draw(result)
                        if page:
                            collected.extend(result.rows(reported))
                        if sender:
                            sender.send(result.heads, lambda _: alignment)
                        if clip.live:
                            sys.stdout.flush()
            if not frames:
                raise NothingDoneError
        if page and frames:
            from headwise.reports.video_report import VideoReport, sources_of

            VideoReport(page, faces).write(sources_of(collected.table()), failures.messages)
    failures.exit()


@contextmanager
def _drawing(
    annotations: Annotations | None, clip: Clip, failures: Failures
) -> Iterator[Callable[[FrameResult], None]]:
    """What cannot be drawn costs that picture or video, and never a row."""
    with ExitStack() as files:
        paint = annotations and files.enter_context(annotations.writing(clip))
        fault: InputError | None = None

        def draw(result: FrameResult) -> None:
            nonlocal fault
            try:
                if paint and not fault:
                    paint(result.frame, result.heads)
            except InputError as error:
                failures(error)
                fault = error if clip.timed else None

        yield draw
        if fault:  # leaving through the error discards the unfinished video
            with suppress(InputError), files.pop_all():
                raise fault
