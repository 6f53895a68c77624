"""Report poses against a level frame, or against a person's neutral pose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headwise.arrays import Array
from headwise.errors import UsageError
from headwise.geometry import rotations
from headwise.head import Head, in_axes

Angles = tuple[float, float, float]


@dataclass(frozen=True)
class Alignment:
    """A zero for the angles other than the camera's.

    Args:
        camera_tilt: how the camera is turned, as seen from behind it: degrees to the right, up,
            and clockwise.
        neutral: the (yaw, pitch, roll), as reported with that tilt, that is to read as zero.

    Example:
        >>> estimator = headwise.Estimator(alignment=headwise.Alignment(camera_tilt=(0, 20, 0)))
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
        """Put a head into this alignment's axes.

        Args:
            head: one that has no alignment yet.

        Returns:
            The head with the reference `level` or `neutral`; itself if there is nothing to do.
        """
        if self.camera_tilt is None and self.neutral is None:
            return head
        level, turn = self._turns
        return in_axes(
            head,
            turn,
            "level" if self.neutral is None else "neutral",
            position_mm=None if head.position_mm is None else level @ head.position_mm,
            raw=head.raw and self.apply(head.raw),
        )

    def centred_on(self, head: Head) -> Alignment:
        """Make a head's pose the zero.

        Args:
            head: one that has no alignment yet.

        Returns:
            An alignment with the same tilt, and that pose as `neutral`.
        """
        return Alignment(self.camera_tilt, rotations.angles_of(self._turns[0] @ head.matrix))
