"""A head's rotation and position in a camera's axes, and how that camera sees it."""

from typing import NamedTuple

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.camera import Camera, Sight
from headwise.geometry.crop import Region
from headwise.geometry.face import CENTRE_FROM_EYES_MM, REGION_SIDE_MM


class Placement(NamedTuple):
    rotation: Array  # in camera axes
    position_mm: Array

    @classmethod
    def from_view(cls, region: Region, relative_rotation: Array, sight: Sight) -> Placement:
        """Distance follows from apparent size, so it is right for a head of average size."""
        eyes = relative_rotation @ -CENTRE_FROM_EYES_MM
        eyes[2] = REGION_SIDE_MM * sight.focal_px / region.side
        return cls(sight.rotation @ relative_rotation, sight.rotation @ eyes)

    @property
    def centre_mm(self) -> Array:
        return self.position_mm + self.rotation @ CENTRE_FROM_EYES_MM

    def relative_rotation(self) -> Array:
        """Relative to the line of sight."""
        return rotations.towards(self.centre_mm).T @ self.rotation

    def region(self, camera: Camera) -> Region:
        x, y = camera.project(self.centre_mm[None])[0].tolist()
        sight = camera.sight(x, y)
        side = REGION_SIDE_MM * sight.focal_px / float(self.position_mm @ sight.rotation[:, 2])
        return Region(x, y, side, rotations.twist(self.relative_rotation()))

    def between(self, source: Camera, target: Camera) -> Placement:
        """From one camera's axes to another's on the same rig."""
        if source is target:
            return self
        turn, shift = source.relative_to(target)
        return Placement(turn @ self.rotation, turn @ self.position_mm + shift)
