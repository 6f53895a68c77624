"""Report poses against a level frame, or against a person's neutral pose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headwise.arrays import Array
from headwise.errors import UsageError
from headwise.geometry import rotations
from headwise.head import Head

Angles = tuple[float, float, float]


@dataclass(frozen=True)
class Alignment:
    """Both are (yaw, pitch, roll) in degrees.

    `camera_tilt` is how the camera is turned, as seen from behind it: to the right, up, and
    clockwise. `neutral` is the pose, as reported with that tilt, that is to read as zero.
    """

    camera_tilt: Angles | None = None
    neutral: Angles | None = None

    def __post_init__(self) -> None:
        for angles in (self.camera_tilt, self.neutral):
            if angles is not None and not (np.shape(angles) == (3,) and np.isfinite(angles).all()):
                raise UsageError(f"expected yaw, pitch and roll in degrees, got {angles}")

    @cached_property
    def _turns(self) -> tuple[Array, Array]:
        yaw, pitch, roll = self.camera_tilt or (0, 0, 0)
        level = rotations.from_euler((yaw, -pitch, roll))  # a camera looks along +z, a head -z
        return level, rotations.from_euler(self.neutral or (0, 0, 0)).T @ level

    def apply(self, head: Head) -> Head:
        if self.camera_tilt is None and self.neutral is None:
            return head
        level, turn = self._turns
        return head.but(
            matrix=turn @ head.matrix,
            position_mm=None if head.position_mm is None else level @ head.position_mm,
            reference="level" if self.neutral is None else "neutral",
            to_picture=turn.T if head.to_picture is None else head.to_picture @ turn.T,
            raw=head.raw and self.apply(head.raw),
        )

    def centred_on(self, head: Head) -> "Alignment":
        """Make the pose of an unaligned head the zero."""
        return Alignment(self.camera_tilt, rotations.angles_of(self._turns[0] @ head.matrix))
