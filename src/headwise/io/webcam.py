"""Frames from a camera attached to this computer."""

import time
from collections.abc import Iterator

import cv2

from headwise.arrays import Array
from headwise.errors import InputError


def webcam_frames(number: int) -> Iterator[tuple[float, Array]]:
    """(seconds from the first frame, RGB) until the caller stops."""
    capture = cv2.VideoCapture(number)
    try:
        if not capture.isOpened():
            raise InputError(f"webcam:{number}: no such camera, or another program is using it")
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # a queue of old frames would be lag
        start = None
        while (result := capture.read())[0]:
            start = start or time.perf_counter()
            yield time.perf_counter() - start, cv2.cvtColor(result[1], cv2.COLOR_BGR2RGB)
        raise InputError(f"webcam:{number}: the camera stopped sending pictures")
    finally:
        capture.release()
