"""`headwise batch`."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from headwise.cli import options
from headwise.cli.console import Progress, complain, say

_SHOWN = 20


def batch(
    tree: Annotated[Path, Argument(help="A folder; the folders in it are read too.")],
    output: Annotated[
        Path,
        Option("-o", "--output", help="One .csv, .jsonl or .parquet table, or a folder of tables."),
    ],
    table_format: Annotated[
        Literal["csv", "jsonl", "parquet"], Option("--format", help="Of the tables in a folder.")
    ] = "csv",
    workers: Annotated[int | None, Option(min=1, help="Processes; by default one a core.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler instead.")
    ] = None,
    model: options.Model = "default",
    camera: options.CameraFile = None,
    fov: options.Fov = None,
    rate: options.Rate = None,
    min_face: options.MinFace = None,
    people: options.People = None,
    smoothing: options.Smoothing = "zero-lag",
    smoothing_strength: options.SmoothingStrength = 1.0,
    raw: options.Raw = False,
    camera_tilt: options.CameraTilt = None,
    neutral: options.Neutral = None,
    gestures: Annotated[
        bool, Option("--gestures", help="Also write the study's gestures.")
    ] = False,
    attention: Annotated[bool, Option("--attention", help="Also write its events.")] = False,
    summarise: Annotated[
        bool, Option("--summary", help="Also write a row for each person, and for each pair.")
    ] = False,
    openface: Annotated[
        bool, Option("--openface", help="Also write OpenFace's columns for each video.")
    ] = False,
    min_confidence: options.MinConfidence = None,
    away_deg: options.AwayDeg = 30.0,
    away_after: options.AwayAfter = 2.0,
    zones: options.Zones = None,
) -> None:
    """Process every video and photo in a tree. Run it again to resume."""
    from headwise.analysis.attention.rules import Rules
    from headwise.analysis.rows import Questions
    from headwise.batch.analyses import analyses
    from headwise.batch.runners import on_cluster, on_this_machine
    from headwise.batch.study import Study
    from headwise.estimation.estimator import Estimator
    from headwise.io.archive import model_path
    from headwise.io.rows import Layout
    from headwise.recording.settings import Settings

    Estimator(model, min_face=min_face)  # a bad model fails once here, not in every job
    model = str(model_path(model).absolute()) if os.path.isfile(model) else model
    rig, alignment = options.make_rig(camera, fov), options.make_alignment(camera_tilt, neutral)
    settings = Settings(
        model, min_face, rig, alignment, smoothing, None, rate, smoothing_strength, people
    )
    questions = Questions(Rules.checked(away_deg, away_after, None, zones), min_confidence)
    asked = {"gestures": gestures, "attention": attention or zones, "openface": openface}
    names = [name for name in asked if asked[name]] + ["summary", "pairs"] * summarise
    layout = Layout(raw=raw)
    tables = analyses(names, questions, layout)
    study = Study(tree, output, settings, f".{table_format}", layout, tables)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    runner = (
        partial(on_cluster, cluster, say)
        if cluster
        else partial(on_this_machine, workers or cores or 1)
    )
    with Progress(str(tree), "files") as progress:
        summary = study.run(runner, progress.update)
    for source, cause in summary.failures[:_SHOWN]:
        complain(f"{source}: {cause}")
    say(f"{summary.files} files, {summary.reused} done earlier, {len(summary.failures)} failed")
    if counts := summary.passed_over.most_common():
        say(f"Passed over: {', '.join(f'{count} {suffix}' for suffix, count in counts)}")
    if summary.set_aside:
        say(f"No longer current, so set aside in {study.aside_folder}: {_some(summary.set_aside)}")
    if summary.left_changed:
        say(f"No longer current, but left since you changed them: {_some(summary.left_changed)}")
    if summary.failures:
        say(f"The failures are listed in {study.failures_path}")
        raise Exit(1)


def _some(names: list[str]) -> str:
    more = len(names) - _SHOWN
    return ", ".join(names[:_SHOWN]) + f" and {more} more" * (more > 0)
