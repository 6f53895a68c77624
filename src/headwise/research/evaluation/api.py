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
from headwise.research.evaluation.outcome import Outcome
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
) -> Outcome:
    """Run a model on whole pictures, detection included.

    `use` is `colour`, `depth` or `both`. `pad` surrounds tight crops with that many grey pixels.
    """
    estimator = model if isinstance(model, Estimator) else Estimator(model)
    samples = [_restricted(sample, use, pad) for sample in load_dataset(data)]
    faces = [
        (s, label) for s in samples for label in s.labels if _counts(label.rotation, label.box)
    ]
    if not faces:
        raise InputError("the data set has no labelled faces")
    outcome, row, unmatched = Outcome.blank(faces, "fixed model", order), 0, 0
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
                    outcome.predicted[row], outcome.sigma_deg[row] = head.matrix, head.sigma_deg
                row += 1
        unmatched += sum(all(overlap(h.box, box) < 0.25 for box in sample.ignore) for h in heads)
    if all(sample.complete for sample in samples):
        return replace(outcome, unmatched_per_picture=unmatched / len(samples))
    return outcome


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
    return replace(sample, load=partial(_load, sample, use, pad), labels=labels)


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
) -> Outcome:
    """Train and test on splits of one data set. By default no person is on both sides."""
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
) -> Outcome:
    """`inspect` is shown each fold's pipeline."""
    splits = split([sample for sample, _ in examples.faces], protocol, folds)
    tested = np.sort(np.concatenate([test for _, test in splits]))
    outcome = Outcome.blank([examples.faces[face] for face in tested], protocol, order)
    for number, (train, test) in enumerate(splits, 1):
        if len(rows := examples.rows_of(test, copies=False)):
            pipeline = fit_pipeline(examples, train, recipe, log)
            matrices, deviations = pipeline.predict(
                examples.blocks(pipeline.features.values(), rows)
            )
            places = np.searchsorted(tested, examples.face_of_row[rows])
            outcome.predicted[places] = np.array([examples.rows[r].sight for r in rows]) @ matrices
            outcome.sigma_deg[places] = deviations
            inspect(pipeline)
        log(f"fold {number} of {len(splits)} done")
    return outcome
