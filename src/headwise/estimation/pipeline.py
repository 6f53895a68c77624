"""One frame through the stages: search colour or else depth, measure, and fuse."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from headwise.arrays import Box
from headwise.depth import fusion, units, views
from headwise.depth.fusion import ShapeMemory
from headwise.errors import InputError
from headwise.estimation import search
from headwise.estimation.loading import Stages
from headwise.frame import Frame
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.placement import Placement
from headwise.geometry.regions import anywhere
from headwise.head import Head, in_axes
from headwise.stages import Face, Locator, Model, Pose

_GREY_AT_ONCE_PIXELS = 2_500_000  # in a larger picture, converting only what is read is quicker


class Sighting(NamedTuple):
    """A head before any alignment, with what is needed to follow it.

    Attributes:
        head: relative to the camera, or to the line of sight where there is none.
        region: the square of the picture from which the face was read.
        sure: whether the evidence is such as clutter very seldom gives.
        easing: whether a tracker held the rotation back, so that it made no jump.
    """

    head: Head
    region: Region
    sure: bool
    easing: bool = False


type Search = Callable[[Locator, Frame, Callable[[Region], Region]], Sequence[Face | None]]
"""Looks in a model's own view of a frame, given a way to take regions there."""


class Pipeline:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages

    def find(
        self,
        frame: Frame,
        min_face: float | None,
        known: Sequence[Sighting],
        where: Callable[[Region], bool] = anywhere,
    ) -> list[Sighting]:
        def look(locator: Locator, view: Frame, into: Callable[[Region], Region]) -> list[Face]:
            scale = view.pixels.shape[1] / frame.pixels.shape[1]
            taken = [into(sighting.region) for sighting in known]
            return search.find_faces(locator, view, min_face and min_face * scale, taken, where)

        if frame.image is not None and math.prod(frame.size) <= _GREY_AT_ONCE_PIXELS:
            frame = replace(frame, image=to_grey(frame.image))
        lit = any(sighting.head.evidence != "depth" for sighting in known)
        found = [s for s in self._colour_else_depth(frame, look, lit=lit) if s]
        if not (found or known) and frame.image is None:
            units.check_unseen(frame, lambda rescaled: self._in_depth(rescaled, look, None))
        return found

    def in_boxes(self, frame: Frame, boxes: Sequence[Box]) -> Sequence[Sighting | None]:
        def look(
            locator: Locator, view: Frame, into: Callable[[Region], Region]
        ) -> list[Face | None]:
            moved = [into(Region.around(box)).box() for box in boxes]
            return search.faces_in_boxes(locator, view, moved)

        return self._colour_else_depth(frame, look)

    def follow(
        self, frame: Frame, expected: Region, memory: ShapeMemory, mirror: bool = False
    ) -> Sighting | None:
        def look(
            locator: Locator, view: Frame, into: Callable[[Region], Region]
        ) -> list[Face | None]:
            return [search.follow_face(locator, view, into(expected), mirror)]

        return self._colour_else_depth(frame, look, memory)[0]

    def _colour_else_depth(
        self, frame: Frame, look: Search, memory: ShapeMemory | None = None, lit: bool = False
    ) -> Sequence[Sighting | None]:
        """Depth is searched where there is no picture, or it shows nobody, as in the dark.

        `lit` says that this picture has shown somebody already.
        """
        has_depth = frame.depth_mm is not None and self._stages.depth is not None
        if frame.image is not None or not has_depth:
            seen = self._in_colour(frame, look, memory, lit)
            if any(seen) or lit or not has_depth:
                return seen
        return self._in_depth(frame, look, memory)

    def _in_colour(
        self, frame: Frame, look: Search, memory: ShapeMemory | None, lit: bool
    ) -> list[Sighting | None]:
        model, stage = self._stages.colour, self._stages.depth
        view = model.prepare(frame)
        faces = look(model.locator, view, lambda region: region)
        seen = [face and _measured(model, view, face) for face in faces]
        if any(faces) and not (any(seen) or lit or memory):
            raise InputError("this model needs depth, and the depth map has none on the face")
        if stage is None or frame.depth_mm is None:
            return seen
        fused = [s and self._fused(frame, s, memory) for s in seen]
        if not any(fused):
            for sighting in filter(None, seen):
                units.check_face(stage.shape, frame, sighting.head, sighting.region)
        return [with_depth or without for with_depth, without in zip(fused, seen, strict=True)]

    def _in_depth(
        self, frame: Frame, look: Search, memory: ShapeMemory | None
    ) -> list[Sighting | None]:
        assert self._stages.depth is not None
        model = self._stages.depth.model()
        view = model.prepare(frame)

        def sighted(face: Face | None) -> Sighting | None:
            seen = face and _measured(model, view, face)
            if seen is None or not (moved := views.from_depth(frame, seen.head, seen.region)):
                return None
            # Unless the shape fits, this may be a hand.
            return self._fused(frame, Sighting(*moved, seen.sure), memory)

        return list(map(sighted, look(model.locator, view, lambda r: views.to_depth(frame, r))))

    def _fused(self, frame: Frame, seen: Sighting, memory: ShapeMemory | None) -> Sighting | None:
        assert self._stages.depth is not None
        shape = self._stages.depth.shape
        head = fusion.refine(shape, frame, seen.head, seen.region, memory or ShapeMemory())
        return seen._replace(head=head) if head else None


def _measured(model: Model, view: Frame, face: Face) -> Sighting | None:
    pose = model.measure(view, face)
    return pose and sighting_of(view, face, pose)


def sighting_of(view: Frame, face: Face, pose: Pose, face_visible: bool = True) -> Sighting:
    """A camera changes the axes and adds a position. It has no part in what was seen."""
    head = Head(
        pose.box,
        face.confidence,
        pose.rotation,
        sigma_deg=pose.sigma_deg,
        evidence=pose.evidence,
        face_visible=face_visible,
    )
    if view.camera:
        sight = view.camera.sight(face.region.x, face.region.y)
        position = Placement.from_view(face.region, pose.rotation, sight).position_mm
        if pose.distance_mm:
            position = position * (pose.distance_mm / position[2])
        head = in_axes(head, sight.rotation, "camera", position_mm=position)
    return Sighting(head, face.region, face.sure)
