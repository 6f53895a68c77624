"""Score a model on a data set, or a recipe by cross-validation."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike

import numpy as np

from headwise.arrays import Array, Log, counted, silent
from headwise.classical.model import Pipeline
from headwise.errors import InputError, reading
from headwise.estimation.estimator import Estimator
from headwise.frame import Frame
from headwise.geometry.boxes import overlap
from headwise.io.archive import Archive
from headwise.research.datasets import Data, Sample, load_dataset
from headwise.research.evaluation.result import Evaluation
from headwise.research.training.classical import fit_pipeline
from headwise.research.training.examples import Examples
from headwise.research.training.folds import split
from headwise.research.training.recipe import Recipe

_DETECTION_OVERLAP, _DETECTION_HEIGHT = 0.3, 40  # for sets that label boxes only


def evaluate(
    data: Data,
    model: str | PathLike[str] | Archive | Estimator = "default",
    *,
    order: str = "aflw",
    use: str = "both",
    pad: int = 0,
    log: Log = silent,
) -> Evaluation:
    """Run a model on whole labelled pictures, detection included.

    Args:
        data: a data set's folder or file, in any layout that docs/training.md lists.
        model: a shipped model's name, a model file, what `train` gave, or an `Estimator`.
        order: the Euler order of the errors: `aflw`, `headwise`, `biwi` or `openface`.
        use: what the model is shown: `colour`, `depth` or `both`.
        pad: grey pixels to put round tight crops.
        log: is given each line of progress.

    Returns:
        The answers beside their labels.

    Raises:
        InputError: the data cannot be read, or has no labelled face.

    Example:
        >>> headwise.evaluate("my_data", "accurate").summary()["mae"]
    """
    estimator = model if isinstance(model, Estimator) else Estimator(model)
    samples = [_restricted(sample, use, pad) for sample in load_dataset(data)]
    faces = [
        (s, label) for s in samples for label in s.labels if _counts(label.rotation, label.box)
    ]
    if not faces:
        raise InputError("the data set has no labelled faces")
    result, row, unmatched = Evaluation.blank(faces, "fixed model", order), 0, 0
    for sample in counted(samples, log, "pictures scored"):
        frame = sample.load()
        with reading(sample.name, "a test picture"):
            heads = estimator.estimate_frame(frame)
        for label in sample.labels:
            index = label.match([head.box for head in heads], frame)
            if index is not None and label.rotation is None and label.box is not None:
                index = index if overlap(heads[index].box, label.box) > _DETECTION_OVERLAP else None
            head = None if index is None else heads.pop(index)
            if _counts(label.rotation, label.box):
                if head:
                    result.predicted[row], result.sigma_deg[row] = head.matrix, head.sigma_deg
                row += 1
        unmatched += sum(all(overlap(h.box, box) < 0.25 for box in sample.ignore) for h in heads)
    if all(sample.complete for sample in samples):
        return replace(result, unmatched_per_picture=unmatched / len(samples))
    return result


def _counts(rotation: Array | None, box: tuple[float, ...] | None) -> bool:
    return rotation is not None or (box is not None and box[3] >= _DETECTION_HEIGHT)


def _restricted(sample: Sample, use: str, pad: int) -> Sample:
    if use not in ("colour", "depth", "both"):
        raise InputError(f"use is colour, depth or both, got '{use}'")
    labels = [
        replace(label, box=(label.box[0] + pad, label.box[1] + pad, *label.box[2:]))
        if label.box
        else label
        for label in sample.labels
    ]
    ignore = [(x + pad, y + pad, w, h) for x, y, w, h in sample.ignore]
    return replace(sample, load=partial(_load, sample, use, pad), labels=labels, ignore=ignore)


def _load(sample: Sample, use: str, pad: int) -> Frame:
    frame = sample.load()
    if use == "colour":
        frame = replace(frame, depth_mm=None)
    elif use == "depth" and frame.depth_mm is None:
        raise InputError(f"{sample.name}: has no depth")
    elif use == "depth":  # a blank picture keeps results in the axes of the labels
        frame = replace(frame, image=None if frame.image is None else np.zeros_like(frame.image))
    if not pad:
        return frame
    if frame.image is None or frame.camera or frame.depth_mm is not None:
        raise InputError(f"{sample.name}: only pictures without a camera or depth can be padded")
    margins = ((pad, pad), (pad, pad), (0, 0))[: frame.image.ndim]
    return replace(frame, image=np.pad(frame.image, margins, constant_values=128))


def cross_validate(
    data: Data,
    recipe: Recipe | None = None,
    protocol: str = "subject",
    *,
    folds: int = 4,
    order: str = "aflw",
    log: Log = silent,
) -> Evaluation:
    """Train and test a recipe on splits of one data set.

    Args:
        data: a data set's folder or file, in any layout that docs/training.md lists.
        recipe: what to train; by default HOG with an SVR.
        protocol: `subject`, `leave-two-out`, `video`, `frame`, `within-person` or `unseen-video`.
            Only the first two keep a person from being on both sides.
        folds: how many, for `subject`, `video`, `frame` and `within-person`.
        order: the Euler order of the errors: `aflw`, `headwise`, `biwi` or `openface`.
        log: is given each line of progress.

    Returns:
        Each face's answer from the fold that held it out. A fold with fewer than two faces to
        train on is left out, and counted in `skipped_folds`.

    Raises:
        InputError: the data cannot be read, or cannot be split that way.

    Example:
        >>> headwise.cross_validate("my_data", headwise.Recipe("grid", "rvm")).errors().mean(0)
    """
    recipe, samples = recipe or Recipe(), load_dataset(data)
    split(samples, protocol, folds)  # refuse an impossible protocol before the long part
    return score_recipe(Examples(samples, recipe, log), recipe, protocol, folds, order, log)


def score_recipe(
    examples: Examples,
    recipe: Recipe,
    protocol: str,
    folds: int,
    order: str,
    log: Log = silent,
    inspect: Callable[[Pipeline], None] = lambda pipeline: None,
) -> Evaluation:
    """`inspect` is shown each fold's pipeline."""
    every = split([sample for sample, _ in examples.faces], protocol, folds)
    splits = [fold for fold in every if len(examples.rows_of(fold[0], copies=True)) > 1]
    if not splits:
        raise InputError(f"no fold of the protocol '{protocol}' has two faces to train on")
    tested = np.sort(np.concatenate([test for _, test in splits]))
    result = Evaluation.blank([examples.faces[face] for face in tested], protocol, order)
    for number, (train, test) in enumerate(splits, 1):
        if len(rows := examples.rows_of(test, copies=False)):
            pipeline = fit_pipeline(examples, train, recipe, log)
            matrices, deviations = pipeline.predict(
                examples.blocks(pipeline.features.values(), rows)
            )
            places = np.searchsorted(tested, examples.face_of_row[rows])
            result.predicted[places] = np.array([examples.rows[r].sight for r in rows]) @ matrices
            result.sigma_deg[places] = deviations
            inspect(pipeline)
        log(f"fold {number} of {len(splits)} done")
    return replace(result, skipped_folds=len(every) - len(splits))
