"""The options that decide a result, shared by `track` and every command."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

from headwise import __version__
from headwise.errors import UsageError
from headwise.estimation.alignment import Alignment
from headwise.estimation.estimator import Estimator
from headwise.geometry.camera import Camera
from headwise.io.archive import model_path
from headwise.io.clips import Reader
from headwise.io.frames import Rig
from headwise.io.rows import printable
from headwise.poses.provenance import Numbers, Provenance
from headwise.tracking.register import check_count

type Smoothing = Literal["zero-lag", "live", "none"]
type CameraLike = Camera | str | PathLike[str] | None


@dataclass(frozen=True)
class Settings:
    model: str = "default"
    min_face: float | None = None
    rig: Rig = Rig()
    alignment: Alignment = Alignment()
    smoothing: Smoothing = "zero-lag"
    fps: float | None = None
    rate: float | None = None
    smoothing_strength: float = 1.0
    people: int | None = None

    def __post_init__(self) -> None:
        if self.smoothing not in get_args(Smoothing.__value__):
            choices = ", ".join(get_args(Smoothing.__value__))
            raise UsageError(f"smoothing is one of {choices}, got {self.smoothing!r}")
        if not 0 <= self.smoothing_strength < math.inf:
            raise UsageError(f"the smoothing strength is 0 or more, got {self.smoothing_strength}")
        check_count(self.people)
        self.reader()  # checks the rates

    @property
    def filter_strength(self) -> float:
        return 0.0 if self.smoothing == "none" else self.smoothing_strength

    def reader(self, depth: str | None = None, **options: Any) -> Reader:
        return Reader(self.rig, depth, self.fps, rate=self.rate, **options)

    def estimator(self, threads: int = 1, provider: str = "CPUExecutionProvider") -> Estimator:
        options = {"min_face": self.min_face, "providers": [provider], "alignment": self.alignment}
        return Estimator(self.model, threads, **options)  # type: ignore[arg-type]

    @cached_property
    def _model_hash(self) -> str:
        with model_path(self.model).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a result could; where the model file lies does not count."""
        return f"{__version__} {replace(self, model=self._model_hash)!r}"

    def provenance(
        self, size: tuple[int, int], camera: Camera | None, smoothing: Smoothing | None
    ) -> Provenance:
        """For a source with pictures of this size, and its camera at that size."""
        rig, tilt, neutral = self.rig, self.alignment.camera_tilt, self.alignment.neutral
        strength = self.smoothing_strength
        return Provenance(
            version=__version__,
            model=printable(Path(self.model).name),
            model_sha256=self._model_hash[:12],
            size=size,
            smoothing=smoothing,
            smoothing_strength=strength if smoothing and strength != 1 else None,
            min_face=self.min_face,
            people=self.people if smoothing else None,
            fps=self.fps,
            rate=self.rate,
            fov=rig.fov_deg,
            camera=None if rig.fov_deg else _intrinsics(camera),
            distortion=(camera and camera.distortion) or None,
            depth_camera=_intrinsics(rig.depth_camera),
            depth_scale=rig.depth_scale,
            camera_tilt=None if tilt is None else tuple(tilt),
            neutral=None if neutral is None else tuple(neutral),
        )


def _intrinsics(camera: Camera | None) -> Numbers | None:
    return (camera.fx, camera.fy, camera.cx, camera.cy) if camera else None


def make_rig(
    camera: CameraLike,
    fov: float | None,
    depth_camera: CameraLike = None,
    scale: float | None = None,
) -> Rig:
    if camera and fov is not None:
        raise UsageError("give --camera or --fov, not both")
    if fov is not None and not 0 < fov < 180:
        raise UsageError(f"--fov lies between 0 and 180 degrees, got {fov}")
    if scale is not None and not 0 < scale < 1e6:
        raise UsageError(f"--depth-scale must be positive, got {scale}")
    colour, depth = (
        given if given is None or isinstance(given, Camera) else Camera.load(given)
        for given in (camera, depth_camera)
    )
    return Rig(colour, depth, scale, fov)
