"""`headwise report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from headwise.cli import options


def report(
    output: Annotated[Path, Option("-o", "--output", help="The .html page to write.")],
    sources: options.VideosOrPoses = None,
    faces: options.Faces = True,
    video: Annotated[
        Path | None, Option(help="A table's video, or a folder of them, if it has moved.")
    ] = None,
    away_deg: options.AwayDeg = 30.0,
    away_after: options.AwayAfter = 2.0,
    neutral: options.UsualPose = None,
    zones: options.Zones = None,
    min_confidence: options.MinConfidence = None,
    model: options.Model = "default",
    camera: options.CameraFile = None,
    fov: options.Fov = None,
    fps: options.Fps = None,
    rate: options.Rate = None,
    min_face: options.MinFace = None,
    people: options.People = None,
) -> None:
    """Write one offline page: the people, and a timeline of angles, gestures and attention."""
    from headwise.analysis.attention.rules import Rules
    from headwise.cli.videos import Videos
    from headwise.io.clips import Clip
    from headwise.recording.settings import Settings
    from headwise.reports.video_report import VideoReport, sources_of

    rules = Rules.checked(
        away_deg, away_after, options.make_alignment(None, neutral).neutral, zones
    )
    page = VideoReport(output, faces, video, rules, min_confidence)
    settings = Settings(
        model, min_face, options.make_rig(camera, fov), fps=fps, rate=rate, people=people
    )
    videos, found = Videos(sources or [], settings), []
    videos.protect([output], [camera, zones, video])
    for item in videos:
        poses = videos.tracked(item) if isinstance(item, Clip) else item
        found += sources_of(poses, videos.latest_table)
    if found:
        page.write(found, videos.failures.messages)
    videos.failures.exit()
