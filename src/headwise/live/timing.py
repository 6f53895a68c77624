"""The times of the frames in a video that the page has open, which a browser does not tell."""

import io
from collections.abc import Callable
from typing import Any

from headwise.errors import InputError, reading

_BLOCK_BYTES = 2**21


class _PagesFile(io.RawIOBase):
    """Asks the page for each part as it is needed, so that nothing is stored."""

    def __init__(self, size: int, fetch: Callable[[int, int], bytes]) -> None:
        self._size, self._fetch, self._place = size, fetch, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = max((0, self._place, self._size)[whence] + offset, 0)
        return self._place

    def readinto(self, buffer: Any) -> int:
        part = self._fetch(self._place, self._place + min(len(buffer), _BLOCK_BYTES))
        buffer[: len(part)] = part
        self._place += len(part)
        return len(part)


def frame_times(file: Any, fetch: Callable[[int, int], bytes]) -> dict[str, Any]:
    """`file` has the `name` and `size`, and `fetch` gives its bytes from one offset to another."""
    from headwise.io.video import Video, open_container

    try:
        with reading("the page's message", "a file's name and size"):
            name, size = str(file["name"])[:255], int(file["size"])
        with reading(name, "a video"):
            container = open_container(io.BufferedReader(_PagesFile(size, fetch), _BLOCK_BYTES))
            with Video(name, container=container) as video:
                times, damage = video.frame_times()
            if not times:
                raise InputError("has no frame with a time")
    except InputError as error:
        return {"error": str(error)}
    return {"times": times, "damage": damage}
