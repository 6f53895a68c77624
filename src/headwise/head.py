"""The one result type, shared by models, trackers and writers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from headwise.arrays import Array, Box
from headwise.geometry import rotations
from headwise.geometry.camera import Sight
from headwise.geometry.crop import Region
from headwise.geometry.placement import Placement

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

Reference: TypeAlias = Literal["line_of_sight", "camera", "level", "neutral"]
Evidence: TypeAlias = Literal["colour", "depth", "colour+depth"]


@dataclass(frozen=True, eq=False, repr=False)
class Head:
    box: Box
    confidence: float
    matrix: Array
    """The rotation from head axes to the axes that `reference` names."""
    region: Region
    """The square of the picture from which the model would read this head again."""
    sigma_deg: float | None = None
    """Expected standard deviation of the error in each angle."""
    position_mm: Array | None = None
    """Midway between the eyeball centres; needs a camera."""
    reference: Reference = "line_of_sight"
    evidence: Evidence = "colour"
    track_id: int | None = None
    raw: "Head | None" = None
    """For a tracked head, this frame's estimate before smoothing."""
    to_picture: Array | None = None
    """From the axes that `reference` names to those of the line of sight, where they differ."""

    def seen_by(self, sight: Sight) -> "Head":
        """From the line of sight to a camera's axes, with the position of an average head."""
        rotation, position = Placement.from_view(self.region, self.matrix, sight)
        return self.but(
            matrix=rotation, position_mm=position, reference="camera", to_picture=sight.rotation.T
        )

    @property
    def rotation(self) -> "Rotation":
        from scipy.spatial.transform import Rotation

        return Rotation.from_quat(self.quaternion)

    @property
    def quaternion(self) -> tuple[float, float, float, float]:
        """(x, y, z, w)."""
        return rotations.to_quaternion(self.matrix)

    def angles(self, order: str = "headwise") -> tuple[float, float, float]:
        """(yaw, pitch, roll) in degrees, in the order `headwise`, `aflw`, `biwi` or `openface`."""
        return rotations.angles_of(self.matrix, order)

    @property
    def yaw(self) -> float:
        """Positive when the nose points to the left of the picture."""
        return self.angles()[0]

    @property
    def pitch(self) -> float:
        """Positive when the head looks up."""
        return self.angles()[1]

    @property
    def roll(self) -> float:
        """Positive clockwise in the picture."""
        return self.angles()[2]

    def but(self, **changes: Any) -> "Head":
        """A changed copy; several times as fast as `dataclasses.replace`."""
        copy = object.__new__(Head)
        copy.__dict__.update(self.__dict__, **changes)
        return copy

    def __repr__(self) -> str:
        yaw, pitch, roll = self.angles()
        return (
            f"Head(yaw={yaw:.1f}, pitch={pitch:.1f}, roll={roll:.1f}, "
            f"box={tuple(round(side) for side in self.box)}, confidence={self.confidence:.2f}, "
            f"reference={self.reference!r}, track_id={self.track_id})"
        )
