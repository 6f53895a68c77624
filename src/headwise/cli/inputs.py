"""Make sure that a command's outputs harm none of its inputs."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from headwise.errors import UsageError
from headwise.io.clips import Clip
from headwise.io.files import refuse_overwrite


def protect(
    outputs: Iterable[Path | None], clips: list[Clip], others: Iterable[Path | None]
) -> None:
    named = [path for path in outputs if path]
    if len({path.resolve() for path in named}) < len(named):
        raise UsageError("two outputs have the same name")
    inputs = [*(file for clip in clips for file in clip.files), *filter(None, others)]
    refuse_overwrite(named, inputs)


def origins(clips: list[Clip]) -> dict[str, str]:
    """What each source's output is made from. No two runs of a camera are the same input."""

    def origin(name: str, clip: Clip) -> str:
        if clip.live:
            return os.urandom(16).hex()
        files = clip.files[:3] if clip.timed or not os.path.isfile(name) else [Path(name)]
        return " ".join(f"{file.name} {_start(file)}" for file in files)

    return {name: origin(name, clip) for clip in clips for name in clip.sources}


def _start(path: Path) -> str:
    """Tells one file from another of the same name, wherever it has been moved."""
    try:
        with path.open("rb") as file:
            return f"{path.stat().st_size} {zlib.crc32(file.read(2**16))}"
    except OSError:
        return ""  # reading it will say why
