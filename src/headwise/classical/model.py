"""The papers' kind of model: a detector, descriptors and a kernel regressor."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from headwise.arrays import Array, Box
from headwise.classical.coverage import corrected
from headwise.classical.features import FEATURES, Descriptor, Embedding
from headwise.classical.features.patch import DEPTH_SIZE, GREY_SIZE
from headwise.classical.joining import Joiner
from headwise.classical.locators import make_locator, on_one_grid, patch_at
from headwise.classical.regressors import REGRESSORS, Regressor, SupportVectorRegressor
from headwise.depth.fusion import Memory
from headwise.depth.relief import middle_depth
from headwise.errors import InputError, ModelError
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.crop import Region
from headwise.geometry.face import EYES_BEHIND_SURFACE_MM
from headwise.head import Head
from headwise.io.archive import Archive
from headwise.neural.detector import Candidate, coincide
from headwise.neural.runtime import Runtime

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
            archive.members = {f"{n}.onnx": networks.network(n) for n in ("detector", "pose")}
            archive.description["scores"] = networks.description["scores"]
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
    uses_blas = True

    def __init__(self, archive: Archive, runtime: Runtime) -> None:
        self._pipeline = Pipeline.from_archive(archive)
        self._locator = make_locator(archive.description["detector"], archive, runtime)
        self._needs_depth = any(f.needs_depth for f in self._pipeline.features.values())
        blank = Frame(np.zeros((32, 32), np.uint8), np.ones((32, 32), np.float32))
        self._head(blank, Candidate(Region(16, 16, 16), 0))  # parts that do not fit fail now

    def find(
        self, frame: Frame, min_face: float | None, known: Sequence[Head] = (), wary: bool = False
    ) -> list[Head]:
        frame = on_one_grid(frame, self._needs_depth)
        new = [
            candidate
            for candidate in self._locator.find(frame, min_face, wary)
            if not any(coincide(candidate.region, head.region) for head in known)
        ]
        heads = [head for candidate in new if (head := self._head(frame, candidate))]
        if new and not heads and not known:
            raise InputError("this model needs depth, and the depth map has none on the face")
        return heads

    def at_boxes(self, frame: Frame, boxes: Sequence[Box]) -> list[Head]:
        frame = on_one_grid(frame, self._needs_depth)
        candidates = (self._locator.at_box(frame, box) for box in boxes)
        return [head for candidate in candidates if (head := self._head(frame, candidate))]

    def follow(self, frame: Frame, last: Head, region: Region, memory: Memory) -> Head | None:
        frame = on_one_grid(frame, self._needs_depth)
        return self._head(frame, self._locator.follow(frame, region))

    def _head(self, frame: Frame, candidate: Candidate | None) -> Head | None:
        if candidate is None:
            return None
        region, score = candidate
        patch = patch_at(frame, region)
        measured_mm = 0.0 if patch.depth_mm is None else middle_depth(patch.depth_mm)
        if self._needs_depth and not measured_mm:
            return None
        blocks = [feature.describe(patch)[None] for feature in self._pipeline.features.values()]
        matrices, deviations = self._pipeline.predict(blocks)
        sigma_deg = None if deviations is None else float(deviations[0])
        head = Head(region.box(), score, matrices[0], region, sigma_deg)
        if self._needs_depth:
            head = head.but(evidence="colour+depth")
        if frame.camera is None:
            return head
        head = head.seen_by(frame.camera.sight(region.x, region.y))
        if measured_mm and head.position_mm is not None:
            scale = (measured_mm + EYES_BEHIND_SURFACE_MM) / head.position_mm[2]
            return head.but(position_mm=head.position_mm * scale)
        return head
