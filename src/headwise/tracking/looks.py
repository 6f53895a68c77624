"""What a person looks like and where they are, and the odds that two such are one person.

Looks exist only in memory, for one recording.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.geometry.crop import Region
from headwise.neural.likeness import LikenessOdds

MOST_SAMPLED_DEG = 65.0  # from the line of sight: all profiles look alike
_LENGTH = 128  # of a face's vector
# Points on the hair and on the clothes, in sides of the face's region.
_PATCHES = np.array(
    [
        [(u, v) for u in np.linspace(-across, across, 8) for v in np.linspace(top, bottom, 4)]
        for across, top, bottom in ((0.2, -0.66, -0.52), (0.75, 0.95, 1.25))
    ]
)
_PATCH_WEIGHTS = np.array((0.5, 1.0))
# Log brightness, red over green and blue over green, in units of what a change of shot does.
_TO_TONES = np.array(((0.3, 0.6, 0.1), (1, -1, 0), (0, -1, 1))) / ((0.35,), (0.12,), (0.12,))
_MOST_FOR_COLOURS, _MOST_FOR_GREYS, _MOST_AGAINST = 1.5, 0.5, 2.0
_SAME_PLACE = 4.0  # in log odds, for faces that say nothing
_PLACE_WITH_CLEAR_FACES = 0.25


class Looks(NamedTuple):
    """Sums over the crops that were sampled, so that two people's are joined by adding them.

    `stacked` gives every field a first axis of people.
    """

    face: Array  # vectors, each weighted by its squared length
    face_length: Array  # their lengths, weighted likewise
    face_weight: Array
    tones: Array  # (hair and clothes, 3)
    tone_counts: Array
    place: Array  # x, y and side
    crops: Array
    shot: Array  # the latest; places in different shots do not compare

    @classmethod
    def of(cls, vector: Array | None, colour: Array | None, region: Region, shot: int) -> Looks:
        """From one crop. Depth has no vector, and colour is not fetched every time."""
        vector = np.zeros(_LENGTH, np.float32) if vector is None else vector
        weight = vector @ vector
        face, place = (weight * vector, weight**1.5, weight), np.array(region[:3])
        return cls(*face, *_tones(colour, region), place, *np.array((1, shot)))

    @classmethod
    def stacked(cls, people: Sequence[Looks]) -> Looks:
        return cls(*map(np.array, zip(*people, strict=True)))

    def vector(self) -> Array:
        """The crops' mean direction, as long as one of them: averaging only removes noise."""
        shrunk = np.linalg.norm(self.face, axis=-1) * self.face_weight
        return self.face * (self.face_length / np.maximum(shrunk, 1e-18))[..., None]

    def faceless(self) -> Looks:
        return self._replace(face=0 * self.face)

    def row(self, index: int | slice | Array) -> Looks:
        return Looks(*(field[index] for field in self))

    def joined(self, other: Looks) -> Looks:
        earlier, later = (self, other) if self.shot <= other.shot else (other, self)
        sums = Looks(*(a + b for a, b in zip(self, other, strict=True)))._replace(shot=later.shot)
        if earlier.shot == later.shot:
            return sums
        return sums._replace(place=later.place, crops=later.crops)


def same_person_odds(a: Looks, b: Looks, faces: LikenessOdds, support: Array | float = 0) -> Array:
    """Log odds for each of the stacked `a` against each of `b`. Above 0 they are one person.

    `support` is what else speaks for it, such as going on where the other stopped. Like the
    place, it decides only where faces are unclear: a stranger may take anybody's seat.
    """
    first, second = a.vector(), b.vector()
    unclear = 1 - np.minimum.outer(faces.clarity(first), faces.clarity(second))
    trust = _PLACE_WITH_CLEAR_FACES + (1 - _PLACE_WITH_CLEAR_FACES) * unclear
    return (
        faces.of(first, second) + _tone_odds(a, b) + unclear * support + trust * _place_odds(a, b)
    )


def _tones(picture: Array | None, region: Region) -> tuple[Array, Array]:
    tones, counts = np.zeros((len(_PATCHES), 3), np.float32), np.zeros(len(_PATCHES), np.float32)
    if picture is None:
        return tones, counts
    upright = region._replace(angle=round(region.angle / (math.pi / 2)) * math.pi / 2)
    for part, (patch, square) in enumerate(zip(_PATCHES, (region, upright), strict=True)):
        x, y = np.rint(square.to_picture(*patch.T)).astype(int)
        inside = (x >= 0) & (x < picture.shape[1]) & (y >= 0) & (y < picture.shape[0])
        if inside.mean() > 0.4:
            middle = np.median(picture[y[inside], x[inside]], axis=0)
            tones[part], counts[part] = _TO_TONES @ np.log(middle + np.full(3, 25.0)), 1
    return tones, counts


def _tone_odds(a: Looks, b: Looks) -> Array:
    first, second = (x.tones / np.maximum(x.tone_counts, 1)[..., None] for x in (a, b))
    odds = np.zeros((len(first), len(second)), np.float32)
    for part, weight in enumerate(_PATCH_WEIGHTS):
        ours, theirs = first[:, part], second[:, part]
        apart = (ours**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * ours @ theirs.T
        hue = np.minimum.outer(abs(ours[:, 1:]).sum(1), abs(theirs[:, 1:]).sum(1))
        most = np.minimum(_MOST_FOR_GREYS + hue / 2, _MOST_FOR_COLOURS)  # many people wear grey
        seen = np.outer(a.tone_counts[:, part] > 0, b.tone_counts[:, part] > 0)
        odds += weight * seen * np.maximum(most - apart / 2, -_MOST_AGAINST)
    return odds


def _place_odds(a: Looks, b: Looks) -> Array:
    (x, y, side), (u, v, size) = ((looks.place / looks.crops[:, None]).T for looks in (a, b))
    apart = np.hypot(x[:, None] - u, y[:, None] - v) / np.maximum.outer(side, size)
    apart += 1.5 * abs(np.log(side)[:, None] - np.log(size))
    return _SAME_PLACE * np.exp(-(apart**2)) * (a.shot[:, None] == b.shot)
