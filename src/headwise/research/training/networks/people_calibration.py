"""What is fitted once the two networks are trained: whitening, odds, sigma and thresholds."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from math import cos, radians
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from headwise.arrays import Array, Log
from headwise.geometry.crop import Region, to_grey
from headwise.neural.likeness import LikenessOdds, LikenessReader, capped
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Network
from headwise.research.datasets import Label, Sample
from headwise.research.training.networks.calibrate import fit_sigma
from headwise.research.training.networks.corpus import Corpus
from headwise.research.training.networks.likeness_batches import Portrait, by_subject
from headwise.research.training.networks.pose_batches import random_region, shows
from headwise.tracking.looks import MOST_SAMPLED_DEG, Looks

_FALSE_JOINS = 0.004  # of pairs of different people
_JOINS_IN_PHOTOGRAPHS = 0.02  # montages and posters show one person twice
_PAIRS, _MOST_CROPS = 4000, 8  # of each kind, and in one track
_UNCLEAR_SHARE = 0.25  # of named faces, which include those in masks and sunglasses
_ODDS_OF_BLANKS = -3.0  # for faces that say nothing, so that their place can decide
_NO_ODDS = LikenessOdds(0, 0, 0, 1)
_CLUTTER_TAKEN = 0.005
_UNLABELLED_DEG = 12.0  # assumed: no real back of a head has a measured pose to fit this to


def fit_whitening(network: Network, portraits: list[Portrait]) -> Array:
    """Within-class covariance normalisation, taken halfway, on the people who have names."""
    identity = np.eye(network.output_shape[-1], dtype=np.float32)
    reader, differences = LikenessReader(network, identity, _NO_ODDS), []
    for rows in by_subject([portrait.subject for portrait in portraits]):
        own = np.array([reader.vector(*portraits[row].face[:2]) for row in rows])
        differences.append(own - own.mean(0))
    variances, directions = np.linalg.eigh(np.cov(np.concatenate(differences).T))
    return (directions * np.sqrt(2 / (variances / variances.mean() + 1))).astype(np.float32)


def fit_likeness(
    network: Network,
    whitening: Array,
    strangers: list[Portrait],
    samples: Sequence[Sample],
    log: Log,
) -> LikenessOdds:
    """A logistic regression on made-up tracks, shifted until different people are seldom joined.

    People in one photograph or one studio share light and blur, as those in one recording do.
    """
    reader, rng = LikenessReader(network, whitening, _NO_ODDS), np.random.default_rng(0)
    named, studio = (defaultdict[str | None, list[Array]](list) for _ in range(2))
    together: list[tuple[Array, Array]] = []
    for face, _, subject in strangers:
        named[subject].append(reader.vector(face.picture, face.region))
    for sample in samples:
        regions = [label.region for label in sample.labels if label.region and _sampled(label)]
        if sample.complete and len(regions) > (sample.subject is None):
            grey = to_grey(sample.load().pixels)
            vectors = [reader.vector(grey, region) for region in regions]
            together += combinations(vectors[:6], 2)
            studio[sample.subject] += vectors if len(vectors) == 1 else []
    people = [[own for own in group.values() if len(own) > 1] for group in (named, studio)]
    clear = np.quantile(np.linalg.norm(np.vstack([*named.values()]), axis=1), _UNCLEAR_SHARE)
    same = [_terms(_pairs(group, True, rng), clear) for group in people if group]
    apart = [(_terms(_pairs(g, False, rng), clear), _FALSE_JOINS) for g in people if len(g) > 1]
    apart += [(_terms(np.array(together), clear), _JOINS_IN_PHOTOGRAPHS)] if together else []
    terms = np.concatenate(same), np.concatenate([pairs for pairs, _ in apart])
    is_same = np.repeat((True, False), [len(part) for part in terms])
    fit = LogisticRegression(alpha=0.01, class_weight="balanced").fit(
        np.concatenate(terms), is_same
    )
    alike, offset = fit.coef_[0, 0], _ODDS_OF_BLANKS
    against = (np.quantile((alike * p[:, 0] + offset) / p[:, 1], 1 - share) for p, share in apart)
    weights = np.array((alike, -max(against)))
    for kind, groups in (("one person", same), ("two people", [pairs for pairs, _ in apart])):
        shares = (f"{np.mean(pairs @ weights + offset > 0):.1%}" for pairs in groups)
        log(f"tracks of {kind} joined: {', '.join(shares)}")
    return LikenessOdds(*np.round((*weights, offset, clear), 3).tolist())


def _sampled(label: Label) -> bool:
    return label.rotation is not None and label.rotation[2, 2] > cos(radians(MOST_SAMPLED_DEG))


def _pairs(people: list[list[Array]], same: bool, rng: np.random.Generator) -> Array:
    """(pairs, 2, length). Each person counts alike, however many pictures they have."""

    def track(own: list[Array], places: Array) -> Array:
        places = places[: rng.integers(2, _MOST_CROPS + 1)]
        crops = (Looks.of(own[n], None, Region(0, 0, 1), 0) for n in places)
        return reduce(Looks.joined, crops).vector()

    pairs = []
    for _ in range(_PAIRS):
        first, second = (people[n] for n in rng.choice(len(people), 2, replace=len(people) < 2))
        if same:
            halves = np.array_split(rng.permutation(len(first)), 2)
            pairs.append([track(first, half) for half in halves])
        else:
            pairs.append([track(own, rng.permutation(len(own))) for own in (first, second)])
    return np.array(pairs)


def _terms(pairs: Array, clear_length: float) -> Array:
    pairs = capped(pairs, clear_length)
    return np.column_stack((pairs.prod(1).sum(1), np.linalg.norm(pairs, axis=2).prod(1)))


def fit_whole_head(network: Network, held_out: Corpus, log: Log) -> dict[str, Any]:
    predictor, rng = PosePredictor(network, turns=False), np.random.default_rng(0)
    sigma = fit_sigma(predictor, held_out.faces, [])._replace(floor_deg=_UNLABELLED_DEG)
    clutter = [
        predictor.predict_views(picture, region, 2).score
        for picture, regions, ignore, *_ in held_out.scenes
        for region in (random_region(picture, rng) for _ in range(4))
        if not any(shows(region, face) for face in regions + ignore)
    ]
    least = round(max(float(np.quantile(clutter or [0], 1 - _CLUTTER_TAKEN)), 0.5), 3)
    kept = [predictor.predict_views(*face[:2], 2).score >= least for face in held_out.faces]
    log(f"a score of {least} keeps {np.mean(kept):.1%} of held-out heads")
    return {"sigma": sigma._asdict(), "min_score": least}
