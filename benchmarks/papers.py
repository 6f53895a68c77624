"""The papers' descriptors and regressors, beside scikit-learn and fastrvm."""

import sys

import numpy as np
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from benchmarks.harness import command, each_ms, one_core, row, seconds
from headwise import Recipe
from headwise.classical.features import FEATURES, Hog, IntensityGrid
from headwise.classical.model import Pipeline
from headwise.classical.regressors import RelevanceVectorRegressor, SupportVectorRegressor
from headwise.io.archive import open_archive
from headwise.research.datasets import load_dataset
from headwise.research.training.examples import Examples

_SELIM_GAMMA = 1 / (2 * 13**2)
_LARGE_FIT = """
import sys, numpy as np
from headwise.classical.regressors import RelevanceVectorRegressor
RelevanceVectorRegressor(gamma=1 / 338).fit(*np.load(sys.argv[1]).values())
"""


def _biwi(bench, part, **recipe):
    samples = load_dataset(bench.data / "test/biwi_crops.parquet")[part]
    return Examples(samples, Recipe(detector="none", **recipe))


def _rows(examples, descriptor):
    return descriptor.transform(row.patch for row in examples.rows), examples.angles


@one_core()
def features(bench):
    samples = load_dataset(bench.data / "test/biwi_rgbd_11")[::12]
    patches = [row.patch for row in Examples(samples, Recipe("hog,hpc")).rows]
    with threadpool_limits(1):
        for names in (
            "hog",
            "lbp",
            "gabor",
            "hpc,mcdp",
            "depth-hog",
            "depth-lbp",
            "grid",
            "embedding",
        ):
            ms = sum(each_ms(FEATURES[name]().describe, patches) for name in names.split(","))
            row(f"extract `{names}`", ms, "ms")
        rvm = Pipeline.from_archive(open_archive("rvm"))
        grid = rvm.features["grid"]
        ms = each_ms(
            lambda p: rvm.regressor.predict(rvm.joiner.join([grid.describe(p)[None]]), True),
            patches,
        )
        row("`rvm`: features, prediction and deviation", ms, "ms")


def _svr_fits(X, Y):
    settings = {"C": 40, "epsilon": 2}
    ours, theirs = SupportVectorRegressor(**settings), [SVR(**settings) for _ in range(3)]
    fit = seconds(lambda: ours.fit(X, Y))
    peer = seconds(lambda: [svr.fit(X, y) for svr, y in zip(theirs, Y.T, strict=True)])
    row(f"SVR fit, {X.shape} HOG", fit, "s", ("3 SVRs", peer))
    return ours, theirs


@one_core()
def svr(bench):
    X, Y = _rows(_biwi(bench, slice(None, None, 6)), Hog())
    with threadpool_limits(1):
        ours, theirs = _svr_fits(X, Y)
        ms = each_ms(ours.predict, X[:60, None])
        peer = each_ms(lambda x: [svr.predict(x) for svr in theirs], X[:60, None], 3)
        row("SVR, one row", ms, "ms", ("3 SVRs", peer))
        expected = np.column_stack([svr.predict(X[:200]) for svr in theirs])
        largest = abs(ours.predict(X[:200]) - expected).max()
        row("SVR, largest difference from them", largest, "degrees")
        _svr_fits(np.hstack((X, X**2))[::3][:570, :4900].copy(), Y[::3][:570])


def _beside_fastrvm(who, X, Y):
    from fastrvm import RVR

    test = np.arange(len(X)) % 4 == 0
    ours, theirs = RelevanceVectorRegressor(_SELIM_GAMMA), []

    def fit_theirs():
        for y in Y[~test].T:
            machine = RVR(kernel="rbf", gamma=_SELIM_GAMMA, fit_intercept=True)
            theirs.append(machine.fit(X[~test].astype(float), y))

    with threadpool_limits(1):
        fit, peer = seconds(lambda: ours.fit(X[~test], Y[~test])), seconds(fit_theirs)
    what = f"RVM fit, {(~test).sum()} rows of {who}"
    row(what, fit, "s", ("3 fastrvm", peer))
    error = abs(ours.predict(X[test]) - Y[test]).mean()
    peer = abs(np.column_stack([m.predict(X[test].astype(float)) for m in theirs]) - Y[test]).mean()
    row("the same, error", error, "degrees", ("fastrvm", peer))


@one_core()
def rvm(bench):
    _beside_fastrvm("one person", *_rows(_biwi(bench, slice(490)), IntensityGrid()))
    _beside_fastrvm("16 people", *_rows(_biwi(bench, slice(None, None, 16)), IntensityGrid()))
    X, Y = _rows(_biwi(bench, slice(10_000), copies=1), IntensityGrid())
    np.savez(bench.scratch / "rows.npz", X, Y)
    took, peak = command(bench.scratch / "rows.npz", program=(sys.executable, "-c", _LARGE_FIT))
    row("RVM fit, 20,000 rows", took, "s")
    row("RVM fit, 20,000 rows, memory", peak, "MB")


def leave_two_out(bench):
    options = ("--features", "hog", "--protocol", "leave-two-out")
    options += ("--copies", "2", "--mirror", "--max-rows", "7000")
    took, peak = command("evaluate", bench.data / "test/biwi_crops.parquet", *options)
    row("`evaluate`: HOG + SVR, leave two out", took, "s")
    row("the same, memory", peak, "MB")
