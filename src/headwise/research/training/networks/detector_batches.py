"""Random training patches for the detector, and its loss."""

import math
from functools import cache

import cv2
import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.crop import Region, crop
from headwise.neural.detector import CELL_CENTRE, STRIDE, TYPICAL_SIDE
from headwise.research.training.networks import augment
from headwise.research.training.networks.corpus import Corpus, Lottery
from headwise.research.training.networks.disguises import PosedCrop

PATCH = 96
_CELLS = PATCH // STRIDE
_CENTRES = np.arange(_CELLS) * STRIDE + CELL_CENTRE
_FOUND_SIDES = (10.5, 32.0)  # more than an octave, so that pyramid levels overlap
_UNDECIDED_SIDES = (6.0, 50.0)
_FACE, _UNDECIDED = 1.0, -1.0

Placed = tuple[Region, bool]
"""A region in a patch, and whether it is surely a face."""


class DetectorBatches:
    """Targets by cell: face, nothing or undecided; shift (2); log size; cos and sin of twist."""

    per_step = 48

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._empty = [scene for scene in corpus.scenes if not scene.regions] or corpus.scenes
        self._scenes = Lottery([scene.weight for scene in corpus.scenes])
        self._faces = Lottery(
            [face.weight * (1 + 1.5 * (face.rotation[2, 2] < 0.7)) for face in corpus.faces]
        )

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        patches = np.empty((count, 1, PATCH, PATCH), np.uint8)
        targets = np.zeros((count, 6, _CELLS, _CELLS), np.float32)
        for row in range(count):
            patch, placed = self.patch(*self._choose(rng), rng)
            for region, sure in sorted(placed, key=lambda item: item[1]):
                _mark(targets[row], *region[:4], sure)
            if rng.random() < 0.5:
                patch = patch[:, ::-1]
                targets[row] = targets[row, :, :, ::-1] * np.reshape(
                    (1, -1, 1, 1, 1, -1), (6, 1, 1)
                )
            patches[row, 0] = patch
        return patches, targets

    def losses(self, network: nn.Module, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return _losses(network, inputs, targets)

    def patch(
        self, picture: Array, window: Region, placed: list[Placed], rng: np.random.Generator
    ) -> tuple[Array, list[Placed]]:
        patch = crop(
            picture, window, PATCH, fill=128 if rng.random() < 0.6 else int(rng.integers(256))
        )
        if rng.random() < 0.75:
            self._surround(patch, picture, window, rng)
        for _ in range(rng.integers(1, 10)):
            self._paste(patch, placed, rng)
        if rng.random() < 0.25:
            patch = cv2.GaussianBlur(patch, (0, 0), 0.4 + rng.random() ** 2)
        return augment.relight(patch, rng, least_gain=0.3), placed

    def _choose(self, rng: np.random.Generator) -> tuple[Array, Region, list[Placed]]:
        picture, regions, ignore, *_ = self.corpus.scenes[self._scenes.draw(rng)]
        height, width = picture.shape
        window = Region(
            width * rng.uniform(0.15, 0.85),
            height * rng.uniform(0.15, 0.85),
            max(height, width) * 1.3 / 6 ** rng.random(),
            _tilt(rng),
        )
        if regions and rng.random() < 0.7:
            face = regions[rng.integers(len(regions))]
            window = window._replace(x=face.x, y=face.y, side=face.side * PATCH / _side(rng))
            x, y = window.to_picture(*rng.uniform(-0.4, 0.4, 2))
            window = window._replace(x=x, y=y)
        placed = []
        for region, sure in [(r, True) for r in regions] + [(r, False) for r in ignore]:
            x, y = (PATCH * (t + 0.5) - 0.5 for t in window.from_picture(region.x, region.y))
            side = region.side * PATCH / window.side
            placed.append((Region(x, y, side, region.angle - window.angle), sure))
        return picture, window, placed

    def _surround(
        self, patch: Array, picture: Array, window: Region, rng: np.random.Generator
    ) -> None:
        """Put clutter where the window reaches past the picture: a blank teaches little."""
        height, width = picture.shape
        corners = ((0, 0), (width, 0), (width, height), (0, height))
        outline = PATCH * (np.array([window.from_picture(*corner) for corner in corners]) + 0.5)
        beyond = cv2.fillConvexPoly(np.ones_like(patch), outline.astype(np.int32), (0,))
        clutter, regions, ignore, *_ = self._empty[rng.integers(len(self._empty))]
        if cv2.countNonZero(beyond) > PATCH**2 / 8 and not regions + ignore:
            height, width = clutter.shape
            part = Region(
                width / 2, height / 2, min(height, width) * rng.uniform(0.5, 1), _tilt(rng)
            )
            cv2.copyTo(crop(clutter, part, PATCH), beyond, patch)

    def _paste(self, patch: Array, placed: list[Placed], rng: np.random.Generator) -> None:
        """Add a face, or a piece of an empty picture so that pasted edges are no clue."""
        side, angle = _side(rng), _tilt(rng)
        size = round(side * rng.uniform(0.95, 1.6))
        left, top = rng.integers(0, PATCH - size + 1, 2).tolist()
        x, y = left + (size - 1) / 2, top + (size - 1) / 2
        if any(max(abs(x - r.x), abs(y - r.y)) < (size + 0.8 * r.side) / 2 for r, _ in placed):
            return
        behind, kind = patch[top : top + size, left : left + size], rng.random()
        if kind < 0.62:
            piece, twist = self._face_piece(side, size, angle, rng)
            placed.append((Region(x, y, side, twist), True))
        elif (source := self._faceless(rng)) is not None:
            picture, region = source
            zoomed = Region(region.x, region.y, region.side * size / side, angle)
            piece = crop(picture, zoomed, size)
        else:
            return
        if rng.random() < 0.12:
            piece = augment.cover(piece, behind, rng)
        if rng.random() < 0.13:
            piece = _at_edge_of_level(piece, side, rng)
        elif rng.random() < 0.7:
            piece = cv2.blendLinear(piece, behind, *_soft_disc(size))
        behind[:] = piece

    def _face_piece(
        self, side: float, size: int, angle: float, rng: np.random.Generator
    ) -> tuple[Array, float]:
        """A face turned by `angle`, and its twist then."""
        if self.corpus.renders and rng.random() < 0.1:
            face = self.corpus.renders[rng.integers(len(self.corpus.renders))]
        else:
            face = self.corpus.faces[self._faces.draw(rng)]
        region = face.region
        source = Region(region.x, region.y, region.side * size / side, angle)
        piece, worn = crop(face.picture, source, size), rng.random()
        if worn < 0.22 and math.isfinite(face.spread_deg):
            middle = (size - 1) / 2
            posed = PosedCrop(middle, middle, side, rotations.about(2, -angle) @ face.rotation)
            piece = posed.mask(piece, rng) if worn < 0.14 else posed.hat(piece, rng)
        return piece, region.angle - angle

    def _faceless(self, rng: np.random.Generator) -> tuple[Array, Region] | None:
        if self.corpus.lookalikes and rng.random() < 0.75:
            return self.corpus.lookalikes[rng.integers(len(self.corpus.lookalikes))]
        picture, regions, ignore, *_ = self._empty[rng.integers(len(self._empty))]
        anywhere = Region(picture.shape[1] * rng.random(), picture.shape[0] * rng.random(), 70)
        return None if regions or ignore else (picture, anywhere)


@cache
def _soft_disc(size: int) -> tuple[Array, Array]:
    steps = np.linspace(-1, 1, size, dtype=np.float32) ** 2
    alpha = np.clip(3.5 - 3 * (steps + steps[:, None]), 0, 1)
    return alpha, 1 - alpha


def _at_edge_of_level(piece: Array, side: float, rng: np.random.Generator) -> Array:
    """Cut off, with the grey that lies between the levels of a pyramid beyond."""
    middle = (len(piece) - 1) / 2
    kept, left, top = augment.cut_off(piece, Region(middle, middle, side), rng)
    framed = np.full_like(piece, 128)
    framed[top : top + kept.shape[0], left : left + kept.shape[1]] = kept
    return framed


def _side(rng: np.random.Generator) -> float:
    return _FOUND_SIDES[0] * (_FOUND_SIDES[1] / _FOUND_SIDES[0]) ** rng.random()


def _tilt(rng: np.random.Generator) -> float:
    if (kind := rng.random()) < 0.1:
        return rng.uniform(-math.pi, math.pi)
    if kind < 0.2:  # a camera on its side, or upside down
        return rng.normal(int(rng.integers(1, 4)) * math.pi / 2, 0.15)
    return rng.normal(0, 0.5 if kind < 0.3 else 0.13)


@numba.njit(cache=True)
def _mark(target: Array, x: float, y: float, side: float, angle: float, sure: bool) -> None:
    if not _UNDECIDED_SIDES[0] < side < _UNDECIDED_SIDES[1]:
        return
    findable = sure and _FOUND_SIDES[0] <= side <= _FOUND_SIDES[1]
    for row, column in np.ndindex(_CELLS, _CELLS):
        dx, dy = x - _CENTRES[column], y - _CENTRES[row]
        distance, cell = max(abs(dx), abs(dy)), target[:, row, column]
        if distance < max(0.4 * side, 8) and cell[0] != _FACE:
            cell[0] = _FACE if findable and distance < 5 else _UNDECIDED
            if findable:
                cell[1], cell[2], cell[3] = dx / STRIDE, dy / STRIDE, math.log(side / TYPICAL_SIDE)
                cell[4], cell[5] = math.cos(angle), math.sin(angle)


def _losses(network: nn.Module, patches: Tensor, targets: Tensor) -> dict[str, Tensor]:
    is_face, decided = targets[:, 0] == _FACE, targets[:, 0] != _UNDECIDED
    located = targets[:, 4:].abs().sum(1) > 0
    places = targets[:, 1:].permute(0, 2, 3, 1)[located]
    weights = torch.tensor((1.0, 1.0, 2.0, 0.7, 0.7), device=targets.device)
    losses = {}
    for stage, outputs in enumerate(network(patches), 1):
        entropy = functional.binary_cross_entropy_with_logits(
            outputs[:, 0], is_face.float(), reduction="none"
        )
        focal = entropy * (1 - torch.exp(-entropy.detach()))  # easy cells would swamp the rest
        misplacement = (outputs[:, 1:].permute(0, 2, 3, 1)[located] - places).abs() * weights
        losses[f"face {stage}"] = (focal * decided).sum() / is_face.sum().clamp(min=1)
        losses[f"region {stage}"] = 0.4 * misplacement.sum() / max(len(places), 1)
    return losses
