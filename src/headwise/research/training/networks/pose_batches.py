"""Random training crops for the pose network, and its loss."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.crop import NO_STRETCH, Region, crop
from headwise.research.synthesis.turning import HeadTurner, nearby_pose
from headwise.research.training.networks import augment
from headwise.research.training.networks.corpus import Corpus, Face, Lottery
from headwise.research.training.networks.disguises import PosedCrop

_RENDERED_SHARE = 0.11
_TURNED_SHARE = 0.33
_OFF_AXIS_SHARE = 0.18
_COARSE_SIDE = 36  # more blur would leave nothing of so small a face
_AGREEMENT_WEIGHT = 0.5
_MIRROR = torch.tensor(rotations.mirrored(np.ones((3, 3))), dtype=torch.float32)

type Offset = tuple[float, float, float, float]
"""Of a crop from its face: right and down in sides, log zoom, and twist."""
type Example = tuple[Array, list[float]]


class PoseBatches:
    """Crops without a face, and then pairs of views of one face.

    Targets are a rotation (9), the true region's shift (2) and log scale, face-or-not, how far
    to trust those labels, and whether the view is mirrored.
    """

    per_step = 256
    _empty_share, _cut_off_share = 0.17, 0.11
    _zoom = 1.0  # of what is shown, over the region
    _any_way_up = 0.16  # of rough crops: the detector may be wrong about which way is up

    def __init__(self, corpus: Corpus, size: int, turner: HeadTurner | None = None) -> None:
        self.corpus, self.size, self._turner = corpus, size, turner
        self._hardness = 1.0  # scales how often a view is covered, turned or stretched
        self._plain_share = 0.0  # of pairs that are well cropped, and changed only in their light
        yaw, pitch, _ = rotations.to_euler(np.array([face.rotation for face in corpus.faces])).T
        rare = 1 + np.clip((abs(pitch - np.median(pitch)) - 10) / 8, 0, 2.5) + (abs(yaw) > 40) / 2
        self._faces = Lottery(rare * [face.weight for face in corpus.faces])

    def ease(self) -> None:
        """The end of training is for precision on the clean faces that most are."""
        self._hardness = 0.55

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        crops = np.empty((count, 1, self.size, self.size), np.uint8)
        targets = np.zeros((count, 15), np.float32)
        empty = count - 2 * round(count * (1 - self._empty_share) / 2)
        for row in range(empty):
            crops[row, 0] = self.view(*self._empty_region(rng), rng)[:, :: 1 - 2 * (row % 2)]
        for first in range(empty, count, 2):
            for row, example in enumerate(self._examples(rng), first):
                crops[row, 0], targets[row] = example
        return crops, targets

    def losses(self, network: nn.Module, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return self._losses(network(inputs)[0], targets)

    def _losses(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return _pose_losses(outputs, targets)

    def view(
        self, picture: Array, region: Region, rng: np.random.Generator, face: Face | None = None
    ) -> Array:
        """A degraded crop, of `face` if it shows one."""
        fill, edge, covered, blur = rng.random(4).tolist()
        subject, coarse = face.region if face else region, region.side < _COARSE_SIDE
        region = region._replace(side=self._zoom * region.side)
        if edge < self._cut_off_share:
            picture, left, top = augment.cut_off(picture, subject, rng)
            region = region._replace(x=region.x - left, y=region.y - top)
            view, covered = crop(picture, region, self.size), 3 * covered
        else:
            view = crop(picture, region, self.size, fill=fill * 850 if fill < 0.3 else None)
            if face and face.twin is None and math.isfinite(face.spread_deg):
                view = self._disguised(view, region, face, rng)
            if 1 - edge < 0.13 * self._hardness:
                view = augment.cut_edge(view, rng)
        if covered < 0.15 * self._hardness:
            other = self.corpus.scenes[rng.integers(len(self.corpus.scenes))].picture
            anywhere = Region(other.shape[1] * rng.random(), other.shape[0] * rng.random(), 30)
            texture = crop(other, anywhere, self.size)
            for _ in range(1 + 2 * (covered < 0.02)):
                view = augment.cover(view, texture, rng)
        if coarse:
            blur += 0.22
        if blur < 0.015:  # far out of focus
            view = cv2.GaussianBlur(view, (0, 0), 2 + 120 * blur)
        elif blur < 0.15:
            view = augment.coarsen(view, int(8 + 220 * blur), rng)
        elif blur < 0.3:
            view = augment.smear(view, rng)
        elif blur < 0.5:
            view = augment.sharpen(view, rng)
        return augment.relight(view, rng)

    def _disguised(self, view: Array, seen: Region, face: Face, rng: np.random.Generator) -> Array:
        if (kind := rng.random()) > 0.4 or seen.stretch != NO_STRETCH:
            return view
        posed = PosedCrop.within(seen, self.size, face.region, face.rotation)
        change = posed.mask if kind < 0.06 else posed.hat if kind < 0.095 else posed.grimace
        return change(view, rng)

    def _examples(self, rng: np.random.Generator) -> list[Example]:
        plain = rng.random() < self._plain_share
        pair = [self.corpus.faces[self._faces.draw(rng)]] * 2 if plain else self._pair(rng)
        return [self._example(face, rng, plain) for face in pair]

    def _twins(self, rng: np.random.Generator) -> list[Face]:
        face = self.corpus.renders[rng.integers(len(self.corpus.renders))]
        return [face, face._replace(picture=face.twin)]  # type: ignore[arg-type]

    def _pair(self, rng: np.random.Generator) -> list[Face]:
        if self.corpus.renders and rng.random() < _RENDERED_SHARE:
            return self._twins(rng)
        face = self.corpus.faces[self._faces.draw(rng)]
        return [self._maybe_turned(face, rng) for _ in range(2)]

    def _maybe_turned(self, face: Face, rng: np.random.Generator) -> Face:
        share = _TURNED_SHARE * self._hardness
        if self._turner and math.isfinite(face.spread_deg) and rng.random() < share:
            turned = self._turner.turn(*face[:3], nearby_pose(face.rotation, rng))
            return Face(*turned, face.spread_deg)
        return face

    def _example(self, face: Face, rng: np.random.Generator, plain: bool) -> Example:
        region, (dx, dy, zoom, tilt) = face.region, self._offset(rng, plain)
        crisp, flip, off_axis = rng.random(3).tolist()
        (x, y), side = region.to_picture(dx, dy), region.side * math.exp(zoom)
        stretched = not plain and off_axis < _OFF_AXIS_SHARE * self._hardness
        stretch = augment.perspective(rng) if stretched else NO_STRETCH
        seen = Region(x, y, side, region.angle + tilt, stretch)
        if plain:
            view = crop(face.picture, seen, self.size)
            view = augment.relight(augment.sharpen(view, rng) if crisp < 0.5 else view, rng, 0.7)
        else:
            view = self.view(face.picture, seen, rng, face)
        u, v = seen.from_picture(region.x, region.y)
        rotation = rotations.about(2, -seen.angle) @ face.rotation
        if flip < 0.5:
            view, u, rotation = view[:, ::-1], -u, rotations.mirrored(rotation)
        trust = 1 / (1 + (face.spread_deg / 3.5) ** 4)
        place = u, v, math.log(region.side / side)
        return view, [*rotation.ravel().tolist(), *place, 1, trust, flip < 0.5]

    def _offset(self, rng: np.random.Generator, plain: bool) -> Offset:
        """Most crops are nearly right, as after one refinement; some are as rough as a box."""
        rough, twisted = rng.random(2).tolist()
        spread = 1.0 if plain or rough < 0.74 else 2.5 if rough < 0.93 else 5.5
        dx, dy, zoom, tilt = (spread * rng.normal(0, (0.025, 0.025, 0.04, 0.085))).tolist()
        if spread > 1 and twisted < self._any_way_up:
            tilt = rng.uniform(-math.pi, math.pi)
        return dx, dy, zoom + 0.025 * (spread - 1), tilt

    def _empty_region(self, rng: np.random.Generator) -> tuple[Array, Region]:
        if self.corpus.lookalikes and rng.random() < 0.88:
            picture, region = self.corpus.lookalikes[rng.integers(len(self.corpus.lookalikes))]
            dx, dy, zoom, tilt = rng.normal(0, 0.05, 4).tolist()
            x, y = region.to_picture(dx, dy)
            return picture, Region(x, y, region.side * math.exp(zoom), region.angle + 3 * tilt)
        for _ in range(100):
            picture, regions, ignore, *_ = self.corpus.scenes[rng.integers(len(self.corpus.scenes))]
            region = random_region(picture, rng)
            if not any(shows(region, face) for face in regions + ignore):
                return picture, region
        return np.zeros_like(picture), region


def random_region(picture: Array, rng: np.random.Generator) -> Region:
    x, y, zoom = rng.random(3).tolist()
    height, width = picture.shape
    return Region(x * width, y * height, min(height, width) / 14**zoom, rng.normal(0, 0.9))


def shows(region: Region, face: Region) -> bool:
    """Whether a crop of `region` is near enough to `face` that it could be refined onto it."""
    distance = math.hypot(region.x - face.x, region.y - face.y)
    return distance < 0.6 * max(region.side, face.side) and 0.5 < region.side / face.side < 3


def rotations_of(outputs: Tensor) -> Tensor:
    across = functional.normalize(outputs[:, :3])
    forward = functional.normalize(torch.linalg.cross(across, outputs[:, 3:6]))
    return torch.stack((across, torch.linalg.cross(forward, across), forward), 2)


def _pose_losses(outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
    is_face = targets[:, 12]
    face, truth = outputs[is_face > 0], targets[is_face > 0]
    rotation = rotations_of(face)
    label, trust, mirrored = truth[:, :9].view(-1, 3, 3), truth[:, 13], truth[:, 14] > 0
    # For small errors the chord is sqrt(2) times the angle in radians.
    chord = (rotation - label).flatten(1).norm(dim=1)
    log_error, misplacement = face[:, 9], (face[:, 6:9] - truth[:, 9:12]).abs().sum(1)
    surprise = chord.detach() / math.sqrt(2) * torch.exp(-log_error) + log_error
    posed = trust > 0
    return {
        "rotation": (trust * chord).mean(),
        "agreement": _AGREEMENT_WEIGHT * _disagreement(label.mT @ rotation, mirrored, log_error),
        "region": 0.5 * (misplacement * (0.1 + 0.9 * posed)).mean(),
        "error": 0.02 * (surprise * posed).mean(),
        "face": 0.5 * functional.binary_cross_entropy_with_logits(outputs[:, 10], is_face),
    }


def _disagreement(errors: Tensor, mirrored: Tensor, log_error: Tensor) -> Tensor:
    """Two views of one face share their label's fault, so their errors in head axes should agree.

    This teaches steadiness without the labels' noise. The less certain view gives way more.
    """
    errors = torch.where(mirrored[:, None, None], errors * _MIRROR.to(errors.device), errors)
    errors = errors.reshape(-1, 2, 9)
    gives_way = 2 * log_error.detach().view(-1, 2).mul(2).softmax(1)
    return (gives_way * (errors - errors.detach().flip(1)).norm(dim=2)).mean()
