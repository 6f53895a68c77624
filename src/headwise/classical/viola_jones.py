"""Saeed's two-stage Viola-Jones search, frontal and then profile, and his whitened background."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headwise.arrays import Array, Box
from headwise.depth.relief import depth_crop, middle_depth
from headwise.errors import ModelError
from headwise.geometry.crop import Region, crop, to_grey
from headwise.geometry.regions import coincide
from headwise.stages import Candidate

PAPER_COARSE_STEP = 1.5
_COARSE_NEIGHBOURS, _FINE_NEIGHBOURS, _FINE_STEP = 3, 6, 1.03
_FINE_SIZES = (0.7, 2.0)  # of the coarse box
_WINDOW = 20  # both cascades' own size
_FINE_SIDE = 32  # the coarse box's size in the fine search
_FINE_MARGIN = 2.0  # the area searched, in coarse boxes
_FARTHEST_PERSON_MM, _BEHIND_FACE_MM = 3000.0, 200.0


def whiten(grey: Array, depth_mm: Array, beyond_mm: float = _FARTHEST_PERSON_MM) -> Array:
    """White where registered depth is far or absent. Small holes, such as eyes, stay."""
    near: Array = ((depth_mm > 0) & (depth_mm < beyond_mm)).astype(np.uint8)
    gap = max(min(grey.shape) // 50, 2) * 2 + 1
    near = cv2.morphologyEx(near, cv2.MORPH_CLOSE, np.ones((gap, gap), np.uint8))
    return cv2.copyTo(grey, near, np.full_like(grey, 255))


def whiten_behind(grey: Array, depth_mm: Array, region: Region) -> Array:
    """Whiten what lies behind this face; unchanged if the face has no depth."""
    face_mm = middle_depth(depth_crop(depth_mm, region, 16))
    return whiten(grey, depth_mm, face_mm + _BEHIND_FACE_MM) if face_mm else grey


class ViolaJones:
    def __init__(self, coarse_step: float = 1.15, profile: bool = True) -> None:
        self._coarse_step = coarse_step
        self._lock = threading.Lock()  # a cascade keeps its buffers between calls
        self._passes = [(_cascade("frontalface_alt2"), False)]
        if profile:  # that cascade knows one side, so it also looks in a mirror
            side = _cascade("profileface")
            self._passes += [(side, False), (side, True)]

    def detect(
        self,
        image: Array,
        min_face: float | None,
        depth_mm: Array | None,
        known: Sequence[Region] = (),
    ) -> list[Candidate]:
        grey = to_grey(image)
        height, width = grey.shape
        min_face = min_face or max(min(width, height) / 8, _WINDOW)
        scale = min(_WINDOW / min_face, 1.0)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        shown = grey if depth_mm is None else whiten(grey, depth_mm)
        small = cv2.resize(shown, size, interpolation=cv2.INTER_AREA)
        found: list[Candidate] = []
        for passes in (self._passes[:1], self._passes[1:]):
            for box, _ in self._search(small, passes, self._coarse_step, _COARSE_NEIGHBOURS):
                x, y, w, h = (side / scale for side in box)
                coarse = Region.around((x, y, w, h))
                same = next((Candidate(face) for face in known if coincide(face, coarse)), None)
                fine = same or self.settle(grey, coarse, depth_mm)
                if fine and not any(coincide(fine.region, other.region) for other in found):
                    found.append(fine)
            if found:
                break
        return found

    def settle(self, image: Array, coarse: Region, depth_mm: Array | None) -> Candidate | None:
        """The fine search, which gives the same crop whatever the coarse box was."""
        if depth_mm is not None:
            image = whiten_behind(to_grey(image), depth_mm, coarse)
        area = Region(coarse.x, coarse.y, coarse.side * _FINE_MARGIN)
        size = round(_FINE_SIDE * _FINE_MARGIN)
        pixels = crop(image, area, size)
        sizes = tuple((round(share * _FINE_SIDE),) * 2 for share in _FINE_SIZES)
        for passes in (self._passes[:1], self._passes[1:]):
            for box, votes in self._search(pixels, passes, _FINE_STEP, _FINE_NEIGHBOURS, sizes):
                u, v = (box[0] + box[2] / 2) / size - 0.5, (box[1] + box[3] / 2) / size - 0.5
                if max(abs(u), abs(v)) < 0.2:
                    region = Region(*area.to_picture(u, v), box[2] * area.side / size)
                    return Candidate(region, votes / (votes + _FINE_NEIGHBOURS))
        return None

    def _search(
        self,
        grey: Array,
        passes: list[tuple[Any, bool]],
        step: float,
        neighbours: int,
        sizes: tuple[tuple[int, ...], ...] = (),
    ) -> list[tuple[Box, int]]:
        """Boxes with their votes, the best first."""
        found = []
        for cascade, mirror in passes:
            with self._lock:
                boxes, votes = cascade.detectMultiScale2(
                    cv2.flip(grey, 1) if mirror else grey, step, neighbours, 0, *sizes
                )
            for (x, y, w, h), count in zip(np.reshape(boxes, (-1, 4)).tolist(), votes, strict=True):
                found.append(((grey.shape[1] - x - w if mirror else x, y, w, h), int(count)))
        return sorted(found, key=lambda item: (-item[1], item[0]))


def _cascade(name: str) -> Any:
    folder = getattr(getattr(cv2, "data", None), "haarcascades", "")
    path = Path(folder, f"haarcascade_{name}.xml")
    if not hasattr(cv2, "CascadeClassifier") or not path.is_file():
        raise ModelError(
            f"needs Viola-Jones, which this OpenCV {cv2.__version__} lacks. Use the 'default' "
            "model, or replace that OpenCV with 'opencv-python-headless<5' or a contrib wheel"
        )
    return cv2.CascadeClassifier(str(path))
