"""The experiments of Saeed et al. and Selim et al., on any labelled data."""

import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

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
from headwise.research.evaluation.glossary import SAEED, SELIM
from headwise.research.evaluation.report import breakdowns, errors_note
from headwise.research.evaluation.result import Evaluation
from headwise.research.evaluation.sections import PoseGrids, Scores, Section, Skipped, Sweep
from headwise.research.training.examples import Examples
from headwise.research.training.folds import split
from headwise.research.training.recipe import Recipe

_SAEED_ROWS = (
    *("depth-lbp", "lbp", "gabor", "hog", "depth-hog"),
    *("hog,depth-hog", "lbp,depth-lbp", "hpc,mcdp", "hog,depth-hog,hpc,mcdp"),
)
_WIDTHS, _GRIDS = (1, 3, 5, 7.5, 10, 13, 20, 30, 55), (5, 8, 10, 12, 15, 18, 20)
_CASCADES = ((1, 4), (1, 8), (1, 16), (2, 3), (2, 4))
_SVR, _RVM = (
    "support vector regression",
    "a relevance vector machine (RVM) on a grid of intensities",
)


class _Trial(NamedTuple):
    result: Evaluation
    summary: dict[str, Any]
    pipeline: Pipeline  # of the last fold


@dataclass
class Experiments:
    """`base` gives the detector, the copies and the limits; each experiment sets the rest."""

    samples: list[Sample]
    base: Recipe
    protocol: str
    folds: int
    order: str
    log: Log
    align: bool = False
    _skipped: dict[str, str] = field(default_factory=dict, init=False)

    def run(self, names: list[str]) -> list[Section]:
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
        sections: list[Section] = []
        for name in (name for name in known if {name, "all"} & set(names)):
            with self._or_skip(name):
                sections += (s for s in known[name]() if not isinstance(s, Scores) or s.rows)
        if not sections:
            raise InputError(next(iter(self._skipped.values())))
        if self._skipped:
            sections.append(Skipped("Skipped", "The data does not allow these.", self._skipped))
        return sections

    @contextmanager
    def _or_skip(self, what: str) -> Iterator[None]:
        """One trial that the data does not allow must not cost hours of others."""
        try:
            yield
        except InputError as error:
            self._skipped[what] = str(error)
            self.log(f"skipped {what}: {error}")

    @property
    def _note(self) -> str:
        return errors_note(self.align)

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

    def _score(self, examples: Examples, recipe: Recipe, protocol: str | None = None) -> _Trial:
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
        result = score_recipe(examples, recipe, protocol, self.folds, self.order, inspect=inspect)
        if not result.found.any():
            raise InputError("no test face was found")
        result = result.without_offset() if self.align else result
        counts = {"vectors": round(float(np.mean(vectors)))} if vectors else {}
        return _Trial(result, result.summary() | counts, last[0])

    def _summaries(
        self, what: str, examples: Examples, recipes: dict[str, Recipe], protocol: str | None = None
    ) -> dict[str, dict[str, Any]]:
        rows = {}
        for name, recipe in recipes.items():
            with self._or_skip(f"{what}: {name}"):
                rows[name] = self._score(examples, recipe, protocol).summary
        return rows

    def _saeed(self) -> Iterator[Section]:
        whitened = " on a whitened background" * self._has_depth
        if self.base.detector == "viola-jones":
            with self._or_skip(title := "Saeed, Table 2: the frontal cascade"):
                frontal = self._examples(ViolaJones(profile=False), whiten=False)
                yield from self._table(title, "Table 2", frontal, False)
            title = f"Saeed, Table 3: frontal and profile cascades{whitened}"
            yield from self._table(title, "Table 3", self._examples(ViolaJones()), True)
        else:
            title = f"Saeed, Tables 2 and 3, with the detector '{self.base.detector}'{whitened}"
            yield from self._table(title, "Tables 2 and 3", self._examples(), True)

    def _table(
        self, title: str, beside: str, examples: Examples, in_full: bool
    ) -> Iterator[Section]:
        rows, times, results = {}, {}, {}
        for features in _SAEED_ROWS:
            if self._recipe(features).needs_depth and not self._has_depth:
                continue
            with self._or_skip(f"{title}: {features}"):
                results[features], rows[features], pipeline = self._score(
                    examples, self._recipe(features)
                )
                times[features] = _times(pipeline, examples.rows[0].patch)
                examples.forget_features()
        note = self._note + " The data has no depth." * (not self._has_depth)
        about = f"Each set of features, with {_SVR}. Compare {beside} of {SAEED}, on Biwi."
        yield Scores(title, note, rows, "features", about=about)
        if in_full and rows:
            title, about = "Saeed, Table 4: time for one face", "Compare that paper's Table 4."
            yield Scores(title, "Medians, on one thread.", times, "features", about=about)
            best = min(rows, key=lambda name: rows[name]["mae"])
            yield from breakdowns(best, results[best])

    def _detection(self) -> Iterator[Section]:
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
            with self._or_skip(f"Saeed, detection: {name}"):
                result, rows[name], _ = self._score(self._examples(cascades, whiten), recipe)
                note = f"Errors are of {'+'.join(recipe.features)}."
                grids.append(PoseGrids(f"Viola-Jones over poses: {name}", note, result))
        note = " Whitening needs depth, which the data lacks." * (not self._has_depth)
        about = (
            f"Viola-Jones cascades find the faces, and {_SVR} reads them. Whitening blanks what "
            f"lies behind the person. Compare Figures 8, 10 and 11 of {SAEED}, on Biwi."
        )
        yield Scores("Saeed, detection", self._note + note, rows, "cascades", about=about)
        yield from grids

    def _selim(self) -> Iterator[Section]:
        examples, grid = self._examples(whiten=False), partial(self._recipe, "grid", "rvm")
        own = "within-person" if self._possible("within-person") else "frame"
        title, widths = "Selim, Figure 3: kernel width", {str(w): grid(width=w) for w in _WIDTHS}
        about = f"The regressor is {_RVM}. Compare Figure {{}} of {SELIM}, on YouTube Faces."
        rows = self._summaries(title, examples, widths, own)
        yield Sweep(title, self._note, rows, "kernel width", about=about.format(3))
        title = "Selim, Figure 4: grid size"
        sizes = {str(cells): grid(**{"grid.cells": cells}) for cells in _GRIDS}
        rows = self._summaries(title, examples, sizes, own)
        yield Sweep(title, self._note, rows, "cells across", about=about.format(4))
        trials = {}
        for protocol in ("within-person", "unseen-video", "frame", "video", "subject"):
            with self._or_skip(f"Selim, by protocol: {protocol}"):
                trials[protocol] = self._score(examples, grid(), protocol)
        rows = {name: trial.summary for name, trial in trials.items()}
        about = (
            f"The regressor is {_RVM}. The protocols of {SELIM} are within-person and unseen-video."
        )
        yield Scores("Selim, by protocol", self._note, rows, "split", about=about)
        if own in trials:
            yield from breakdowns(f"grid, {own}", trials[own].result, "Compare Selim's Figure 5.")

    def _cascade(self) -> Iterator[Section]:
        examples, grid = self._examples(whiten=False), partial(self._recipe, "grid")
        title = "Light normalisations"
        lights = {light: grid("rvm", **{"grid.light": light}) for light in LIGHT_NORMALISATIONS}
        about = f"The regressor is {_RVM}. This is future work in {SELIM}, with no table there."
        rows = self._summaries(title, examples, lights)
        yield Scores(title, self._note, rows, "normalisation", about=about)
        title, trees = "Cascades of RVMs", {"one RVM": grid("rvm")}
        for depth, branching in _CASCADES:
            recipe = grid("rvm-cascade", depth=depth, branching=branching)
            trees[f"depth {depth}, branching {branching}"] = recipe
        about += " In a cascade, each RVM hands a face on to one for a narrower range of poses."
        rows = self._summaries(title, examples, trees)
        yield Scores(title, self._note, rows, "regressor", about=about)


def _times(pipeline: Pipeline, patch: Patch) -> dict[str, float]:
    def extract() -> list[Any]:
        return [feature.describe(patch)[None] for feature in pipeline.features.values()]

    def median_ms(action: Callable[[], object]) -> float:
        return 1000 * float(np.median(timeit.repeat(action, number=1, repeat=30)))

    with threadpool_limits(1):
        predict = partial(pipeline.predict, extract())
        return {"extraction_ms": median_ms(extract), "regression_ms": median_ms(predict)}
