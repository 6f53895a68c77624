"""How a source's poses were made, as one cell of a table."""

from dataclasses import dataclass, fields
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

from headwise.arrays import Array
from headwise.geometry.rotations import from_euler

Numbers = tuple[float, ...]
_TEXTS = ("version", "model", "model_sha256", "smoothing")
_COUNTS = {"size": 2, "camera": 4, "depth_camera": 4, "camera_tilt": 3, "neutral": 3}


@dataclass(frozen=True)
class Provenance:
    """How one source's poses were made. Whatever was not set, or is not known, is None.

    Attributes:
        version: headwise's.
        model: a shipped model's name, or a model file's, without its folder.
        model_sha256: the first 12 digits of the model file's hash.
        size: the width and height of the picture that boxes refer to.
        smoothing: `zero-lag`, `live` or `none`; None for stills.
        smoothing_strength: where it is not 1.
        min_face: in pixels.
        people: how many people the user said there are.
        fps: the rate given for pictures or for a stream without times.
        rate: the most frames that were read in a second of video.
        fov: the horizontal field of view in degrees.
        camera: fx, fy, cx and cy, at `size`.
        distortion: that camera's, in OpenCV's order.
        depth_camera: fx, fy, cx and cy, as calibrated.
        depth_scale: millimetres in one unit of depth.
        camera_tilt: yaw, pitch and roll in degrees.
        neutral: yaw, pitch and roll in degrees.
    """

    version: str | None = None
    model: str | None = None
    model_sha256: str | None = None
    size: Numbers | None = None
    smoothing: str | None = None
    smoothing_strength: float | None = None
    min_face: float | None = None
    people: float | None = None
    fps: float | None = None
    rate: float | None = None
    fov: float | None = None
    camera: Numbers | None = None
    distortion: Numbers | None = None
    depth_camera: Numbers | None = None
    depth_scale: float | None = None
    camera_tilt: Numbers | None = None
    neutral: Numbers | None = None

    def __str__(self) -> str:
        """A URL's query: with no comma or quote, it survives any program that splits lines."""
        return urlencode(self.texts())

    def texts(self) -> dict[str, str]:
        """Everything that is known, for showing.

        Returns:
            Each attribute's name and its value as text.
        """
        return {name: _text(value) for name, value in vars(self).items() if value is not None}

    def turns(self) -> tuple[Array, Array]:
        """The camera tilt and the neutral pose as matrices; the identity where not set.

        Returns:
            `level` and `neutral`. A rotation `R` in the camera's axes is reported as
            `neutral.T @ level @ R`, and a position `p` as `level @ p`.
        """
        yaw, pitch, roll = self.camera_tilt or (0, 0, 0)
        return from_euler((yaw, -pitch, roll)), from_euler(self.neutral or (0, 0, 0))

    @classmethod
    def parse(cls, cell: str) -> Self:
        """Read what `str` wrote, passing over names from a later version.

        Args:
            cell: a table's `made_with` cell.

        Returns:
            The provenance.

        Raises:
            ValueError: a value is not what its name calls for.
        """
        known = {field.name for field in fields(cls)}
        return cls(**{name: _value(name, text) for name, text in parse_qsl(cell) if name in known})


def _text(value: str | float | Numbers) -> str:
    if isinstance(value, str):
        return value
    return " ".join(f"{part:.7g}" for part in (value if isinstance(value, tuple) else (value,)))


def _value(name: str, text: str) -> Any:
    if name in _TEXTS:
        return text
    numbers = tuple(map(float, text.split()))
    if name == "distortion" or len(numbers) == _COUNTS.get(name):
        return numbers
    if name in _COUNTS or len(numbers) != 1:
        raise ValueError(f"{name} cannot be '{text}'")
    return numbers[0]
