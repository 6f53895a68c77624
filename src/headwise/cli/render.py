"""`headwise render`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headwise.cli.console import say
from headwise.errors import UsageError, import_extra


def render(
    heads: Annotated[Path, Argument(help="The folder of 3D heads.")],
    output: Annotated[Path, Option("-o", "--output", help="A new folder.")],
    subjects: Annotated[int, Option(min=1, help="How many people.")] = 12,
    frames: Annotated[int, Option(min=1, help="Poses of each.")] = 150,
) -> None:
    """Render a labelled colour and depth data set of synthetic people."""
    import_extra("numba", "train")
    from headwise.research.synthesis.people import People
    from headwise.research.synthesis.subjects import write_subjects

    if output.exists() and any(output.iterdir()):
        raise UsageError(f"{output}: is not empty; choose a new folder")
    write_subjects(People(heads), output, subjects, frames, say)
