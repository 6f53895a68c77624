"""Head poses in single pictures."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import islice
from os import PathLike
from typing import Any

import cv2
import numpy as np

from headwise.arrays import Box
from headwise.errors import InputError, UsageError
from headwise.estimation.alignment import Alignment
from headwise.estimation.loading import load_model
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.head import Head
from headwise.io.archive import Archive
from headwise.io.depth import DepthLike
from headwise.io.frames import Rig
from headwise.io.images import ImageLike
from headwise.neural.runtime import Runtime

_NO_LIMIT = nullcontext()


class Estimator:
    """Finds heads and their poses. It keeps no state between calls, and threads may share one.

    Args:
        model: a shipped model's name, or a model file.
        threads: the most cores to use. This also sets OpenCV's count, which is process-wide.
        min_face: the smallest face to look for, in pixels; smaller is slower.
        providers: ONNX Runtime execution providers, in order of preference.
        alignment: a tilted camera, or a neutral pose to report as zero.
    """

    def __init__(
        self,
        model: str | PathLike[str] | Archive = "default",
        threads: int = 1,
        *,
        min_face: float | None = None,
        providers: Sequence[str] = ("CPUExecutionProvider",),
        alignment: Alignment | None = None,
    ) -> None:
        if threads < 1:
            raise UsageError(f"threads must be at least 1, got {threads}")
        if min_face is not None and not 8 <= min_face < math.inf:
            raise UsageError(f"min_face must be at least 8 pixels, got {min_face}")
        cv2.setNumThreads(threads)
        self.model = load_model(model, Runtime(threads, tuple(providers)))
        self.threads, self.min_face = threads, min_face
        self.alignment = alignment or Alignment()

    def estimate(
        self,
        image: ImageLike | None = None,
        *,
        boxes: Iterable[Sequence[float]] | None = None,
        depth: DepthLike | None = None,
        camera: Camera | None = None,
        depth_camera: Camera | None = None,
        depth_scale: float | None = None,
        bgr: bool = False,
    ) -> list[Head]:
        """The heads in a picture, a depth map, or both; the largest first.

        Args:
            image: a path, a PIL image, or an array that is grey, RGB or RGBA.
            boxes: (x, y, w, h) from another detector. Heads come in this order, and a box
                without a face gives none.
            depth: a path or an array; whole millimetres, or floats in millimetres or metres.
            camera: puts the results in its axes and adds positions.
            depth_camera: for depth that is not registered to the picture.
            depth_scale: millimetres in one unit of `depth`, if it is anything else.
            bgr: the array is in OpenCV's channel order.
        """
        frame = Rig(camera, depth_camera, depth_scale).frame(image, depth, bgr=bgr)
        return self.estimate_frame(frame, boxes)

    def estimate_batch(self, images: Iterable[ImageLike], **options: Any) -> list[list[Head]]:
        """`estimate` for each picture with the same options, `threads` pictures at a time."""
        results: list[list[Head]] = []
        waiting: Iterator[ImageLike] = iter(images)
        with ThreadPoolExecutor(self.threads) as pool:
            while chunk := list(islice(waiting, 16 * self.threads)):
                run = map if self.threads == 1 else pool.map
                results += run(lambda image: self.estimate(image, **options), chunk)
        return results

    def estimate_frame(
        self, frame: Frame, boxes: Iterable[Sequence[float]] | None = None
    ) -> list[Head]:
        with self.limiting_threads(frame):
            if boxes is None:
                heads = self.model.find(frame, self.min_face)
                heads.sort(key=lambda head: -head.region.side)
            else:
                inside = [box for box in map(_checked, boxes) if _touches(box, frame)]
                heads = self.model.at_boxes(frame, inside)
        return [self.alignment.apply(head) for head in heads]

    def limiting_threads(self, frame: Frame) -> AbstractContextManager[Any]:
        """NumPy's matrix products would otherwise take every core."""
        if self.model.uses_blas or frame.depth_mm is not None:
            return _thread_pools().limit(limits=self.threads)
        return _NO_LIMIT


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _checked(box: Sequence[float]) -> Box:
    if np.shape(box) != (4,) or not (np.abs(box).max() < 1e7 and box[2] > 0 and box[3] > 0):
        raise InputError(f"boxes is a list of (x, y, w, h) with positive sizes, got {box!r} in it")
    return float(box[0]), float(box[1]), float(box[2]), float(box[3])


def _touches(box: Box, frame: Frame) -> bool:
    height, width = frame.pixels.shape[:2]
    return -box[2] < box[0] < width and -box[3] < box[1] < height
