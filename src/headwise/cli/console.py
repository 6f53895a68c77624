"""Messages and progress, all on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import typer

_QUIET_FOR_S, _LINE_EVERY_S = 1.0, 10.0


def say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def complain(error: object) -> None:
    say(f"headwise: {error}")


class Failures:
    """Tells of each bad input at once, and sets the exit status at the end."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def __call__(self, error: Exception) -> None:
        self.messages.append(str(error))
        complain(error)

    def exit(self) -> None:
        if self.messages:
            raise typer.Exit(1)


class Progress:
    """A bar on a terminal and an occasional line elsewhere; quick work shows nothing."""

    def __init__(self, what: str, unit: str, bar_allowed: bool = True) -> None:
        self._what, self._unit = what, unit
        self._use_bar = bar_allowed and sys.stderr.isatty()
        self._due = time.monotonic() + (_QUIET_FOR_S if self._use_bar else _LINE_EVERY_S / 2)
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, done: int, total: int | None) -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + (0.1 if self._use_bar else _LINE_EVERY_S)
        if not self._use_bar:
            say(f"{self._what}: {done}{f' of {total}' if total else ''} {self._unit}")
            return
        if not self._bar:
            from rich import console, progress

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bar.add_task(self._what[-40:])
            self._bar.start()
        self._bar.update(0, completed=done, total=total)


def progress_of[T](clip: Any, rows_on_screen: bool) -> Callable[[Iterable[T]], Iterator[T]]:
    """For each pass over a clip's frames. A clip learns its length only once it is opened."""

    def shown(items: Iterable[T]) -> Iterator[T]:
        with Progress(clip.name, "frames", bar_allowed=not rows_on_screen) as progress:
            for done, item in enumerate(items, 1):
                yield item
                progress.update(done, clip.length)

    return shown
