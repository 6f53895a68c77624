"""Refuse depth that is not in the units it was taken for: it would be left unused without a word.

A poster is as far from its expected distance as a face in other units, so size alone proves
nothing. The proof is that the face shape fits once the depth is rescaled.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np

from headwise.depth import fusion, views
from headwise.depth.relief import depth_crop, middle_depth
from headwise.depth.shape import FaceShape
from headwise.errors import InputError
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.geometry.face import REGION_SIDE_MM
from headwise.head import Head

_IMPOSSIBLE_SIZE = 2.2  # times an average head's, or as many times smaller
_PLAINLY_SEEN = 0.6  # of the face, for the rescaled fit to be proof
_USUAL_FOCAL = 0.85  # of the width; only to notice a gross error
_FARTHEST_MM = 2500.0  # that the depth networks know
_FINER_UNITS = (0.2, 0.25, 0.125, 0.1)


def check_face(shape: FaceShape, frame: Frame, head: Head, region: Region) -> None:
    """For a face in the picture that the depth did not confirm."""
    assert frame.depth_mm is not None
    measured = middle_depth(depth_crop(frame.depth_mm, views.to_depth(frame, region), 16))
    focal = frame.camera.fx if frame.camera else _USUAL_FOCAL * frame.pixels.shape[1]
    size = measured * region.side / (focal * REGION_SIDE_MM)
    if not size or 1 / _IMPOSSIBLE_SIZE < size < _IMPOSSIBLE_SIZE:
        return
    if fusion.refine(
        shape, _rescaled(frame, 1 / size), head, region, fusion.ShapeMemory(), _PLAINLY_SEEN
    ):
        _refuse(1 / size)


def check_unseen(frame: Frame, find: Callable[[Frame], Sequence[object]]) -> None:
    """For depth alone that shows nobody, if all of it seems to be out of range."""
    assert frame.depth_mm is not None
    sample = frame.depth_mm[::8, ::8]
    if sample.any() and np.mean(sample[sample > 0] < _FARTHEST_MM) < 0.005:
        for unit in _FINER_UNITS:
            if any(find(_rescaled(frame, unit))):
                _refuse(unit)


def _rescaled(frame: Frame, unit: float) -> Frame:
    assert frame.depth_mm is not None
    return replace(frame, depth_mm=np.multiply(frame.depth_mm, unit, dtype=np.float32))


def _refuse(unit: float) -> NoReturn:
    raise InputError(
        f"the depth is in other units than were assumed: by the face's size, what was read as "
        f"1 mm is about {unit:.2g} mm. State the millimetres in one unit with depth_scale "
        "(--depth-scale)"
    )
