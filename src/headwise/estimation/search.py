"""Detect, refine and verify: the three ways to come by faces, for any locator."""

import math
from collections.abc import Callable, Iterable, Sequence

from headwise.arrays import Box
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.geometry.regions import RegionSet, anywhere
from headwise.stages import Candidate, Face, Locator

_SIZES_IN_BOX = (0.3, 2.5)  # of a face, in sides of the caller's box
_CENTRAL, _INSIDE = 0.3, 0.5  # from the box's centre, in its sides


def find_faces(
    locator: Locator,
    frame: Frame,
    min_face: float | None,
    known: Sequence[Region] = (),
    where: Callable[[Region], bool] = anywhere,
) -> list[Face]:
    """Every face but the known ones, of the proposals that `where` lets pass."""
    candidates = [c for c in locator.detect(frame, min_face, known) if where(c.region)]
    return _distinct_faces(locator, frame, candidates, known)


def faces_in_boxes(locator: Locator, frame: Frame, boxes: Sequence[Box]) -> list[Face | None]:
    """For each box, the matching detection; else what refining the box leads to.

    So a box only chooses its face, and padding it changes nothing.
    """
    candidates = locator.detect(frame, None) if boxes and not locator.trusts_boxes else []
    return [
        _matching(locator, frame, Region.around(box), candidates) or refine_box(locator, frame, box)
        for box in boxes
    ]


def refine_box(locator: Locator, frame: Frame, box: Box) -> Face | None:
    """The face that a box leads to, without the detector."""
    around = Region.around(box)
    face = _verified(locator, frame, Candidate(around, origin="box"))
    return face if face and _lies_in(face.region, around, _INSIDE) else None


def follow_face(
    locator: Locator, frame: Frame, expected: Region, mirror: bool = False
) -> Face | None:
    """The face that was near `expected` a moment ago."""
    return _verified(locator, frame, Candidate(expected, origin="earlier frame", mirror=mirror))


def _distinct_faces(
    locator: Locator, frame: Frame, candidates: list[Candidate], known: Iterable[Region] = ()
) -> list[Face]:
    taken, faces = RegionSet(known), []
    for candidate in candidates:
        # Detectors often take a head with its shoulders, or an eye, for one more face.
        if taken.holds(candidate.region, any_size=candidate.score <= locator.min_nested_score):
            continue
        if (face := _verified(locator, frame, candidate)) and not taken.holds(face.region):
            taken.add(face.region)
            faces.append(face)
    return faces


def _verified(locator: Locator, frame: Frame, candidate: Candidate) -> Face | None:
    face = locator.refine(frame, candidate)
    return face if face and face.confidence >= locator.min_confidence[candidate.origin] else None


def _matching(
    locator: Locator, frame: Frame, around: Region, candidates: list[Candidate]
) -> Face | None:
    within = [c for c in candidates if _lies_in(c.region, around, _INSIDE)]
    faces = _distinct_faces(locator, frame, within)
    faces = [face for face in faces if _lies_in(face.region, around, _CENTRAL)]
    return min(faces, key=lambda face: math.dist(face.region[:2], around[:2]), default=None)


def _lies_in(face: Region, around: Region, reach: float) -> bool:
    offset = max(abs(face.x - around.x), abs(face.y - around.y))
    return offset < reach * around.side and (
        _SIZES_IN_BOX[0] < face.side / around.side < _SIZES_IN_BOX[1]
    )
