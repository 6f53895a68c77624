"""The one result type, shared by the estimator, the tracker and everything that writes."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from headwise.arrays import Array, Box
from headwise.errors import InputError, require
from headwise.geometry import rotations

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

type Reference = Literal["line_of_sight", "camera", "level", "neutral"]
type Evidence = Literal["colour", "depth", "colour+depth"]
_REFERENCES, _EVIDENCE = get_args(Reference.__value__), get_args(Evidence.__value__)


@dataclass(frozen=True, eq=False, repr=False)
class Head:
    """One head in one frame. It cannot be changed; `dataclasses.replace` makes a checked copy.

    Attributes:
        box: left, top, width and height of the face in pixels. It may reach past the picture.
        confidence: from 0 to 1, that this is a face.
        matrix: the 3x3 rotation from head axes to the axes that `reference` names.
        sigma_deg: the expected standard deviation of the error in each angle; None from an SVR.
        position_mm: midway between the eyeball centres. It needs a camera.
        reference: what the angles are relative to: `line_of_sight`, `camera`, `level` or `neutral`.
        evidence: what the pose was read from: `colour`, `depth` or `colour+depth`.
        track_id: the person, for a tracked head.
        raw: for a tracked head, this frame's estimate before smoothing.
        box_index: which of the caller's `boxes` this head was found in.
        face_visible: False when the pose was read from the side or back of the head.

    Raises:
        InputError: a field has a value that no head can have.
    """

    box: Box
    confidence: float
    matrix: Array
    _: KW_ONLY
    sigma_deg: float | None = None
    position_mm: Array | None = None
    reference: Reference = "line_of_sight"
    evidence: Evidence = "colour"
    track_id: int | None = None
    raw: Head | None = None
    box_index: int | None = None
    face_visible: bool = True
    # From the axes of the line of sight to those that `reference` names, where they differ.
    _from_sight: Array | None = None

    def __post_init__(self) -> None:
        box, position = self.box, self.position_mm
        if not (len(box) == 4 and math.isfinite(sum(box)) and box[2] > 0 and box[3] > 0):
            self._refuse("box", "(x, y, w, h) with positive sizes")
        if not 0 <= self.confidence <= 1:
            self._refuse("confidence", "from 0 to 1")
        if not (isinstance(self.matrix, np.ndarray) and rotations.is_rotation(self.matrix)):
            self._refuse("matrix", "a 3x3 array that is a rotation")
        if self.sigma_deg is not None and not 0 <= self.sigma_deg < math.inf:
            self._refuse("sigma_deg", "a number of degrees")
        if position is not None and not (
            np.shape(position) == (3,) and math.isfinite(sum(position))
        ):
            self._refuse("position_mm", "three finite numbers")
        if self.reference not in _REFERENCES:
            self._refuse("reference", f"one of {', '.join(_REFERENCES)}")
        if self.evidence not in _EVIDENCE:
            self._refuse("evidence", f"one of {', '.join(_EVIDENCE)}")

    def _refuse(self, name: str, expected: str) -> None:
        raise InputError(f"a head's {name} is {expected}, got {getattr(self, name)!r}")

    @property
    def rotation(self) -> Rotation:
        """`matrix` as a SciPy `Rotation`."""
        require("scipy", "Head.rotation, unlike matrix and quaternion,")
        from scipy.spatial.transform import Rotation

        return Rotation.from_quat(self.quaternion)

    @property
    def quaternion(self) -> tuple[float, float, float, float]:
        """`matrix` as (x, y, z, w)."""
        return rotations.to_quaternion(self.matrix)

    @property
    def line_of_sight_matrix(self) -> Array:
        """The rotation as the picture shows it, whatever `reference` is."""
        return self.matrix if self._from_sight is None else self._from_sight.T @ self.matrix

    def angles(self, order: str = "headwise") -> tuple[float, float, float]:
        """Euler angles.

        Args:
            order: `headwise`, `aflw`, `biwi` or `openface`.

        Returns:
            Yaw, pitch and roll in degrees.
        """
        return rotations.angles_of(self.matrix, order)

    @property
    def yaw(self) -> float:
        """Degrees; positive when the nose points to the left of the picture."""
        return self.angles()[0]

    @property
    def pitch(self) -> float:
        """Degrees; positive when the head looks up."""
        return self.angles()[1]

    @property
    def roll(self) -> float:
        """Degrees; positive clockwise in the picture."""
        return self.angles()[2]

    def __repr__(self) -> str:
        yaw, pitch, roll = self.angles()
        return (
            f"Head(yaw={yaw:.1f}, pitch={pitch:.1f}, roll={roll:.1f}, "
            f"box={tuple(round(side) for side in self.box)}, confidence={self.confidence:.2f}, "
            f"reference={self.reference!r}, track_id={self.track_id})"
        )


def changed(head: Head, **fields: Any) -> Head:
    """`dataclasses.replace` without its checks, which a tracked frame would pay several times."""
    copy = object.__new__(Head)
    copy.__dict__.update(head.__dict__, **fields)
    return copy


def with_pose(head: Head, line_of_sight_matrix: Array, **fields: Any) -> Head:
    """The head at another rotation, in the same reference."""
    turn = head._from_sight
    matrix = line_of_sight_matrix if turn is None else turn @ line_of_sight_matrix
    return changed(head, matrix=matrix, **fields)


def in_axes(head: Head, turn: Array, reference: Reference, **fields: Any) -> Head:
    """The same head in other axes, to which `turn` leads."""
    from_sight = turn if head._from_sight is None else turn @ head._from_sight
    return changed(
        head, matrix=turn @ head.matrix, reference=reference, _from_sight=from_sight, **fields
    )
