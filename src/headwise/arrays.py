"""Type names that every layer shares."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, width and height in pixels."""

Log: TypeAlias = Callable[[str], None]
"""Receives a line of progress; the library itself never prints."""

T = TypeVar("T")


def silent(message: str) -> None:
    """The default `Log`."""


def counted(items: Iterable[T], log: Log, what: str, every: int = 2000) -> Iterable[T]:
    for count, item in enumerate(items, 1):
        yield item
        if count % every == 0:
            log(f"{what}: {count}")
