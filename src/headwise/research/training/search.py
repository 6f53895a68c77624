"""Grid search with folds split by subject. Features and kernels are computed once and reused."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, product
from typing import Any

import numpy as np

from headwise.arrays import Array, Log, silent
from headwise.classical.coverage import corrected, seen_poses
from headwise.classical.joining import Joiner
from headwise.classical.model import first_guess
from headwise.classical.regressors.kernel import gaussian, squared_distances
from headwise.classical.regressors.svr import solve_svr
from headwise.geometry import rotations
from headwise.research.training.examples import Examples
from headwise.research.training.folds import split
from headwise.research.training.recipe import Recipe

_FOLDS = 3


def training_rows(examples: Examples, faces: Array, recipe: Recipe) -> Array:
    rows = examples.rows_of(faces, copies=True)
    return np.sort(np.random.default_rng(0).permutation(rows)[: recipe.max_rows])


def grid_search(
    examples: Examples, faces: Array, recipe: Recipe, log: Log = silent
) -> list[tuple[float, dict[str, Any]]]:
    """(mean geodesic error, settings) for each combination, the best first."""
    # Ordered so that what is costly to change varies slowest.
    keys = sorted(recipe.search, key=lambda key: ("." not in key, key not in ("width", "spread")))
    grid = [dict(zip(keys, v, strict=True)) for v in product(*(recipe.search[k] for k in keys))]
    recipes = [replace(recipe, settings={**recipe.settings, **point}) for point in grid]
    errors = []
    for train, test in split([examples.faces[face][0] for face in faces], "subject", _FOLDS):
        rows = training_rows(examples, faces[train], recipe)
        held_out = examples.rows_of(faces[test], copies=False)
        if len(rows) and len(held_out):
            truth = examples.rotations[held_out]
            answers = _answers(examples, rows, held_out, recipes)
            errors.append([rotations.geodesic_deg(rotations.from_euler(a), truth) for a in answers])
    means = np.concatenate(errors, axis=1).mean(1).tolist()
    for error, point in zip(means, grid, strict=True):
        log(f"{error:.2f} degrees with {point}")
    return sorted(zip(means, grid, strict=True), key=lambda result: result[0])


def _answers(
    examples: Examples, rows: Array, held_out: Array, recipes: list[Recipe]
) -> Iterator[Array]:
    for _, group in groupby(recipes, lambda r: [v for k, v in r.settings.items() if "." in k]):
        alike = list(group)
        descriptors = alike[0].descriptors().values()
        blocks, unseen = (examples.blocks(descriptors, some) for some in (rows, held_out))
        joiner = Joiner.learn(blocks, alike[0].components)
        known, unknown = joiner.join(blocks), joiner.join(unseen)
        variance, start = float(known.var(0).sum()), first_guess(descriptors, unseen)
        guesses = first_guess(descriptors, blocks)
        angles, seen = examples.angles[rows] - guesses, seen_poses(guesses)
        if alike[0].regressor != "svr":
            for recipe in alike:
                fitted = recipe.make_regressor(variance).fit(known, angles)
                yield corrected(start, fitted.predict(unknown), seen)
            continue
        within, across = squared_distances(known, known), squared_distances(unknown, known)
        machines: Iterator[Any] = (recipe.make_regressor(variance) for recipe in alike)
        for gamma, same_kernel in groupby(machines, lambda machine: float(machine.gamma)):
            gram, kernel = gaussian(within.astype(float), gamma), gaussian(across.copy(), gamma)
            for machine in same_kernel:
                weights, intercepts = solve_svr(gram, angles, machine.C, machine.epsilon)
                yield corrected(start, kernel @ weights + intercepts, seen)
