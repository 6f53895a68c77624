"""The pose network, which reads a face and also corrects the crop it was shown."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.errors import ModelError
from headwise.geometry import rotations
from headwise.geometry.crop import Region, crop
from headwise.neural.runtime import Network

# Shift right, shift down, log zoom and twist of each view; each is also seen in a mirror.
_VIEWS = (
    (0.0, 0.0, 0.0, 0.0),
    (0.012, -0.01, -0.04, 0.07),
    (-0.012, 0.01, 0.04, -0.07),
    (0.01, 0.012, 0.02, 0.12),
    (-0.01, -0.012, -0.02, -0.12),
)
_IN_A_MIRROR = (1, -1, -1, -1, 1, 1, -1, 1, 1, 1, 1)  # the sign of each output


class Prediction(NamedTuple):
    region: Region  # where the face really is
    rotation: Array  # relative to the line of sight
    error_rad: float  # the network's own guess at its geodesic error
    score: float  # that this is a face
    crop_error: float  # how far off the crop was: 1 is about the spread of most training crops


class PosePredictor:
    """With `turns`, the corrected crop is turned to set the face upright."""

    def __init__(
        self,
        network: Network,
        view: Callable[[Array, Region, int], Array] = crop,
        turns: bool = True,
    ) -> None:
        self._network, self._view, self._turns = network, view, turns
        self._size: int = network.input_shape[-1]
        outputs, inputs = network.output_shape[1:], network.input_shape[1:3]
        if outputs != [len(_IN_A_MIRROR)] or inputs != [1, self._size]:
            raise ModelError("its pose network has inputs or outputs of the wrong shape")

    def predict(self, picture: Array, region: Region) -> Prediction:
        pixels = self._view(picture, region, self._size)
        return _decode(self._network.run(pixels[None, None])[0].tolist(), region, self._turns)

    def predict_views(self, picture: Array, region: Region, count: int) -> Prediction:
        """The mean of an even number of views."""
        regions, crops = self._views(picture, region, count // 2)
        outputs = self._network.run(crops).tolist()
        pairs = zip(outputs[: len(regions)], outputs[len(regions) :], regions, strict=True)
        predictions = [
            _decode(_mean(plain, mirrored), r, self._turns) for plain, mirrored, r in pairs
        ]
        if len(predictions) == 1:
            return predictions[0]
        rotation = rotations.nearest_rotation(np.sum([r.rotation for r in predictions], axis=0))
        x, y, side, error, score = np.mean(
            [(*r.region[:3], r.error_rad, r.score) for r in predictions], axis=0
        ).tolist()
        found = Region(x, y, side, rotations.twist(rotation) if self._turns else region.angle)
        return Prediction(found, rotation, error, score, predictions[0].crop_error)

    def embed(self, picture: Array, region: Region) -> Array:
        """The last hidden layer, for a crop and then for its mirror."""
        return self._network.run(self._views(picture, region, 1)[1], output=1).ravel()

    def _views(self, picture: Array, region: Region, count: int) -> tuple[list[Region], Array]:
        regions = [
            Region(
                *region.to_picture(u, v),
                region.side * math.exp(zoom),
                region.angle + tilt,
                region.stretch,
            )
            for u, v, zoom, tilt in _VIEWS[:count]
        ]
        crops = np.array([self._view(picture, seen, self._size) for seen in regions])
        return regions, np.concatenate((crops, crops[:, :, ::-1]))[:, None]


def _mean(plain: list[float], mirrored: list[float]) -> list[float]:
    """Of a view's outputs and its mirror image's; of the error and the chance, not their logs."""
    outputs = [(a + sign * b) / 2 for a, b, sign in zip(plain, mirrored, _IN_A_MIRROR, strict=True)]
    log_error = outputs[-2] + math.log(math.cosh(min(abs(plain[-2] - mirrored[-2]) / 2, 9)))
    chance = (math.tanh(plain[-1] / 2) + math.tanh(mirrored[-1] / 2)) / 2
    return [*outputs[:-2], log_error, 2 * math.atanh(chance * (1 - 1e-12))]


def _decode(outputs: list[float], seen: Region, turns: bool) -> Prediction:
    """Plain floats: on eleven numbers they are several times as fast as NumPy."""
    ax, ay, az, bx, by, bz, u, v, zoom, log_error, logit = outputs
    length = math.hypot(ax, ay, az) or 1.0
    ax, ay, az = ax / length, ay / length, az / length
    cx, cy, cz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
    length = math.hypot(cx, cy, cz) or 1.0
    cx, cy, cz = cx / length, cy / length, cz / length
    bx, by, bz = cy * az - cz * ay, cz * ax - cx * az, cx * ay - cy * ax
    tilt = math.atan2(ay - bx, ax + by) if turns else 0.0
    cos, sin = math.cos(seen.angle), math.sin(seen.angle)
    rotation = np.array(
        (
            (cos * ax - sin * ay, cos * bx - sin * by, cos * cx - sin * cy),
            (sin * ax + cos * ay, sin * bx + cos * by, sin * cx + cos * cy),
            (az, bz, cz),
        )
    )
    x, y = seen.to_picture(u, v)
    return Prediction(
        Region(x, y, seen.side * math.exp(min(max(zoom, -1), 1)), seen.angle + tilt),
        rotation,
        math.exp(min(log_error, 1.0)),
        0.5 + 0.5 * math.tanh(logit / 2),
        max(math.hypot(u, v) / 0.035, abs(zoom) / 0.045, abs(tilt) / 0.1),
    )
