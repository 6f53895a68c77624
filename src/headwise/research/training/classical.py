"""Train any features with any regressor."""

from dataclasses import replace
from os import PathLike

import numpy as np

from headwise.arrays import Array, Log, silent
from headwise.classical.coverage import seen_poses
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
    start = first_guess(descriptors.values(), blocks)
    del blocks
    regressor = recipe.make_regressor(float(joined.var(0).sum()))
    return Pipeline(
        descriptors, joiner, regressor.fit(joined, examples.angles[rows] - start), seen_poses(start)
    )


def train(
    data: Data,
    output: str | PathLike[str] | None = None,
    recipe: Recipe | None = None,
    *,
    terms: str = "",
    log: Log = silent,
) -> Archive:
    """Fit any features with any regressor to labelled pictures.

    Args:
        data: a data set's folder or file, in any layout that docs/training.md lists.
        output: a model file to write.
        recipe: what to train; by default HOG with an SVR.
        terms: where the data came from and how it may be used. It is stored in the model, with
            the terms of any networks that the model holds.
        log: is given each line of progress.

    Returns:
        The model. `Estimator` and `evaluate` take it, and `.save(path)` writes it.

    Raises:
        InputError: the data cannot be read, or fewer than two faces are found in it.

    Example:
        >>> model = headwise.train("my_data", recipe=headwise.Recipe("embedding", "rvm"))
        >>> heads = headwise.Estimator(model).estimate("photo.jpg")
    """
    recipe = recipe or Recipe()
    examples = Examples(load_dataset(data), recipe, log)
    found, rows = len(set(examples.face_of_row)), min(len(examples.rows), recipe.max_rows)
    log(
        f"found {found} of {len(examples.faces)} faces; "
        f"fitting on {rows} of {len(examples.rows)} crops"
    )
    pipeline = fit_pipeline(examples, np.arange(len(examples.faces)), recipe, log)
    networks = open_archive("default")
    theirs = networks.description["training"]["terms"]
    if (recipe.detector == "network" or "embedding" in recipe.features) and theirs not in terms:
        terms = f"{terms}\nThe networks in this file are those of `default`. {theirs}".lstrip()
    about = {"training": {"faces": found, "rows": rows, "terms": terms}}
    archive = pipeline.to_archive(recipe.detector, networks, about)
    if output is not None:
        archive.save(output)
    return archive
