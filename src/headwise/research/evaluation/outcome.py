"""Answers beside their labels, and the figures that follow from them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.research.datasets import Label, Sample

ANGLES = ("yaw", "pitch", "roll")


@dataclass(frozen=True)
class Outcome:
    faces: list[tuple[Sample, Label]]
    predicted: Array  # (faces, 3, 3); NaN where the face was not found
    sigma_deg: Array
    protocol: str
    order: str = "aflw"
    aligned: bool = False
    unmatched_per_picture: float | None = None

    @classmethod
    def blank(cls, faces: list[tuple[Sample, Label]], protocol: str, order: str) -> "Outcome":
        rotations.from_euler((0, 0, 0), order)  # refuse an unknown order before the long part
        count = len(faces)
        return cls(faces, np.full((count, 3, 3), np.nan), np.full(count, np.nan), protocol, order)

    @property
    def found(self) -> Array:
        return ~np.isnan(self.predicted[:, 0, 0])

    def _truth(self) -> Array:
        unknown = np.full((3, 3), np.nan)
        return np.array([unknown if f.rotation is None else f.rotation for _, f in self.faces])

    def _angles(self, matrices: Array) -> Array:
        if self.order == "biwi":
            axes = [np.eye(3) if f.to_biwi_axes is None else f.to_biwi_axes for _, f in self.faces]
            matrices = np.array(axes) @ matrices
        return rotations.to_euler(matrices, self.order)

    def true_angles(self) -> Array:
        return self._angles(self._truth())

    def predicted_angles(self) -> Array:
        return self._angles(self.predicted)

    def errors(self) -> Array:
        """Absolute (yaw, pitch, roll) errors, wrapped at 360 degrees."""
        return abs((self.predicted_angles() - self.true_angles() + 180) % 360 - 180)

    def geodesic(self) -> Array:
        return rotations.geodesic_deg(self.predicted, self._truth())

    def without_offset(self) -> "Outcome":
        """Remove one head-side rotation for the whole set: labellers differ on the zero pose."""
        offsets = self.predicted.swapaxes(1, 2) @ self._truth()
        offset = rotations.nearest_rotation(np.nansum(offsets, axis=0) + 1e-9 * np.eye(3))
        return replace(self, predicted=self.predicted @ offset, aligned=True)

    def summary(self) -> dict[str, Any]:
        """Errors are in degrees, over the faces found."""
        summary: dict[str, Any] = {
            "protocol": self.protocol,
            "order": self.order,
            "aligned": self.aligned,
            "faces": len(self.faces),
            "found": float(self.found.mean()),
        }
        if self.unmatched_per_picture is not None:
            summary["unmatched_per_picture"] = self.unmatched_per_picture
        geodesic = self.geodesic()
        if (scored := ~np.isnan(geodesic)).any():
            columns = dict(zip(ANGLES, self.errors()[scored].T, strict=True))
            summary["mae"] = float(np.mean(list(columns.values())))
            for name, values in (columns | {"geodesic": geodesic[scored]}).items():
                summary[name] = {"mean": float(values.mean()), "deviation": float(values.std())}
            if not np.isnan(self.sigma_deg[scored]).any():
                sigmas = geodesic[scored] / self.sigma_deg[scored]
                summary["within_sigmas"] = {str(n): float(np.mean(sigmas <= n)) for n in (1, 2, 3)}
        return summary
