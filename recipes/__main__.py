"""`python -m recipes NAME DATA`: rebuild a shipped model. Run it again to resume."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from headwise.cli.console import say

Data = Annotated[
    Path, Argument(help="The folder that holds train/, heads/, likeness/ and traces/.")
]
Output = Annotated[Path, Option("-o", "--output", help="The folder to write the model in.")]
SHIPPED = Path(__file__).parents[1] / "src" / "headwise" / "shipped"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def networks(
    data: Data,
    output: Output = SHIPPED,
    checkpoints: Annotated[Path, Option(help="Where the run is kept.")] = Path("runs"),
    only: Annotated[
        Literal["detectors", "screen", "judge", "pose"] | None,
        Option(help="Train just this part, so that several cores can share a run."),
    ] = None,
) -> None:
    """default and accurate."""
    from recipes.networks import build

    build(data, output, checkpoints, only, say)


@app.command()
def people(
    data: Data,
    output: Output = SHIPPED,
    checkpoints: Annotated[Path, Option(help="Where the run is kept.")] = Path("runs/people"),
    only: Annotated[
        Literal["likeness", "whole-head"] | None, Option(help="Train just this network.")
    ] = None,
) -> None:
    """The networks that tell people apart, and follow a head that turns away."""
    from recipes.people import build

    build(data, output, checkpoints, only, say)


@app.command()
def paper(
    name: Literal["svr", "svr-rgbd", "rvm", "rvm-cascade"], data: Data, output: Output = SHIPPED
) -> None:
    """A model that follows one of the papers."""
    from recipes.papers import build_paper_model

    build_paper_model(name, data, say).save(output / f"{name}.headwise")


@app.command()
def gestures(
    data: Data,
    output: Output = SHIPPED,
    without: Annotated[
        Literal["buhmap", "headset", "krsl", "lse"] | None,
        Option(help="Leave this source out, to score on it. No model is written."),
    ] = None,
) -> None:
    """The model of nods, shakes and tilts."""
    from recipes.gestures import build

    archive = build(data, without, say)
    if not without:
        archive.save(output / "gestures.headwise")


app()
