"""Send a pose to opentrack's "UDP over network" input."""

import socket
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from headwise.errors import UsageError, describe
from headwise.geometry.rotations import from_euler
from headwise.head import Head

if TYPE_CHECKING:
    from headwise.estimation.alignment import Alignment

_DEFAULT_PORT = 4242
_PIVOT_FROM_EYES_MM = np.array((0.0, 0.0, 100.0))
Neutral = tuple[float, float, float] | None


def packet(head: Head, neutral: Neutral = None) -> bytes:
    """x, y, z in centimetres, then yaw, pitch, roll in degrees, all from the user's own side.

    Positive is: to their left, up, away from the camera; turning right, up, and tilting left.
    The position is that of a pivot behind the face, as opentrack's own tracker sends, so that a
    turn does not also move it. `neutral` turned the head's rotation, but not its position.
    """
    x = y = z = 0.0
    if head.position_mm is not None:
        rotation = head.matrix if neutral is None else from_euler(neutral) @ head.matrix
        x, y, z = (head.position_mm + rotation @ _PIVOT_FROM_EYES_MM) / 10
    return struct.pack("<6d", x, -y, z, *head.angles())


class OpentrackSender:
    """Follows one person for as long as they are in view, and then the largest face.

    While their face is hidden nothing is sent, so the view holds still and does not shake or spin.
    """

    def __init__(self, address: str) -> None:
        host, _, port = address.partition(":")
        try:
            self._address = socket.gethostbyname(host or "127.0.0.1"), int(port or _DEFAULT_PORT)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"{address}: expected HOST or HOST:PORT ({describe(error)})"
            ) from error
        if not 0 < self._address[1] < 65536:
            raise UsageError(f"{address}: a port lies between 1 and 65535")
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._following: int | None = None

    def send(self, heads: list[Head], alignment_of: Callable[[int | None], Alignment]) -> None:
        if heads:
            head = max(
                heads, key=lambda h: (h.track_id == self._following, h.face_visible, h.box[3])
            )
            self._following = head.track_id
            if head.face_visible:
                neutral = alignment_of(head.track_id).neutral
                self._socket.sendto(packet(head, neutral), self._address)

    def close(self) -> None:
        self._socket.close()
