"""Clip F1: a clip is said to have a gesture if one is found anywhere in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from headwise.analysis.gestures.finding import Gesture, GestureFinder
from headwise.analysis.gestures.model import KINDS
from headwise.arrays import Array
from headwise.research.training.gestures.traces import Trace


class Verdict(NamedTuple):
    source: str
    kind: str
    truth: bool
    score: float
    """The confidence of the clip's best find of that kind; 0 without one."""

    @classmethod
    def on(cls, source: str, label: str, kind: str, found: list[Gesture]) -> Self:
        best = max((g.confidence for g in found if g.gesture == kind), default=0.0)
        return cls(source, kind, label == kind, best)


def real_verdicts(finder: GestureFinder, traces: Iterable[Trace]) -> Iterator[Verdict]:
    """One for each clip and each gesture that its label speaks of."""
    for trace in traces:
        if judged := [kind for kind in KINDS if trace.judges(kind)]:
            found = finder.find(0, trace.times, trace.matrices, np.full(len(trace.times), np.nan))
            yield from (Verdict.on(trace.source, trace.label, kind, found) for kind in judged)


def f1(truth: Array, said: Array) -> float:
    return float(2 * (truth & said).sum() / max(truth.sum() + said.sum(), 1))


def clip_f1(finder: GestureFinder, traces: Iterable[Trace]) -> dict[tuple[str, str], float]:
    """By source and gesture, where the source has examples of that gesture."""
    pairs = defaultdict(list)
    for source, kind, truth, score in real_verdicts(finder, traces):
        pairs[source, kind].append((truth, score > 0))
    columns = {key: np.array(values).T for key, values in sorted(pairs.items())}
    return {key: f1(truth, said) for key, (truth, said) in columns.items() if truth.any()}
