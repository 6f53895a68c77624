"""The papers' kind of model: a detector, descriptors and a kernel regressor."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from headwise.arrays import Array
from headwise.classical.coverage import corrected
from headwise.classical.features import FEATURES, Descriptor, Embedding
from headwise.classical.features.patch import DEPTH_SIZE, GREY_SIZE
from headwise.classical.joining import Joiner
from headwise.classical.locators import make_locator, on_one_grid, patch_at
from headwise.classical.regressors import REGRESSORS, Regressor, SupportVectorRegressor
from headwise.depth.relief import middle_depth
from headwise.errors import ModelError
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.crop import Region
from headwise.geometry.face import EYES_BEHIND_SURFACE_MM
from headwise.io.archive import Archive
from headwise.neural.runtime import Runtime
from headwise.stages import Face, Pose

_CROP = {"grey": GREY_SIZE, "depth": DEPTH_SIZE}
_LARGEST_SETTING = 2000  # no descriptor needs more; a damaged file must not ask for gigabytes


def first_guess(features: Iterable[Descriptor], blocks: Sequence[Array]) -> Array | float:
    """The angles that a regressor corrects: the network's, if its embedding is a feature."""
    for feature, block in zip(features, blocks, strict=True):
        if isinstance(feature, Embedding):
            return rotations.to_euler(block[:, :9].reshape(-1, 3, 3).astype(float))
    return 0.0


@dataclass
class Pipeline:
    """From descriptors' rows to (yaw, pitch, roll) relative to the line of sight."""

    features: dict[str, Descriptor]
    joiner: Joiner
    regressor: Regressor
    seen: Array | None = None  # the poses within which it corrects the network

    def predict(self, blocks: Sequence[Array]) -> tuple[Array, Array | None]:
        """Rotations, and the deviation of an angle where the regressor gives one."""
        rows, start = self.joiner.join(blocks), first_guess(self.features.values(), blocks)
        if isinstance(self.regressor, SupportVectorRegressor):
            angles = corrected(start, self.regressor.predict(rows), self.seen)
            return rotations.from_euler(angles), None
        angles, deviations = self.regressor.predict(rows, return_std=True)
        angles = corrected(start, angles, self.seen)
        return rotations.from_euler(angles), np.sqrt(np.mean(deviations**2, axis=1))

    def to_archive(self, detector: str, networks: Archive, about: dict[str, Any]) -> Archive:
        """Networks that the model needs are copied in, so later releases cannot change it."""
        regressor = next(n for n, kind in REGRESSORS.items() if kind is type(self.regressor))
        description = {
            "kind": "classical",
            "detector": detector,
            "crop": _CROP,
            "features": {
                name: {k: v for k, v in feature.get_params().items() if k != "network"}
                for name, feature in self.features.items()
            },
            "regressor": {"name": regressor, "parameters": self.regressor.get_params()},
        }
        archive = Archive(description | about)
        if detector == "network" or "embedding" in self.features:
            archive.members = {
                name: content
                for name, content in networks.members.items()
                if name in ("detector.onnx", "screen.onnx", "judge.onnx", "pose.onnx")
            }
            archive.description["tuning"] = networks.description["tuning"]
        halved = {"components": self.joiner.components.astype(np.float16)}
        archive.add_arrays("joiner", self.joiner._asdict() | halved)
        learned = self.regressor.arrays()
        if regressor == "svr":  # its weights are bounded, so rounding its vectors is harmless
            learned["vectors"] = learned["vectors"].astype(np.float16)
        archive.add_arrays("regressor", learned)
        archive.add_arrays("coverage", {} if self.seen is None else {"seen": self.seen})
        return archive

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        description = archive.description
        if description["crop"] != _CROP:
            raise ModelError(f"was trained on crops of {description['crop']}, expected {_CROP}")
        features = {}
        for name, settings in description["features"].items():
            numbers = [np.max(v) for v in settings.values() if not isinstance(v, str)]
            if max(numbers) > _LARGEST_SETTING:
                raise ModelError(f"has a {name} setting above {_LARGEST_SETTING}")
            features[name] = FEATURES[name](**settings)
            if isinstance(features[name], Embedding):
                features[name].set_params(network=archive.network("pose"))
        joiner = Joiner(**{k: v.astype(np.float32) for k, v in archive.arrays("joiner").items()})
        regressor = REGRESSORS[description["regressor"]["name"]](
            **description["regressor"]["parameters"]
        )
        seen = archive.arrays("coverage").get("seen")
        return cls(features, joiner, regressor.restore(archive.arrays("regressor")), seen)


class ClassicalModel:
    def __init__(self, archive: Archive, runtime: Runtime) -> None:
        self._pipeline = Pipeline.from_archive(archive)
        self.locator = make_locator(archive.description["detector"], archive, runtime)
        self._needs_depth = any(f.needs_depth for f in self._pipeline.features.values())
        blank = Frame(np.zeros((32, 32), np.uint8), np.ones((32, 32), np.float32))
        self.measure(blank, Face(Region(16, 16, 16), 0))  # parts that do not fit fail now

    def prepare(self, frame: Frame) -> Frame:
        return on_one_grid(frame, self._needs_depth)

    def measure(self, frame: Frame, face: Face) -> Pose | None:
        patch = patch_at(frame, face.region)
        surface_mm = 0.0 if patch.depth_mm is None else middle_depth(patch.depth_mm)
        if self._needs_depth and not surface_mm:
            return None
        blocks = [feature.describe(patch)[None] for feature in self._pipeline.features.values()]
        matrices, deviations = self._pipeline.predict(blocks)
        pose = Pose(
            matrices[0], face.region.box(), None if deviations is None else float(deviations[0])
        )
        if not self._needs_depth:
            return pose
        return pose._replace(
            evidence="colour+depth", distance_mm=surface_mm + EYES_BEHIND_SURFACE_MM
        )
