"""Ways to split labelled faces into training and test sets."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import GroupKFold, KFold

from headwise.arrays import Array
from headwise.errors import InputError, UsageError
from headwise.research.datasets import Sample

Fold = tuple[Array, Array]

PROTOCOLS = {
    "leave-two-out": "two people are held out at a time",
    "subject": "k folds that share no person",
    "video": "k folds that share no video, but may share people",
    "frame": "k folds of shuffled frames, which share people and videos",
    "within-person": "a model for each person, with k folds of that person's shuffled frames",
    "unseen-video": "a model for each person, tested on one of their videos at a time",
}


def split(samples: Sequence[Sample], protocol: str, folds: int = 4) -> list[Fold]:
    """Indices of (training, test) samples."""
    if protocol not in PROTOCOLS:
        raise UsageError(f"unknown protocol '{protocol}': choose from {', '.join(PROTOCOLS)}")
    everyone = np.arange(len(samples))
    if protocol == "frame":
        return _by_frame(everyone, folds)
    if protocol == "video":
        return _by_group(everyone, _groups(samples, "video"), folds, "video")
    people = _groups(samples, "subject")
    if protocol == "subject":
        return _by_group(everyone, people, folds, "subject")
    if protocol == "leave-two-out":
        if people.max() < 2:
            raise InputError(
                f"leaving two people out needs three, and the data has {people.max() + 1}"
            )
        pairs = people // 2
        return [(everyone[pairs != pair], everyone[pairs == pair]) for pair in np.unique(pairs)]
    own = [everyone[people == person] for person in np.unique(people)]
    if protocol == "within-person":
        return [fold for frames in own if len(frames) >= folds for fold in _by_frame(frames, folds)]
    videos = _groups(samples, "video")
    several = [frames for frames in own if np.ptp(videos[frames])]
    if not several:
        raise InputError("nobody in the data has more than one video")
    return [
        f for frames in several for f in _by_group(frames, videos[frames], len(frames), "video")
    ]


def _groups(samples: Sequence[Sample], kind: str) -> Array:
    if unnamed := next((sample for sample in samples if getattr(sample, kind) is None), None):
        raise InputError(
            f"{unnamed.name}: has no {kind}, so folds cannot be kept apart by {kind}. Add a "
            f"'{kind}' column; the protocol 'frame' needs none, but flatters the result"
        )
    # Two people's videos may both be called "1".
    names = [f"{sample.subject}/{sample.video if kind == 'video' else ''}" for sample in samples]
    return np.unique(names, return_inverse=True)[1]


def _by_frame(indices: Array, folds: int) -> list[Fold]:
    if len(indices) < folds:
        raise InputError(f"{folds} folds need more than {len(indices)} pictures")
    splits = KFold(folds, shuffle=True, random_state=0).split(indices)
    return [(indices[train], indices[test]) for train, test in splits]


def _by_group(indices: Array, groups: Array, folds: int, kind: str) -> list[Fold]:
    if (count := len(np.unique(groups))) < 2:
        raise InputError(f"the data has one {kind} only; choose another protocol, such as 'frame'")
    splits = GroupKFold(min(folds, count)).split(indices, groups=groups)
    return [(indices[train], indices[test]) for train, test in splits]
