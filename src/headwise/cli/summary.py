"""`headwise summary`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from headwise.cli import options


def summary(
    sources: options.VideosOrPoses = None,
    output: options.Output = None,
    pairs: Annotated[
        Path | None, Option(help="Also write a table with a row for each pair seen together.")
    ] = None,
    away_deg: options.AwayDeg = 30.0,
    away_after: options.AwayAfter = 2.0,
    neutral: options.UsualPose = None,
    min_confidence: options.MinConfidence = None,
    model: options.Model = "default",
    camera: options.CameraFile = None,
    fov: options.Fov = None,
    fps: options.Fps = None,
    rate: options.Rate = None,
    min_face: options.MinFace = None,
    people: options.People = None,
) -> None:
    """Write one row for each person: time seen, usual pose, movement, gestures and time away."""
    from headwise.analysis.attention.rules import Rules
    from headwise.analysis.rows import PAIR_COLUMNS, PERSON_COLUMNS, Questions
    from headwise.cli.videos import Videos
    from headwise.io.clips import Clip
    from headwise.io.rows import Row
    from headwise.io.tables import NothingDoneError, open_table
    from headwise.recording.settings import Settings

    usual = options.make_alignment(None, neutral).neutral
    questions = Questions(Rules.checked(away_deg, away_after, usual), min_confidence)
    settings = Settings(
        model, min_face, options.make_rig(camera, fov), fps=fps, rate=rate, people=people
    )
    videos, pair_rows, done = Videos(sources or [], settings), list[Row](), False
    videos.protect([output, pairs], [camera])
    of_person, of_pair = videos.columns(PERSON_COLUMNS), videos.columns(PAIR_COLUMNS)
    with open_table(pairs, of_pair) if pairs else nullcontext() as write_pair:
        with open_table(output, of_person) as write:
            for video in videos:
                poses = videos.tracked(video) if isinstance(video, Clip) else video
                done |= bool(len(poses))
                for row in questions.people(poses):
                    write(row[: len(of_person)])
                pair_rows += questions.pairs(poses) if pairs else []
            if not done:
                raise NothingDoneError
        if write_pair:
            if not done:
                raise NothingDoneError
            for row in pair_rows:
                write_pair(row[: len(of_pair)])
    videos.failures.exit()
