"""The experiments of Saeed et al. and Selim et al., on any labelled data."""

import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from headwise.arrays import Log
from headwise.classical.features import Patch
from headwise.classical.features.grid import LIGHT_NORMALISATIONS
from headwise.classical.locators import CascadeLocator
from headwise.classical.model import Pipeline
from headwise.classical.regressors import RelevanceVectorRegressor
from headwise.classical.viola_jones import PAPER_COARSE_STEP, ViolaJones
from headwise.errors import InputError, UsageError
from headwise.research.datasets import Sample
from headwise.research.evaluation.api import score_recipe
from headwise.research.evaluation.findings import Finding, PoseGrids, Scores, Sweep
from headwise.research.evaluation.outcome import Outcome
from headwise.research.evaluation.report import ERRORS_NOTE, closer_look
from headwise.research.training.examples import Examples
from headwise.research.training.folds import split
from headwise.research.training.recipe import Recipe

_SAEED_ROWS = (
    *("depth-lbp", "lbp", "gabor", "hog", "depth-hog"),
    *("hog,depth-hog", "lbp,depth-lbp", "hpc,mcdp", "hog,depth-hog,hpc,mcdp"),
)
_WIDTHS, _GRIDS = (1, 3, 5, 7.5, 10, 13, 20, 30, 55), (5, 8, 10, 12, 15, 18, 20)
_CASCADES = ((1, 4), (1, 8), (1, 16), (2, 3), (2, 4))


@dataclass
class Experiments:
    """`base` gives the detector, the copies and the limits; each experiment sets the rest."""

    samples: list[Sample]
    base: Recipe
    protocol: str
    folds: int
    order: str
    log: Log

    def run(self, names: list[str]) -> list[Finding]:
        known = {
            "saeed": self._saeed,
            "detection": self._detection,
            "selim": self._selim,
            "cascade": self._cascade,
        }
        if unknown := set(names) - {*known, "all"}:
            raise UsageError(
                f"unknown experiment '{min(unknown)}': choose all, or from {', '.join(known)}"
            )
        if not self._possible(self.protocol):
            self.protocol = next(filter(self._possible, ("subject", "video", "frame")), "frame")
            self.log(f"too few people for that protocol: splitting by {self.protocol}")
        return [
            finding for name in known if {name, "all"} & set(names) for finding in known[name]()
        ]

    def _possible(self, protocol: str) -> bool:
        try:
            return bool(split(self.samples, protocol, self.folds))
        except InputError:
            return False

    @cached_property
    def _has_depth(self) -> bool:
        return self.samples[0].load().depth_mm is not None

    def _recipe(self, features: str, regressor: str = "svr", **settings: Any) -> Recipe:
        return replace(
            self.base, features=features, regressor=regressor, settings=settings, search={}
        )

    def _examples(self, cascades: ViolaJones | None = None, whiten: bool = True) -> Examples:
        recipe = self._recipe("hog,hpc" if self._has_depth else "hog")
        if cascades is None:
            return Examples(self.samples, recipe, self.log, whiten=whiten)
        locator = CascadeLocator(cascades)
        return Examples(self.samples, recipe, self.log, locator, whiten=whiten, from_boxes=False)

    def _score(
        self, examples: Examples, recipe: Recipe, protocol: str | None = None
    ) -> tuple[Outcome, dict[str, Any], Pipeline]:
        self.log(
            f"{'+'.join(recipe.features)} with {recipe.regressor} {dict(recipe.settings) or ''}"
        )
        last: list[Pipeline] = []
        vectors = []

        def inspect(pipeline: Pipeline) -> None:
            last[:] = [pipeline]
            if isinstance(pipeline.regressor, RelevanceVectorRegressor):
                vectors.append(len(pipeline.regressor.vectors_))

        protocol = protocol or self.protocol
        outcome = score_recipe(examples, recipe, protocol, self.folds, self.order, inspect=inspect)
        counts = {"vectors": round(float(np.mean(vectors)))} if vectors else {}
        return outcome, outcome.summary() | counts, last[0]

    def _saeed(self) -> Iterator[Finding]:
        whitened = " on a whitened background" * self._has_depth
        if self.base.detector == "viola-jones":
            frontal = self._examples(ViolaJones(profile=False), whiten=False)
            yield from self._table("Saeed, Table 2: the frontal cascade", frontal, False)
            title = f"Saeed, Table 3: frontal and profile cascades{whitened}"
            yield from self._table(title, self._examples(ViolaJones()), True)
        else:
            title = f"Saeed, Tables 2 and 3, with the detector '{self.base.detector}'{whitened}"
            yield from self._table(title, self._examples(), True)

    def _table(self, title: str, examples: Examples, in_full: bool) -> Iterator[Finding]:
        rows, times, outcomes = {}, {}, {}
        for features in _SAEED_ROWS:
            if self._has_depth or not self._recipe(features).needs_depth:
                outcomes[features], rows[features], pipeline = self._score(
                    examples, self._recipe(features)
                )
                times[features] = _times(pipeline, examples.rows[0].patch)
                examples.forget_features()
        yield Scores(title, ERRORS_NOTE + " The data has no depth." * (not self._has_depth), rows)
        if in_full:
            yield Scores("Saeed, Table 4: time for one face", "Medians, on one thread.", times)
            best = min(rows, key=lambda name: rows[name]["mae"])
            yield from closer_look(best, outcomes[best])

    def _detection(self) -> Iterator[Finding]:
        rows, grids = {}, []
        variants = [(False, False), (True, False)] + [(False, True), (True, True)] * self._has_depth
        trials = {
            f"frontal{' and profile' * profile}{', whitened' * whiten}": (
                ViolaJones(profile=profile),
                whiten,
            )
            for profile, whiten in variants
        }
        trials[f"frontal and profile, the paper's step of {PAPER_COARSE_STEP}"] = (
            ViolaJones(PAPER_COARSE_STEP),
            False,
        )
        for name, (cascades, whiten) in trials.items():
            recipe = self._recipe(_SAEED_ROWS[-1] if self._has_depth else "hog")
            outcome, rows[name], _ = self._score(self._examples(cascades, whiten), recipe)
            grids.append(
                PoseGrids(
                    f"Viola-Jones over poses: {name}",
                    f"Errors are of {'+'.join(recipe.features)}.",
                    outcome,
                )
            )
        note = " Whitening needs depth, which the data lacks." * (not self._has_depth)
        yield Scores("Saeed, detection", ERRORS_NOTE + note, rows)
        yield from grids

    def _selim(self) -> Iterator[Finding]:
        examples, grid = self._examples(whiten=False), partial(self._recipe, "grid", "rvm")
        own = "within-person" if self._possible("within-person") else "frame"
        widths = {str(width): self._score(examples, grid(width=width), own)[1] for width in _WIDTHS}
        yield Sweep("Selim, Figure 3: kernel width", ERRORS_NOTE, widths, "kernel width")
        sizes = {str(n): self._score(examples, grid(**{"grid.cells": n}), own)[1] for n in _GRIDS}
        yield Sweep("Selim, Figure 4: grid size", ERRORS_NOTE, sizes, "cells across")
        protocols = filter(self._possible, (own, "unseen-video", "frame", "video", "subject"))
        scored = {protocol: self._score(examples, grid(), protocol) for protocol in protocols}
        yield Scores("Selim, by protocol", ERRORS_NOTE, {name: s[1] for name, s in scored.items()})
        yield from closer_look(f"grid, {own}", scored[own][0])

    def _cascade(self) -> Iterator[Finding]:
        examples = self._examples(whiten=False)
        lights = {
            light: self._score(examples, self._recipe("grid", "rvm", **{"grid.light": light}))[1]
            for light in LIGHT_NORMALISATIONS
        }
        yield Scores("Light normalisations", ERRORS_NOTE, lights)
        rows = {"one RVM": lights["standard"]}
        for depth, branching in _CASCADES:
            recipe = self._recipe("grid", "rvm-cascade", depth=depth, branching=branching)
            rows[f"depth {depth}, branching {branching}"] = self._score(examples, recipe)[1]
        yield Scores("Cascades of RVMs", ERRORS_NOTE, rows)


def _times(pipeline: Pipeline, patch: Patch) -> dict[str, float]:
    def extract() -> list[Any]:
        return [feature.describe(patch)[None] for feature in pipeline.features.values()]

    def median_ms(action: Callable[[], object]) -> float:
        return 1000 * float(np.median(timeit.repeat(action, number=1, repeat=30)))

    with threadpool_limits(1):
        predict = partial(pipeline.predict, extract())
        return {"extraction_ms": median_ms(extract), "regression_ms": median_ms(predict)}
