"""The model card's breakdowns, on AFLW2000 and Biwi."""

import itertools
from dataclasses import replace

import cv2
import numpy as np

import headwise
from benchmarks.hard_cases import MEASURES
from benchmarks.harness import row
from headwise.frame import Frame
from headwise.research.datasets import load_dataset


def _shrunk(sample, face_px):
    (label,) = sample.labels
    scale = face_px / max(label.box[2:])

    def load():
        image = sample.load().image
        return Frame(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))

    box = tuple(side * scale for side in label.box)
    return replace(sample, load=load, labels=[replace(label, box=box)])


def _report(what, outcome, chosen=slice(None)):
    found, errors = outcome.found[chosen], outcome.errors()[chosen]
    sigma = np.nanmedian(outcome.sigma_deg[chosen])
    about = f"{len(found)} faces, {found.mean():.1%} found, sigma {sigma:.1f}"
    row(f"{what}: {about}", errors[found].mean(), "MAE")


def _coverage(what, outcome):
    for n in (1, 2, 3):
        row(f"{what}: angles within {n} sigma", 100 * outcome.within_sigmas(n), "%")


def hard_cases(bench):
    for model in ("default", "accurate"):
        estimator = headwise.Estimator(model)
        for measure in MEASURES:
            for name, figure in measure(bench.data, estimator).items():
                row(f"`{model}`, {measure.__name__.replace('_', ' ')}: {name}", figure, "")


def accuracy(bench):
    samples = load_dataset(bench.data / "test/aflw2000_half.parquet")
    estimator = headwise.Estimator()
    outcome = headwise.evaluate(samples, estimator)
    angles = abs(replace(outcome, order="headwise").true_angles())
    for axis, name, edges in ((0, "yaw", (0, 30, 60, 180)), (1, "pitch", (0, 15, 30, 90))):
        for low, high in itertools.pairwise(edges):
            chosen = (low <= angles[:, axis]) & (angles[:, axis] < high)
            _report(f"{name} {low} to {high}", outcome, chosen)
    for face_px in (64, 32, 24, 16):
        small = [_shrunk(sample, face_px) for sample in samples]
        _report(f"faces of {face_px} px", headwise.evaluate(small, estimator))
    _coverage("`default`, AFLW2000", outcome)
    biwi = load_dataset(bench.data / "test/biwi_crops.parquet")[::10]
    _coverage("`default`, Biwi", headwise.evaluate(biwi, estimator, pad=60).without_offset())
    _coverage("`default`, RGB-D", headwise.evaluate(bench.data / "test/biwi_rgbd_11", estimator))
    for name in ("rvm", "rvm-cascade"):
        _coverage(f"`{name}`, AFLW2000", headwise.evaluate(samples[::2], name))
