"""The `headwise` command. Commands import what they need when they run, so start-up is quick."""

import io
import os
import sys
import warnings
from typing import Annotated

import typer

from headwise import __version__
from headwise.cli import (
    attention,
    batch,
    demo,
    estimate,
    evaluate,
    gestures,
    live,
    people,
    render,
    report,
    summary,
    train,
)
from headwise.cli.console import complain
from headwise.errors import HeadwiseError, UsageError, describe, needing_libraries

app = typer.Typer(
    help="Tell which way every head in a photo, video or depth frame is facing.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    estimate.estimate,
    people.people,
    gestures.gestures,
    attention.attention,
    summary.summary,
    report.report,
    live.live,
    batch.batch,
    train.train,
    evaluate.evaluate,
    train.train_networks,
    render.render,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"headwise {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    warnings.filterwarnings("ignore", module="PIL")  # headwise has its own limits and messages


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # tables are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        with needing_libraries("this"):
            app(prog_name="headwise")
    except HeadwiseError as error:
        complain(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except (OSError, MemoryError) as error:
        complain(f"{getattr(error, 'filename', None) or 'cannot finish'}: {describe(error)}")
        # Python would try to flush a full standard output again at exit, and say so again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
