"""Heads that show no face, for any model."""

from headwise.arrays import Box
from headwise.estimation.pipeline import Sighting, sighting_of
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.crop import Region
from headwise.geometry.face import head_region
from headwise.head import Head
from headwise.neural.whole_head import WholeHeadReader
from headwise.stages import Face

_MOST_DISAGREEMENT_DEG = 60.0


def follow(reader: WholeHeadReader, frame: Frame, expected: Region, last: Head) -> Sighting | None:
    if frame.image is None:
        return None
    face = reader.follow(frame.image, head_region(expected, last.line_of_sight_matrix))
    return face and _sighting(frame, face)


def in_box(reader: WholeHeadReader, frame: Frame, box: Box, face: Sighting | None) -> Sighting:
    """The `face` that was found in the box, unless it is doubtful and the whole head disagrees."""
    if face and face.sure:
        return face
    whole = _sighting(frame, reader.in_box(frame.pixels, box))
    if (
        face
        and rotations.geodesic_deg(face.head.matrix, whole.head.matrix) < _MOST_DISAGREEMENT_DEG
    ):
        return face
    return whole


def _sighting(frame: Frame, face: Face) -> Sighting:
    assert face.pose
    return sighting_of(frame, face, face.pose, face_visible=False)
