"""The hand-over between a face and the whole head, as a person turns away and back."""

import math

import numpy as np

from headwise.depth.fusion import ShapeMemory
from headwise.estimation.estimator import Estimator
from headwise.estimation.pipeline import Sighting
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.crop import Region
from headwise.head import with_pose

# Degrees between the nose and the line of sight.
_HIDDEN_WITHIN_DEG = 42.0  # a face that is lost so near the front has not turned away
_PROFILE_DEG = 78.0
_NO_FACE_DEG = 100.0
_MOST_DISAGREEMENT_DEG = 55.0
_FASTEST_DEG_S = 240.0
_STEADYING_S = 0.05


def turned_deg(sighting: Sighting) -> float:
    return math.degrees(math.acos(min(max(sighting.head.line_of_sight_matrix[2, 2], -1), 1)))


def is_plain(sighting: Sighting) -> bool:
    """Whether this is a clear face, with no hand-over in sight."""
    clear = sighting.sure and sighting.head.face_visible and not sighting.easing
    return clear and turned_deg(sighting) < _PROFILE_DEG


def follow_round(
    estimator: Estimator,
    frame: Frame,
    last: Sighting,
    expected: Region,
    elapsed_s: float,
    memory: ShapeMemory,
    mirror: bool,
) -> Sighting | None:
    """The face near `expected`; or the whole head, if it was last seen turning away."""
    turned, visible = turned_deg(last), last.head.face_visible
    face = estimator.follow(frame, expected, memory, mirror) if turned < _NO_FACE_DEG + 15 else None
    if face and not (visible or face.sure):
        face = None
    reach = _MOST_DISAGREEMENT_DEG + _FASTEST_DEG_S * elapsed_s
    plain = face and turned_deg(face) < _PROFILE_DEG and turned < _PROFILE_DEG
    if visible and (plain or (not face and turned < _HIDDEN_WITHIN_DEG)):
        return _eased(last, face, elapsed_s) if face and last.easing else face
    whole = estimator.follow_head(frame, expected, last.head)
    if whole and (
        turned_deg(whole) < _HIDDEN_WITHIN_DEG or (visible and _apart(whole, last) > reach)
    ):
        whole = None
    if face and whole and (turned_deg(whole) > _NO_FACE_DEG or _apart(face, last) > reach):
        face = None
    if face and visible and not last.easing:
        return face
    seen = face or whole
    return seen and _eased(last, seen, elapsed_s)


def _apart(a: Sighting, b: Sighting) -> float:
    return float(rotations.geodesic_deg(a.head.line_of_sight_matrix, b.head.line_of_sight_matrix))


def _eased(last: Sighting, seen: Sighting, elapsed_s: float) -> Sighting:
    """No faster than a head turns, so that the two networks' difference makes no jump."""
    head, before = seen.head, last.head.line_of_sight_matrix
    turn = rotations.to_rotvec(head.line_of_sight_matrix @ before.T)
    whole_deg = math.degrees(np.linalg.norm(turn))
    share = min(_FASTEST_DEG_S * elapsed_s / max(whole_deg, 1e-9), 1.0)
    if not head.face_visible:
        share = min(share, 1 - math.exp(-elapsed_s / _STEADYING_S))
    sigma = head.sigma_deg and math.hypot(head.sigma_deg, (1 - share) * whole_deg / math.sqrt(3))
    eased = with_pose(head, rotations.from_rotvec(share * turn) @ before, sigma_deg=sigma)
    return seen._replace(head=eased, easing=share < 1)
