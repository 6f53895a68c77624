"""Answers beside their labels, and the figures that follow from them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.research.datasets import Label, Sample

ANGLES = ("yaw", "pitch", "roll")


@dataclass(frozen=True)
class Evaluation:
    """A model's answers beside their labels, as `evaluate` and `cross_validate` give them.

    Arrays have a row for each labelled face, which is NaN where the face was not found.

    Attributes:
        faces: each face's picture and label.
        predicted: rotations, (faces, 3, 3).
        sigma_deg: the model's own expected error of each angle, (faces,).
        protocol: how the data was split.
        order: the Euler order of the angles and errors.
        aligned: whether a constant offset was removed.
        unmatched_per_picture: heads without a label, where every face is labelled.
        skipped_folds: those with too few faces to train on, whose test faces are not here.
    """

    faces: list[tuple[Sample, Label]]
    predicted: Array
    sigma_deg: Array
    protocol: str
    order: str = "aflw"
    aligned: bool = False
    unmatched_per_picture: float | None = None
    skipped_folds: int = 0

    @classmethod
    def blank(cls, faces: list[tuple[Sample, Label]], protocol: str, order: str) -> Evaluation:
        """Start with no face found, to fill `predicted` with another tool's answers.

        Args:
            faces: each face's picture and label.
            protocol: how the data was split.
            order: the Euler order of the errors.

        Returns:
            An evaluation whose answers are all NaN.
        """
        rotations.from_euler((0, 0, 0), order)  # refuse an unknown order before the long part
        count = len(faces)
        return cls(faces, np.full((count, 3, 3), np.nan), np.full(count, np.nan), protocol, order)

    @property
    def found(self) -> Array:
        """Whether each face was found."""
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
        """The labels.

        Returns:
            Yaw, pitch and roll in degrees, (faces, 3).
        """
        return self._angles(self._truth())

    def predicted_angles(self) -> Array:
        """The answers.

        Returns:
            Yaw, pitch and roll in degrees, (faces, 3).
        """
        return self._angles(self.predicted)

    def errors(self) -> Array:
        """Each angle's absolute error, wrapped at 360 degrees.

        Returns:
            Yaw, pitch and roll in degrees, (faces, 3).
        """
        return abs((self.predicted_angles() - self.true_angles() + 180) % 360 - 180)

    def geodesic(self) -> Array:
        """The angle of the rotation from each answer to its label.

        Returns:
            Degrees, (faces,).
        """
        return rotations.geodesic_deg(self.predicted, self._truth())

    def within_sigmas(self, sigmas: float) -> float:
        """How well `sigma_deg` is calibrated: ideally 0.68, 0.95 and 0.997 for 1, 2 and 3.

        Args:
            sigmas: how many times each face's `sigma_deg`.

        Returns:
            The share of the found faces' angles, in the `headwise` order, that err by no more.
        """
        ratios = replace(self, order="headwise").errors() / self.sigma_deg[:, None]
        return float(np.mean(ratios[~np.isnan(ratios)] <= sigmas))

    def without_offset(self) -> Evaluation:
        """Remove one head-side rotation for the whole set: labellers differ on the zero pose.

        Returns:
            A copy with that rotation applied to every answer.
        """
        offsets = self.predicted.swapaxes(1, 2) @ self._truth()
        offset = rotations.nearest_rotation(np.nansum(offsets, axis=0) + 1e-9 * np.eye(3))
        return replace(self, predicted=self.predicted @ offset, aligned=True)

    def summary(self) -> dict[str, Any]:
        """The headline figures, in degrees and over the faces found.

        Returns:
            `faces`, the share `found`, `mae`, the `mean` and `deviation` of `yaw`, `pitch`, `roll`
            and `geodesic`, `within_sigmas` if the model gives a sigma, and how it was scored.
        """
        summary: dict[str, Any] = {
            "protocol": self.protocol,
            "order": self.order,
            "aligned": self.aligned,
            "faces": len(self.faces),
            "found": float(self.found.mean()),
        }
        if self.unmatched_per_picture is not None:
            summary["unmatched_per_picture"] = self.unmatched_per_picture
        if self.skipped_folds:
            summary["skipped_folds"] = self.skipped_folds
        geodesic = self.geodesic()
        if (scored := ~np.isnan(geodesic)).any():
            columns = dict(zip(ANGLES, self.errors()[scored].T, strict=True))
            summary["mae"] = float(np.mean(list(columns.values())))
            for name, values in (columns | {"geodesic": geodesic[scored]}).items():
                summary[name] = {"mean": float(values.mean()), "deviation": float(values.std())}
            if not np.isnan(self.sigma_deg[scored]).any():
                summary["within_sigmas"] = {str(n): self.within_sigmas(n) for n in (1, 2, 3)}
        return summary
