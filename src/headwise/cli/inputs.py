"""Make sure that a command's outputs harm none of its inputs."""

from collections.abc import Iterable
from pathlib import Path

from headwise.errors import UsageError
from headwise.io.clips import Clip
from headwise.io.files import partial_name, refuse_overwrite


def protect(
    outputs: Iterable[Path | None], clips: list[Clip], others: Iterable[Path | None]
) -> None:
    named = [path for path in outputs if path]
    if len({path.resolve() for path in named}) < len(named):
        raise UsageError("two outputs have the same name")
    inputs = [*(file for clip in clips for file in clip.files), *filter(None, others)]
    refuse_overwrite([*named, *map(partial_name, named)], inputs)
