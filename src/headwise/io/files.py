"""Writing files so that nothing earlier is lost and nothing partial looks whole."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from headwise.errors import UsageError


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """A hidden file with the same suffix, which takes the place of `path` if the block succeeds.

    `durable` waits for the disk, for files whose mere presence later runs trust.
    """
    path = Path(os.path.realpath(path))
    if path.is_fifo() or path.is_char_device():  # renaming would put a file in its place
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}{path.suffix}")
    try:
        yield draft
        if draft.exists():
            if durable:
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
            if path.exists():
                draft.chmod(path.stat().st_mode)  # a private result stays private
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def partial_name(path: Path) -> Path:
    return path.with_name(f"{path.stem}.partial{path.suffix}")


def free_name(path: Path, is_free: Callable[[Path], bool] | None = None) -> Path:
    """`path`, or else the first of `NAME-2.EXT`, `NAME-3.EXT` and so on that is free."""
    names = chain([path], (path.with_stem(f"{path.stem}-{n}") for n in count(2)))
    return next(filter(is_free or (lambda name: not os.path.lexists(name)), names))


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Compares the files themselves, so links and other spellings are caught too."""
    existing = {_identity(path): path for path in outputs if path.exists()}
    for source in inputs if existing else ():
        if source.exists() and (output := existing.get(_identity(source))):
            raise UsageError(
                f"{output}: is an input, and would be overwritten; choose another name"
            )


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
