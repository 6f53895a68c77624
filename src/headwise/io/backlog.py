"""Pictures that wait to be drawn on while smoothing looks ahead."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from headwise.errors import InputError
from headwise.frame import Frame
from headwise.limits import MAX_BACKLOG_BYTES

type Read = Callable[[], Iterator[Frame | InputError]]


def with_pictures(read: Read) -> Iterator[Frame | InputError]:
    """The frames of `read`, each with a `picture` that outlives its pixels. Fetch them in order.

    Pictures are held up to a number of bytes. Those beyond it come from a second reading.
    """
    backlog = _Backlog(read)
    for number, frame in enumerate(read()):
        if isinstance(frame, Frame):
            with suppress(InputError):  # fetching will raise it, and cost only the drawing
                backlog.hold(number, frame)
            frame = replace(frame, picture=partial(backlog.fetch, number, frame.source))
        yield frame


class _Backlog:
    def __init__(self, read: Read) -> None:
        self._held: deque[tuple[int, Any]] = deque()
        self._bytes = 0
        self._read = read
        self._again: Iterator[tuple[int, Frame | InputError]] | None = None

    def hold(self, number: int, frame: Frame) -> None:
        if self._bytes < MAX_BACKLOG_BYTES:
            self._held.append((number, picture := frame.shown()))
            self._bytes += picture.nbytes

    def fetch(self, number: int, source: str) -> Any:
        while self._held and self._held[0][0] < number:
            self._bytes -= self._held.popleft()[1].nbytes
        if self._held and self._held[0][0] == number:
            return self._held[0][1]
        self._again = self._again or enumerate(self._read())
        frame = next((frame for place, frame in self._again if place == number), None)
        if not isinstance(frame, Frame):
            raise InputError(f"{source}: changed while it was being read")
        self._held.appendleft((number, picture := frame.shown()))
        self._bytes += picture.nbytes
        return picture
