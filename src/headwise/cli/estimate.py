"""`headwise estimate`."""

import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from headwise.cli import options
from headwise.cli.console import Failures, with_progress
from headwise.errors import UsageError


def estimate(
    sources: Annotated[
        list[str] | None,
        Argument(help="Pictures, folders, patterns, videos, webcam:N, realsense or a recording."),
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
    layout: Annotated[
        Literal["headwise", "openface"], Option("--format", help="The columns to write.")
    ] = "headwise",
    fps: options.Fps = None,
    min_face: options.MinFace = None,
    smoothing: options.Smoothing = "zero-lag",
    raw: options.Raw = False,
    camera_tilt: options.CameraTilt = None,
    neutral: options.Neutral = None,
    opentrack: options.Opentrack = None,
    threads: options.Threads = 1,
    provider: Annotated[str, Option(help="ONNX Runtime's provider.")] = "CPUExecutionProvider",
) -> None:
    """Write one row for each head in pictures, video or depth."""
    from headwise.cli.inputs import protect
    from headwise.io.clips import Reader
    from headwise.io.opentrack import OpentrackSender
    from headwise.io.rows import Layout
    from headwise.io.tables import NothingDoneError, check_table_name, open_table
    from headwise.poses.table import TableBuilder
    from headwise.recording.loop import process
    from headwise.recording.settings import Settings
    from headwise.recording.sources import gather
    from headwise.reports.annotation import Annotations

    if output:
        check_table_name(output)
    if report and report.suffix.lower() not in (".html", ".htm"):
        report /= "report.html"
    rig, failures = options.make_rig(camera, fov, depth_camera, depth_scale), Failures()
    alignment = options.make_alignment(camera_tilt, neutral)
    settings = Settings(model, min_face, rig, alignment, smoothing, fps)
    clips = gather(Reader(rig, depth, fps, colour=bool(annotate)), sources or [], failures)
    if layout == "openface" and sum(len(clip.sources) for clip in clips) > 1:
        raise UsageError("OpenFace's columns do not name the source: give one video or picture")
    if report:
        if not all(clip.timed for clip in clips):
            raise UsageError("--report is for video; give --fps for a folder of frames")
        from headwise.reports.video_report import write_video_report
    annotations = annotate and Annotations(annotate, clips)
    drawn = annotations.paths.values() if annotations else ()
    protect([output, report, *drawn], clips, [camera, depth_camera, Path(model)])
    estimator = settings.estimator(threads, provider)
    columns = Layout(layout == "openface", any(clip.has_depth for clip in clips), raw)
    reported = Layout(raw=True)  # smoothing would shrink quick small gestures
    collected, frames = TableBuilder(reported.columns), 0

    with open_table(output, columns.columns) as write, ExitStack() as run:
        sender = run.enter_context(closing(OpentrackSender(opentrack))) if opentrack else None
        for clip in clips:
            results = process(clip, estimator, settings, failures, keep_pixels=bool(annotate))
            with ExitStack() as stack:
                draw = annotations and stack.enter_context(annotations.writing(clip))
                if clip.live:  # Ctrl-C is how a recording ends
                    stack.enter_context(suppress(KeyboardInterrupt))
                for result in with_progress(results, clip, not output and sys.stdout.isatty()):
                    frames += 1
                    for row in result.rows(columns):
                        write(row)
                    if draw:
                        draw(result.frame, result.heads)
                    if report:
                        collected.extend(result.rows(reported))
                    if sender:
                        sender.send(result.heads)
                    if clip.live:
                        sys.stdout.flush()
        if not frames:
            raise NothingDoneError
    if report and frames:
        write_video_report(report, collected.table(), failures.messages)
    failures.exit()
