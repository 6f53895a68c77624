"""Face patches cut from a data set exactly as inference cuts them, with their features cached."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array, Log, counted, silent
from headwise.classical.features import Descriptor, Patch
from headwise.classical.locators import UNCONFIRMED, make_locator, on_one_grid, patch_at
from headwise.errors import InputError, reading
from headwise.estimation.search import find_faces, refine_box
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.crop import Region
from headwise.io.archive import open_archive
from headwise.neural.runtime import Runtime
from headwise.research.datasets import Label, Sample
from headwise.research.training.recipe import Recipe
from headwise.stages import Locator


class Example(NamedTuple):
    patch: Patch
    rotation: Array  # relative to the line of sight
    sight: Array  # from the line of sight to the label's axes
    face: int  # its place in `Examples.faces`
    is_copy: bool


class Examples:
    """`faces` lists every labelled face; those that the detector missed have no row."""

    def __init__(
        self,
        samples: Iterable[Sample],
        recipe: Recipe,
        log: Log = silent,
        locator: Locator | None = None,
        *,
        whiten: bool = True,
        from_boxes: bool = True,
    ) -> None:
        """With `from_boxes`, the search starts at a label's box instead of the whole picture."""
        locator = locator or make_locator(recipe.detector, open_archive("default"), Runtime())
        self.faces: list[tuple[Sample, Label]] = []
        self.rows: list[Example] = []
        self._blocks: dict[str, Array] = {}
        rng = np.random.default_rng(0)
        for sample in counted(samples, log, "pictures cropped"):
            labels = [label for label in sample.labels if label.rotation is not None]
            if not labels:
                continue
            with reading(sample.name, "a training picture"):
                frame = on_one_grid(sample.load(), recipe.needs_depth)
            searched = frame if whiten else replace(frame, depth_mm=None)
            for label in labels:
                assert label.rotation is not None
                if region := _locate(locator, searched, label, from_boxes):
                    cut = partial(patch_at, frame, whiten=whiten)
                    sight = frame.camera.sight(*region[:2]).rotation if frame.camera else np.eye(3)
                    first = Example(
                        cut(region), sight.T @ label.rotation, sight, len(self.faces), False
                    )
                    self.rows += [first, *_copies(first, cut, region, recipe, rng)]
                self.faces.append((sample, label))
        if not self.faces:
            raise InputError("the data set has no pose labels")
        if not self.rows:
            raise InputError(
                "no face was found in the data; for tight crops, use the detector 'none'"
            )
        self.face_of_row = np.array([row.face for row in self.rows])
        self.is_copy = np.array([row.is_copy for row in self.rows])
        self.rotations = np.array([row.rotation for row in self.rows])
        self.angles = rotations.to_euler(self.rotations)

    def blocks(self, descriptors: Iterable[Descriptor], rows: Array) -> list[Array]:
        """Each descriptor is run once for the whole set, however many folds ask."""
        blocks = []
        for descriptor in descriptors:
            key = f"{type(descriptor).__name__}{descriptor.get_params()}"
            if key not in self._blocks:
                self._blocks[key] = descriptor.transform(row.patch for row in self.rows)
            blocks.append(self._blocks[key][rows])
        return blocks

    def forget_features(self) -> None:
        self._blocks.clear()

    def rows_of(self, faces: Array, copies: bool) -> Array:
        return np.flatnonzero(np.isin(self.face_of_row, faces) & (copies | ~self.is_copy))


def _locate(locator: Locator, frame: Frame, label: Label, from_box: bool) -> Region | None:
    if from_box and label.box is not None:
        face = refine_box(locator, frame, label.box)
        return face.region if face and face.confidence > UNCONFIRMED else None
    regions = [face.region for face in find_faces(locator, frame, None)]
    index = label.match([region.box() for region in regions], frame)
    return None if index is None else regions[index]


def _copies(
    first: Example,
    cut: Callable[[Region], Patch],
    region: Region,
    recipe: Recipe,
    rng: np.random.Generator,
) -> Iterator[Example]:
    for _ in range(recipe.copies):
        dx, dy, zoom, twist = rng.normal(0, (0.015, 0.015, 0.03, 0.14)).tolist()
        moved = Region(*region.to_picture(dx, dy), region.side * (1 + zoom), twist)
        patch, turned = cut(moved), rotations.about(2, -twist) @ first.rotation
        if recipe.mirror and rng.random() < 0.5:
            grey, depth = (None if part is None else part[:, ::-1].copy() for part in patch[:2])
            patch, turned = Patch(grey, depth, patch.span_rad), rotations.mirrored(turned)
        yield first._replace(patch=patch, rotation=turned, is_copy=True)
