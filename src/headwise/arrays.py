"""Type names that every layer shares."""

from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Box = tuple[float, float, float, float]
"""Left, top, width and height in pixels."""

type Log = Callable[[str], None]
"""Receives a line of progress; the library itself never prints."""


def silent(message: str) -> None:
    """The default `Log`."""


def counted[T](items: Iterable[T], log: Log, what: str, every: int = 2000) -> Iterable[T]:
    for count, item in enumerate(items, 1):
        yield item
        if count % every == 0:
            log(f"{what}: {count}")
