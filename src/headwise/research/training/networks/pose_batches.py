"""Random training crops for the pose network, and its loss."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.crop import Region, crop
from headwise.research.synthesis.turning import HeadTurner, nearby_pose
from headwise.research.training.networks import augment
from headwise.research.training.networks.corpus import Corpus, Face

_EMPTY_SHARE = 0.12
_TURNED_SHARE = 0.35


class PoseBatches:
    """Targets are a rotation (9), the true region's shift (2) and log scale, and face-or-not."""

    def __init__(self, corpus: Corpus, size: int, turner: HeadTurner | None = None) -> None:
        self.corpus, self.size, self._turner = corpus, size, turner
        yaw, pitch, _ = rotations.to_euler(np.array([face.rotation for face in corpus.faces])).T
        rare = 1 + np.clip((abs(pitch - np.median(pitch)) - 10) / 8, 0, 2.5) + (abs(yaw) > 40) / 2
        sure = 1 / (1 + (np.array([face.spread_deg for face in corpus.faces]) / 3.5) ** 4)
        self._cumulative = np.cumsum(rare * sure) / np.sum(rare * sure)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        crops = np.empty((count, 1, self.size, self.size), np.uint8)
        targets = np.zeros((count, 13), np.float32)
        empty = round(count * _EMPTY_SHARE)
        for row in range(empty):
            crops[row, 0] = self.view(*self._empty_region(rng), rng)[:, :: 1 - 2 * (row % 2)]
        chosen = np.searchsorted(self._cumulative[:-1], rng.random(count))
        for row in range(empty, count):
            face = self._maybe_turned(self.corpus.faces[chosen[row]], rng)
            crops[row, 0], targets[row] = self._example(face, rng)
        return crops, targets

    def view(self, picture: Array, region: Region, rng: np.random.Generator) -> Array:
        """A degraded crop."""
        fill, edge, covered, blur = rng.random(4).tolist()
        view = crop(picture, region, self.size, fill=fill * 850 if fill < 0.3 else None)
        if edge < 0.15:
            view = augment.cut_edge(view, rng)
        elif edge < 0.18:
            view = augment.cut_off(view, rng)
        if covered < 0.2:
            other = self.corpus.scenes[rng.integers(len(self.corpus.scenes))].picture
            anywhere = Region(other.shape[1] * rng.random(), other.shape[0] * rng.random(), 30)
            texture = crop(other, anywhere, self.size)
            for _ in range(1 + 2 * (covered < 0.03)):
                view = augment.cover(view, texture, rng)
        if blur < 0.025:  # far out of focus
            view = cv2.GaussianBlur(view, (0, 0), 2 + 100 * blur)
        elif blur < 0.15:
            view = augment.coarsen(view, int(5 + 250 * blur), rng)
        elif blur < 0.3:
            view = augment.smear(view, rng)
        elif blur < 0.5:
            view = augment.sharpen(view, rng)
        return augment.relight(view, rng)

    def _maybe_turned(self, face: Face, rng: np.random.Generator) -> Face:
        if self._turner and rng.random() < _TURNED_SHARE:
            return Face(*self._turner.turn(*face[:3], nearby_pose(face.rotation, rng)))
        return face

    def _example(self, face: Face, rng: np.random.Generator) -> tuple[Array, Array]:
        picture, region, rotation, _ = face
        rough, flip = rng.random(2).tolist()
        # Most crops are nearly right, as after one refinement; some are as rough as a user's box.
        spread = 1.0 if rough < 0.72 else 2.5 if rough < 0.92 else 5.5
        dx, dy, zoom, tilt = (rng.standard_normal(4) * spread).tolist()
        x, y = region.to_picture(0.025 * dx, 0.025 * dy)
        side = region.side * math.exp(0.04 * zoom + 0.025 * (spread - 1))
        seen = Region(x, y, side, region.angle + 0.085 * tilt, region.stretch)
        view = self.view(picture, seen, rng)
        u, v = seen.from_picture(region.x, region.y)
        rotation = rotations.about(2, -seen.angle) @ rotation
        if flip < 0.5:
            view, u, rotation = view[:, ::-1], -u, rotations.mirrored(rotation)
        return view, np.array((*rotation.ravel().tolist(), u, v, math.log(region.side / side), 1))

    def _empty_region(self, rng: np.random.Generator) -> tuple[Array, Region]:
        if self.corpus.lookalikes and rng.random() < 0.8:
            picture, region = self.corpus.lookalikes[rng.integers(len(self.corpus.lookalikes))]
            dx, dy, zoom, tilt = rng.normal(0, 0.05, 4).tolist()
            x, y = region.to_picture(dx, dy)
            return picture, Region(x, y, region.side * math.exp(zoom), region.angle + 3 * tilt)
        for _ in range(100):
            picture, regions, ignore = self.corpus.scenes[rng.integers(len(self.corpus.scenes))]
            x, y, zoom, tilt = rng.random(4).tolist()
            height, width = picture.shape
            region = Region(x * width, y * height, min(height, width) / 14**zoom, 3 * (tilt - 0.5))
            if not any(shows(region, face) for face in regions + ignore):
                return picture, region
        return np.zeros_like(picture), region


def shows(region: Region, face: Region) -> bool:
    """Whether a crop of `region` is near enough to `face` that it could be refined onto it."""
    distance = math.hypot(region.x - face.x, region.y - face.y)
    return distance < 0.6 * max(region.side, face.side) and 0.5 < region.side / face.side < 3


def pose_losses(network: nn.Module, crops: Tensor, targets: Tensor) -> dict[str, Tensor]:
    outputs, _ = network(crops)
    is_face = targets[:, 12]
    face, truth = outputs[is_face > 0], targets[is_face > 0]
    across = functional.normalize(face[:, :3])
    forward = functional.normalize(torch.linalg.cross(across, face[:, 3:6]))
    rotation = torch.stack((across, torch.linalg.cross(forward, across), forward), 2)
    # For small errors the chord is sqrt(2) times the angle in radians.
    chord = (rotation.flatten(1) - truth[:, :9]).norm(dim=1)
    log_error, misplacement = face[:, 9], face[:, 6:9] - truth[:, 9:12]
    return {
        "rotation": chord.mean(),
        "region": 0.5 * misplacement.abs().sum(1).mean(),
        "error": 0.02 * (chord.detach() / math.sqrt(2) * torch.exp(-log_error) + log_error).mean(),
        "face": 0.35 * functional.binary_cross_entropy_with_logits(outputs[:, 10], is_face),
    }
