"""Train any features with any regressor."""

from dataclasses import replace
from os import PathLike

import numpy as np

from headwise.arrays import Array, Log, silent
from headwise.classical.joining import Joiner
from headwise.classical.model import Pipeline, first_guess
from headwise.errors import InputError
from headwise.io.archive import Archive, open_archive
from headwise.research.datasets import Data, load_dataset
from headwise.research.training.examples import Examples
from headwise.research.training.recipe import Recipe
from headwise.research.training.search import grid_search, training_rows


def fit_pipeline(examples: Examples, faces: Array, recipe: Recipe, log: Log = silent) -> Pipeline:
    """Everything learned, the search and the feature scales included, sees only `faces`."""
    if recipe.search:
        best = grid_search(examples, faces, recipe, log)[0][1]
        log(f"chose {best}")
        recipe = replace(recipe, settings={**recipe.settings, **best})
    rows, descriptors = training_rows(examples, faces, recipe), recipe.descriptors()
    if len(rows) < 2:
        raise InputError(f"training needs at least two faces, and {len(rows)} were found")
    blocks = examples.blocks(descriptors.values(), rows)
    joiner = Joiner.learn(blocks, recipe.components)
    joined = joiner.join(blocks)
    targets = examples.angles[rows] - first_guess(descriptors.values(), blocks)
    del blocks
    regressor = recipe.make_regressor(float(joined.var(0).sum()))
    return Pipeline(descriptors, joiner, regressor.fit(joined, targets))


def train(
    data: Data,
    output: str | PathLike[str] | None = None,
    recipe: Recipe | None = None,
    *,
    terms: str = "",
    log: Log = silent,
) -> Archive:
    """Fit a model, and save it if `output` is given. `Estimator` takes the result or the file.

    `terms` is stored with the model, to say where its data came from and how it may be used.
    """
    recipe = recipe or Recipe()
    examples = Examples(load_dataset(data), recipe, log)
    found, rows = len(set(examples.face_of_row)), min(len(examples.rows), recipe.max_rows)
    log(
        f"found {found} of {len(examples.faces)} faces; "
        f"fitting on {rows} of {len(examples.rows)} crops"
    )
    pipeline = fit_pipeline(examples, np.arange(len(examples.faces)), recipe, log)
    about = {"training": {"faces": found, "rows": rows, "terms": terms}}
    archive = pipeline.to_archive(recipe.detector, open_archive("default"), about)
    if output is not None:
        archive.save(output)
    return archive
