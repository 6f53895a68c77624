"""Random training patches for the detector, and its loss."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headwise.arrays import Array
from headwise.geometry.crop import Region, crop
from headwise.neural.detector import CELL_CENTRE, STRIDE, TYPICAL_SIDE
from headwise.research.training.networks import augment
from headwise.research.training.networks.corpus import Corpus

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

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._empty = [scene for scene in corpus.scenes if not scene.regions] or corpus.scenes
        frontal = np.array([face.rotation[2, 2] for face in corpus.faces])
        self._cumulative = np.cumsum(1 + 2.0 * (frontal < 0.7))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        patches = np.empty((count, 1, PATCH, PATCH), np.uint8)
        targets = np.zeros((count, 6, _CELLS, _CELLS), np.float32)
        for row in range(count):
            patch, placed = self.patch(*self._choose(rng), rng)
            for region, sure in sorted(placed, key=lambda item: item[1]):
                _mark(targets[row], region, sure)
            if rng.random() < 0.5:
                patch = patch[:, ::-1]
                targets[row] = targets[row, :, :, ::-1] * np.reshape(
                    (1, -1, 1, 1, 1, -1), (6, 1, 1)
                )
            patches[row, 0] = patch
        return patches, targets

    def patch(
        self, picture: Array, window: Region, placed: list[Placed], rng: np.random.Generator
    ) -> tuple[Array, list[Placed]]:
        patch = crop(
            picture, window, PATCH, fill=128 if rng.random() < 0.6 else int(rng.integers(256))
        )
        for _ in range(rng.integers(0, 6)):
            self._paste(patch, placed, rng)
        if rng.random() < 0.25:
            patch = cv2.GaussianBlur(patch, (0, 0), 0.4 + rng.random() ** 2)
        return augment.relight(patch, rng, least_gain=0.3), placed

    def _choose(self, rng: np.random.Generator) -> tuple[Array, Region, list[Placed]]:
        scenes = self._empty if rng.random() < 0.15 else self.corpus.scenes
        picture, regions, ignore = scenes[rng.integers(len(scenes))]
        height, width = picture.shape
        window = Region(
            width * rng.uniform(0.15, 0.85),
            height * rng.uniform(0.15, 0.85),
            max(height, width) * 1.3 / 6 ** rng.random(),
            _tilt(rng),
        )
        if regions and rng.random() < 0.55:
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

    def _paste(self, patch: Array, placed: list[Placed], rng: np.random.Generator) -> None:
        """Add a face, or a piece of an empty picture so that pasted edges are no clue."""
        side, angle = _side(rng), _tilt(rng)
        size = round(side * rng.uniform(0.95, 1.6))
        left, top = rng.integers(0, PATCH - size + 1, 2).tolist()
        x, y = left + (size - 1) / 2, top + (size - 1) / 2
        if any(max(abs(x - r.x), abs(y - r.y)) < (size + 0.8 * r.side) / 2 for r, _ in placed):
            return
        if rng.random() < 0.75:
            index = np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])
            picture, region, _, _ = self.corpus.faces[index]
            placed.append((Region(x, y, side, region.angle - angle), True))
        else:
            picture, regions, _ = self._empty[rng.integers(len(self._empty))]
            if regions:
                return
            region = Region(picture.shape[1] * rng.random(), picture.shape[0] * rng.random(), 70)
        source = Region(region.x, region.y, region.side * size / side, angle)
        piece, behind = crop(picture, source, size), patch[top : top + size, left : left + size]
        if rng.random() < 0.15:
            piece = augment.cover(piece, behind, rng)
        if rng.random() < 0.7:
            steps = np.linspace(-1, 1, size, dtype=np.float32) ** 2
            alpha = np.clip(3.5 - 3 * (steps + steps[:, None]), 0, 1)
            piece = cv2.blendLinear(piece, behind, alpha, 1 - alpha)
        behind[:] = piece


def _side(rng: np.random.Generator) -> float:
    return _FOUND_SIDES[0] * (_FOUND_SIDES[1] / _FOUND_SIDES[0]) ** rng.random()


def _tilt(rng: np.random.Generator) -> float:
    return rng.uniform(-1.8, 1.8) if rng.random() < 0.25 else rng.normal(0, 0.15)


def _mark(target: Array, region: Region, sure: bool) -> None:
    if not _UNDECIDED_SIDES[0] < region.side < _UNDECIDED_SIDES[1]:
        return
    dx, dy = np.broadcast_arrays(region.x - _CENTRES, region.y - _CENTRES[:, None])
    distance = np.maximum(abs(dx), abs(dy))
    near = (distance < max(0.4 * region.side, 8)) & (target[0] != _FACE)
    target[0, near] = _UNDECIDED
    if sure and _FOUND_SIDES[0] <= region.side <= _FOUND_SIDES[1]:
        target[0, distance < 5] = _FACE
        target[1, near], target[2, near] = dx[near] / STRIDE, dy[near] / STRIDE
        zoom = math.log(region.side / TYPICAL_SIDE)
        target[3:, near] = ((zoom,), (math.cos(region.angle),), (math.sin(region.angle),))


def detector_losses(network: nn.Module, patches: Tensor, targets: Tensor) -> dict[str, Tensor]:
    outputs = network(patches)
    is_face, decided = targets[:, 0] == _FACE, targets[:, 0] != _UNDECIDED
    entropy = functional.binary_cross_entropy_with_logits(
        outputs[:, 0], is_face.float(), reduction="none"
    )
    focal = entropy * (1 - torch.exp(-entropy.detach()))  # easy cells would swamp the rest
    located = targets[:, 4:].abs().sum(1) > 0
    weights = torch.tensor((1.0, 1.0, 2.0, 0.7, 0.7), device=targets.device)[:, None, None]
    misplacement = ((outputs[:, 1:] - targets[:, 1:]).abs() * weights).sum(1)
    return {
        "face": (focal * decided).sum() / is_face.sum().clamp(min=1),
        "region": 0.5 * (misplacement * located).sum() / located.sum().clamp(min=1),
    }
