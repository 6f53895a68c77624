"""Head poses in single pictures."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from itertools import islice
from os import PathLike
from typing import Any

import cv2
import numpy as np

from headwise.arrays import Array, Box
from headwise.depth.fusion import ShapeMemory
from headwise.errors import InputError, UsageError
from headwise.estimation import whole_heads
from headwise.estimation.alignment import Alignment
from headwise.estimation.loading import load_stages
from headwise.estimation.pipeline import Pipeline, Sighting
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region
from headwise.geometry.regions import anywhere
from headwise.head import Head, changed
from headwise.io.archive import SHIPPED, Archive, open_archive
from headwise.io.depth import DepthLike
from headwise.io.frames import Rig
from headwise.io.images import ImageLike, as_still
from headwise.neural import people
from headwise.neural.likeness import LikenessOdds
from headwise.neural.runtime import Runtime

_NO_LIMIT = nullcontext()


class Estimator:
    """Finds heads and their poses.

    It keeps no state between calls. Threads may share one, and it can be pickled for other
    processes.

    Args:
        model: a shipped model's name, or a model file.
        threads: the most cores to use. This also sets OpenCV's count, which is process-wide.
        min_face: the smallest face to look for, in pixels; smaller is slower. By default it
            follows the picture's size.
        providers: ONNX Runtime execution providers, in order of preference.
        alignment: a tilted camera, or a neutral pose to report as zero.

    Raises:
        ModelError: the model is unknown or damaged, or cannot run here.
        UsageError: an option is out of range.

    Example:
        >>> for head in headwise.Estimator().estimate("photo.jpg"):
        ...     print(head.yaw, head.pitch, head.roll)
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
        archive = model if isinstance(model, Archive) else open_archive(model)
        name = "the model" if model is archive else model
        self._runtime = Runtime(threads, tuple(providers))
        stages = load_stages(archive, self._runtime, name)
        self.threads, self.min_face = threads, min_face
        self.alignment = alignment or Alignment()
        self._pipeline, self._uses_blas = Pipeline(stages), stages.uses_blas
        # Another process may not have the file.
        self._model = model if model in SHIPPED else archive

    def __reduce__(self) -> tuple[Any, ...]:
        options = {"providers": self._runtime.providers, "alignment": self.alignment}
        rebuild = partial(Estimator, min_face=self.min_face, **options)  # type: ignore[arg-type]
        return rebuild, (self._model, self.threads)

    def estimate(
        self,
        image: ImageLike | None = None,
        *,
        boxes: Iterable[Sequence[float]] | None = None,
        assume_head: bool = False,
        depth: DepthLike | None = None,
        camera: Camera | None = None,
        depth_camera: Camera | None = None,
        depth_scale: float | None = None,
        bgr: bool = False,
    ) -> list[Head]:
        """The heads in a picture, a depth map, or both.

        Args:
            image: a path, a PIL image, or an array that is grey, RGB or RGBA.
            boxes: (x, y, w, h) from another detector. A box without a face gives no head.
            assume_head: each box bounds a whole head, from any side, and gives one result. Where
                no face is found, the pose is rougher and `face_visible` is False.
            depth: a path or an array; whole millimetres, or floats in millimetres or metres.
            camera: puts the results in its axes and adds positions.
            depth_camera: for depth that is not registered to the picture.
            depth_scale: millimetres in one unit of `depth`, if it is anything else.
            bgr: the array is in OpenCV's channel order.

        Returns:
            The heads, the largest first. With `boxes` they are in that order, and each one's
            `box_index` says which box it belongs to.

        Raises:
            InputError: an input cannot be read, or they do not belong together.
            UsageError: `assume_head` is given without boxes or without a picture.
        """
        frame = Rig(camera, depth_camera, depth_scale).frame(image, depth, bgr=bgr)
        return self.estimate_frame(frame, boxes, assume_head)

    def estimate_batch(self, images: Iterable[ImageLike], **options: Any) -> list[list[Head]]:
        """`estimate` for many pictures, `threads` at a time.

        Args:
            images: what `estimate` takes. A generator may refill one array for each.
            **options: those of `estimate`, for every picture alike.

        Returns:
            The heads of each picture, in order.
        """
        if options.get("boxes") is not None:
            options["boxes"] = list(options["boxes"])
        estimate = partial(self.estimate, **options)
        if self.threads == 1:
            return list(map(estimate, images))
        results: list[list[Head]] = []
        waiting = map(partial(_detached, bgr=options.get("bgr", False)), images)
        with ThreadPoolExecutor(self.threads) as pool:
            while chunk := list(islice(waiting, 8 * self.threads)):
                results += pool.map(estimate, chunk)
        return results

    def estimate_frame(
        self,
        frame: Frame,
        boxes: Iterable[Sequence[float]] | None = None,
        assume_head: bool = False,
    ) -> list[Head]:
        """`estimate`, for a frame that one of headwise's readers has put together.

        Args:
            frame: a picture or depth, with their cameras.
            boxes: as for `estimate`.
            assume_head: as for `estimate`.

        Returns:
            What `estimate` does.
        """
        if assume_head and (boxes is None or frame.image is None):
            raise UsageError("assume_head needs a picture, and boxes round the heads in it")
        if boxes is None:
            found = sorted(self.find(frame), key=lambda sighting: -sighting.region.side)
            return [self.alignment.apply(sighting.head) for sighting in found]
        given = list(map(_checked, boxes))
        inside = {n: box for n, box in enumerate(given) if _touches(box, frame)}
        if assume_head and (outside := [box for box in given if not _touches(box, frame)]):
            raise InputError(f"the head's box {outside[0]} lies outside the picture")
        with self._limiting_threads(frame):
            seen = self._pipeline.in_boxes(frame, list(inside.values())) if inside else []
        if assume_head:
            reader = people.whole_head_reader(self._runtime)
            seen = [
                whole_heads.in_box(reader, frame, *both) for both in zip(given, seen, strict=True)
            ]
        return [
            self.alignment.apply(changed(sighting.head, box_index=index))
            for index, sighting in zip(inside, seen, strict=True)
            if sighting
        ]

    def find(
        self,
        frame: Frame,
        known: Sequence[Sighting] = (),
        where: Callable[[Region], bool] = anywhere,
    ) -> list[Sighting]:
        """Search a whole frame, as a tracker does for newcomers.

        Args:
            frame: a picture or depth, with their cameras.
            known: heads that have been seen in this frame already.
            where: says which of the detector's proposals are worth examining.

        Returns:
            The other heads, without `alignment`.
        """
        with self._limiting_threads(frame):
            return self._pipeline.find(frame, self.min_face, known, where)

    def follow(
        self, frame: Frame, expected: Region, memory: ShapeMemory, mirror: bool = False
    ) -> Sighting | None:
        """Read one head where it is expected, which is far quicker than a search.

        Args:
            frame: a picture or depth, with their cameras.
            expected: the `region` of an earlier sighting, moved on.
            memory: what depth has shown of this person's shape; it is updated.
            mirror: average with the reading of a mirror image, which is steadier and slower.

        Returns:
            The head without `alignment`, or None if no face is there.
        """
        with self._limiting_threads(frame):
            return self._pipeline.follow(frame, expected, memory, mirror)

    def follow_head(self, frame: Frame, expected: Region, last: Head) -> Sighting | None:
        """`follow`, for a head that has turned so far that it shows no face.

        Args:
            frame: a picture, with its camera. Depth is not used.
            expected: as for `follow`.
            last: the head as it was last seen.

        Returns:
            The head without `alignment`, or None if what is there is not a head.
        """
        return whole_heads.follow(people.whole_head_reader(self._runtime), frame, expected, last)

    def likeness(self, frame: Frame, sighting: Sighting) -> Array | None:
        """What a tracker tells people apart by. It is not meant for recognising anybody.

        Args:
            frame: a picture.
            sighting: a face in it.

        Returns:
            A vector for `likeness_odds`; None for a head that only depth showed.
        """
        if frame.image is None or sighting.head.evidence == "depth":
            return None
        return people.likeness_reader(self._runtime).vector(frame.image, sighting.region)

    @property
    def likeness_odds(self) -> LikenessOdds:
        """Compares the vectors from `likeness`."""
        return people.likeness_reader(self._runtime).odds

    def _limiting_threads(self, frame: Frame) -> AbstractContextManager[Any]:
        """NumPy's matrix products would otherwise take every core."""
        if (self._uses_blas or frame.depth_mm is not None) and (pools := _thread_pools()):
            return pools.limit(limits=self.threads)
        return _NO_LIMIT


@cache
def _thread_pools() -> Any:
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:  # the small install
        return None
    return ThreadpoolController().select(user_api="blas")


def _detached(image: ImageLike, bgr: bool) -> ImageLike:
    """Safe from whatever the caller does with `image` next."""
    if isinstance(image, str | PathLike):
        return image
    if isinstance(image, np.ndarray):
        return image.copy()
    pixels = as_still(image).pixels
    return pixels[..., ::-1] if bgr and pixels.ndim == 3 else pixels


def _checked(box: Sequence[float]) -> Box:
    if np.shape(box) != (4,) or not (np.abs(box).max() < 1e7 and box[2] > 0 and box[3] > 0):
        raise InputError(f"boxes is a list of (x, y, w, h) with positive sizes, got {box!r} in it")
    return float(box[0]), float(box[1]), float(box[2]), float(box[3])


def _touches(box: Box, frame: Frame) -> bool:
    height, width = frame.pixels.shape[:2]
    return -box[2] < box[0] < width and -box[3] < box[1] < height
