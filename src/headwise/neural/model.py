"""`default` and `accurate`: networks for colour and for depth, and the shape fit."""

import math
from collections.abc import Sequence
from functools import cached_property

from headwise.arrays import Array, Box
from headwise.depth import fusion
from headwise.depth.relief import depth_crop, middle_depth
from headwise.depth.shape import FaceShape
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region
from headwise.geometry.face import EYES_BEHIND_SURFACE_MM, box_of
from headwise.geometry.placement import Placement
from headwise.head import Evidence, Head
from headwise.io.archive import Archive
from headwise.neural.finder import Finder
from headwise.neural.pose import Reading
from headwise.neural.runtime import Runtime

_HEAD_SIZES = (0.65, 1.35)  # in depth, of an average head's


class NeuralModel:
    uses_blas = False

    def __init__(self, archive: Archive, runtime: Runtime) -> None:
        self._archive, self._runtime = archive, runtime
        self._colour = Finder.for_colour(archive, runtime)
        self._views = int(archive.description["views"])
        self._sigma = {
            kind: (float(terms["scale"]), float(terms["floor_deg"]))
            for kind, terms in archive.description["sigma"].items()
        }
        self._shape = FaceShape(**archive.arrays("shape"))

    @cached_property
    def _depth(self) -> Finder:
        return Finder.for_depth(self._archive, self._runtime)

    def find(
        self, frame: Frame, min_face: float | None, known: Sequence[Head] = (), wary: bool = False
    ) -> list[Head]:
        heads = []
        if frame.image is not None:
            taken = [head.region for head in known]
            readings = self._colour.find(frame.image, frame.camera, min_face, taken, wary)
            heads = [self._from_colour(frame, reading, fusion.Memory()) for reading in readings]
        if heads or frame.depth_mm is None or any(head.evidence != "depth" for head in known):
            return heads
        # There is no picture, or it shows nobody, as in the dark.
        taken = [_depth_region(frame, head, head.region) for head in known]
        min_face = min_face and min_face * frame.depth_mm.shape[1] / frame.pixels.shape[1]
        readings = self._depth.find(frame.depth_mm, frame.depth_camera, min_face, taken)
        return [head for r in readings if (head := self._from_depth(frame, r, fusion.Memory()))]

    def at_boxes(self, frame: Frame, boxes: Sequence[Box]) -> list[Head]:
        if frame.image is None:
            seen = (self._depth.at_box(frame.pixels, frame.camera, box) for box in boxes)
            heads = (r and self._from_depth(frame, r, fusion.Memory()) for r in seen)
            return [head for head in heads if head]
        readings = self._colour.chosen_by(frame.image, frame.camera, boxes)
        return [self._from_colour(frame, r, fusion.Memory()) for r in readings]

    def follow(
        self, frame: Frame, last: Head, region: Region, memory: fusion.Memory
    ) -> Head | None:
        if frame.image is not None and (
            reading := self._colour.follow(frame.image, frame.camera, region)
        ):
            return self._from_colour(frame, reading, memory)
        if frame.depth_mm is None or (frame.image is not None and last.evidence == "colour"):
            return None
        region = _depth_region(frame, last, region)
        reading = self._depth.follow(frame.depth_mm, frame.depth_camera, region)
        return reading and self._from_depth(frame, reading, memory)

    def _from_colour(self, frame: Frame, reading: Reading, memory: fusion.Memory) -> Head:
        reading = self._polish(self._colour, frame.pixels, reading)
        head = self._head(reading, frame.camera, "colour")
        if frame.depth_mm is None:
            return head
        return fusion.refine(self._shape, frame, head, memory) or head

    def _from_depth(self, frame: Frame, reading: Reading, memory: fusion.Memory) -> Head | None:
        assert frame.depth_mm is not None
        reading = self._polish(self._depth, frame.depth_mm, reading)
        head = self._head(reading, frame.depth_camera, "depth")
        if head.position_mm is not None and frame.camera and frame.depth_camera:
            measured = middle_depth(depth_crop(frame.depth_mm, reading.region, 16))
            size = (measured + EYES_BEHIND_SURFACE_MM) / head.position_mm[2]
            if not _HEAD_SIZES[0] < size < _HEAD_SIZES[1]:
                return None
            seen = Placement(head.matrix, head.position_mm).between(
                frame.depth_camera, frame.camera
            )
            region = seen.region(frame.camera)
            box = box_of(region, seen.relative_rotation())
            head = head.but(
                box=box, region=region, matrix=seen.rotation, position_mm=seen.position_mm * size
            )
        elif frame.image is not None:
            region = reading.region.scaled(frame.image.shape[1] / frame.depth_mm.shape[1])
            head = head.but(box=box_of(region, reading.rotation), region=region)
        # Unless the shape fits, the distance may be that of a hand.
        return fusion.refine(self._shape, frame, head, memory)

    def _polish(self, finder: Finder, picture: Array, reading: Reading) -> Reading:
        if self._views == 1:
            return reading
        return finder.reader.read_views(picture, reading.region, self._views)

    def _head(self, reading: Reading, camera: Camera | None, evidence: Evidence) -> Head:
        region, rotation, error_rad, score, _ = reading
        scale, floor_deg = self._sigma[evidence]
        sigma_deg = math.hypot(scale * math.degrees(error_rad), floor_deg)
        head = Head(box_of(region, rotation), score, rotation, region, sigma_deg, evidence=evidence)
        return head.seen_by(camera.sight(region.x, region.y)) if camera else head


def _depth_region(frame: Frame, head: Head, region: Region) -> Region:
    """Where the depth camera sees a head that the result's camera sees at `region`."""
    if frame.camera is frame.depth_camera or not (frame.camera and frame.depth_camera):
        return fusion.in_depth_pixels(frame, region)
    distance = 1000.0 if head.position_mm is None else head.position_mm[2]
    centre = frame.camera.sight(region.x, region.y).rotation[:, 2]
    turn, shift = frame.camera.relative_to(frame.depth_camera)
    x, y = frame.depth_camera.project((turn @ centre * distance / centre[2] + shift)[None])[
        0
    ].tolist()
    return Region(x, y, region.side * frame.depth_camera.fx / frame.camera.fx, region.angle)
