"""Who points their head at whom."""

import math
from typing import NamedTuple

import numpy as np

from headwise.analysis.attention.spells import IN, MARGIN_DEG, OUT, levels
from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.face import CENTRE_FROM_EYES_MM, mm_per_pixel

ASSUMED_FOV_DEG = 60.0  # across the picture's longer side, where no camera is known
# Heads turn less than eyes do: these are shares of the way from the camera to the other person.
_LEAST_TURN, _USUAL_TURN, _TURN_SPREAD = 0.6, 0.8, 0.1
_TOLERANCE_DEG, _FACING_DEG = 15.0, 25.0
# A less sure pose, as when hair hides a profile, cannot tell a look: the last sure one stands.
MOST_SIGMA_DEG, LONGEST_UNSURE_S = _TOLERANCE_DEG / 2, 3.0
_TURNED_ON_DEG = 45.0  # from that sure pose: more than the error of one read without the face
_DISTANCE_ERROR = 0.1  # relative, between two people: heads differ in size
_POSE_ERROR_DEG = 5.0
_RIVAL_COST, _STILL_RAD = 1.0, math.radians(6)
_PAIRS_AT_ONCE = 100_000

type Looking = dict[int, tuple[int | None, list[float]]]
"""By id: whom they look at, and their nose's direction when that person last fitted best."""


class Looks(NamedTuple):
    """For each head. Targets are ids, and the rest are levels."""

    target: Array
    level: Array
    mutual: Array

    def at(self, other: int) -> tuple[Array, Array]:
        """The levels of looking at `other`, and of doing so mutually."""
        chosen = self.target == other
        return np.where(chosen, self.level, OUT), np.where(chosen, self.mutual, OUT)


def turned_on(noses: Array, sure_noses: Array) -> Array:
    """Whether a head whose face is hidden has clearly left its last sure direction."""
    return (noses * sure_noses).sum(axis=-1) < math.cos(math.radians(_TURNED_ON_DEG))


def along_rays(rays: Array) -> Array:
    """`rotations.towards` for (n, 3) directions."""
    x, y, z = rays.T
    halfway = z + np.linalg.norm(rays, axis=1)
    return rotations.from_quaternion(np.column_stack((-y, x, 0 * x, halfway)))


def assumed_places(
    boxes: Array, matrices: Array, size: tuple[float, ...] | None
) -> tuple[Array, Array]:
    """Rotations and eye positions in an assumed camera, from poses along the line of sight.

    Without the picture's `size`, the heads are taken to lie about its middle.
    """
    width, height = (
        size if size else np.nanmin(boxes[:, :2], 0) + np.nanmax(boxes[:, :2] + boxes[:, 2:], 0)
    )
    focal = max(width, height) / 2 / math.tan(math.radians(ASSUMED_FOV_DEG / 2))
    x, y = (boxes[:, :2] + boxes[:, 2:] / 2 - (width / 2, height / 2)).T
    rays = np.column_stack((x, y, np.full_like(x, focal)))
    turned = along_rays(rays) @ matrices
    return turned, rays * mm_per_pixel(boxes, matrices)[:, None] - turned @ CENTRE_FROM_EYES_MM


def find_looks(frames: Array, ids: Array, noses: Array, eyes_mm: Array, looking: Looking) -> Looks:
    """For heads in the order of their `frames`, in axes that have the camera at the origin.

    A look stays with its target while they fit nearly as well as anybody, and the head has hardly
    turned since they fitted best. `looking` remembers that, and is updated.
    """
    own = np.arange(len(frames))
    target, rival, level = own.copy(), own.copy(), np.full(len(frames), OUT)
    _, firsts, counts = np.unique(frames, return_index=True, return_counts=True)
    for count in np.unique(counts[counts > 1]).tolist():
        groups = firsts[counts == count][:, None] + np.arange(count)
        for rows in np.array_split(groups, math.ceil(groups.size * count / _PAIRS_AT_ONCE)):
            best, second, level[rows] = _best_targets(noses[rows], eyes_mm[rows])
            target[rows], rival[rows] = rows[:, :1] + best, rows[:, :1] + second
    choices = (part.tolist() for part in (ids, ids[target], ids[rival], level == IN, noses))
    for row, (who, best_id, rival_id, looks, nose) in enumerate(zip(*choices, strict=True)):
        chosen, chosen_at = looking.get(who, (None, nose))
        if chosen == rival_id != best_id and math.dist(nose, chosen_at) < _STILL_RAD:
            target[row] = rival[row]
        else:
            looking[who] = best_id if looks else None, nose
    returned = np.where(target[target] == own, level[target], OUT)
    return Looks(ids[target], level, np.minimum(level, returned))


def _best_targets(noses: Array, eyes_mm: Array) -> tuple[Array, Array, Array]:
    """For (frames, people, 3). A head may point anywhere on an arc that ends at its target."""
    nose, eyes = (np.moveaxis(v.astype(np.float32), 2, 0)[..., None] for v in (noses, eyes_mm))
    with np.errstate(invalid="ignore", divide="ignore"):  # each is also paired with themselves
        distance_mm = np.sqrt((eyes * eyes).sum(0))
        to_lens = -eyes / distance_mm
        to_other = eyes.swapaxes(2, 3) - eyes
        apart_mm = np.sqrt((to_other * to_other).sum(0))
        cos_arc = (to_lens * to_other).sum(0) / apart_mm
        arc = np.arccos(cos_arc.clip(-1, 1))
        # A neighbour who is misplaced in depth lies in quite another direction.
        doubt = _DISTANCE_ERROR * distance_mm * np.sin(arc) / apart_mm
        # The nose, in the plane through the lens and the two people.
        ahead = (nose * to_lens).sum(0)
        aside = ((nose * to_other).sum(0) / apart_mm - cos_arc * ahead) / (np.sin(arc) + 1e-4)

    def degrees_from(turn: Array) -> Array:
        return np.degrees(np.arccos((ahead * np.cos(turn) + aside * np.sin(turn)).clip(-1, 1)))

    miss = degrees_from(np.arctan2(aside, ahead).clip(_LEAST_TURN * (arc - doubt), arc + doubt))
    spread = np.degrees(np.hypot(_TURN_SPREAD * arc, _USUAL_TURN * doubt))
    spread = np.hypot(spread, _POSE_ERROR_DEG)
    # Minus the log likelihood. Of two people in a line, the nearer hides the other.
    cost = (degrees_from(_USUAL_TURN * arc) / spread) ** 2 / 2 + np.log(spread * apart_mm)
    cost[~(miss < _TOLERANCE_DEG + MARGIN_DEG)] = np.inf
    best, least = cost.argmin(axis=2), cost.min(axis=2)
    np.put_along_axis(cost, best[..., None], np.inf, 2)
    second = np.where(cost.min(axis=2) < least + _RIVAL_COST, cost.argmin(axis=2), best)
    inside = _TOLERANCE_DEG - np.take_along_axis(miss, best[..., None], 2)[..., 0]
    inside[np.isinf(least)] = -np.inf
    # Whoever faces the camera looks at it or at a screen, past anybody who sits in front.
    inside = np.minimum(inside, np.degrees(np.arccos(ahead[..., 0].clip(-1, 1))) - _FACING_DEG)
    return best, second, levels(inside)
