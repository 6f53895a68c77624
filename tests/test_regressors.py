import numpy as np
import pytest
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from headwise import regressors
from headwise.classical.regressors import (
    REGRESSORS,
    CascadeRegressor,
    RelevanceVectorRegressor,
    SupportVectorRegressor,
)
from headwise.classical.regressors.kernel import gaussian, squared_distances
from headwise.classical.regressors.sparse_bayes import SparseBayes

NOISE = np.array((0.05, 0.3))


def waves(count, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-8, 8, (count, 1))
    clean = np.column_stack((np.sinc(X[:, 0] / np.pi), 3 * np.cos(X[:, 0] / 2)))
    return X, clean + rng.normal(0, NOISE, clean.shape), clean


@parametrize_with_checks([getattr(regressors, name)() for name in regressors.__all__])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("features", [3, 300])
def test_svr_gives_scikit_learns_answers(features):
    rng = np.random.default_rng(0)
    X = rng.normal(5, 1, (200, features))
    Y = 10 * np.sin(X[:, :3])
    ours = SupportVectorRegressor(C=20, epsilon=0.5).fit(X[:150], Y[:150]).predict(X[150:])
    theirs = [SVR(C=20, epsilon=0.5).fit(X[:150], y).predict(X[150:]) for y in Y[:150].T]
    assert ours == pytest.approx(np.transpose(theirs), abs=0.005)


def test_rvm_is_sparse_and_knows_each_outputs_noise():
    X, Y, _ = waves(600, 0)
    rvm = RelevanceVectorRegressor(gamma=0.1).fit(X, Y)
    assert len(rvm.relevance_) < 20
    assert np.sqrt(rvm.noise_variance_) == pytest.approx(NOISE, rel=0.12)
    X, Y, clean = waves(2000, 1)
    mean, deviation = rvm.predict(X, return_std=True)
    assert (abs(mean - clean).mean(0) < NOISE / 4).all()
    assert (abs(mean - Y) < deviation).mean(0) == pytest.approx(0.68, abs=0.05)


def test_every_step_raises_the_marginal_likelihood_computed_directly():
    X, Y, _ = waves(60, 2)
    design = gaussian(squared_distances(X, X), 0.3)
    design = (design - design.mean(0)) / (design.std(0) * np.sqrt(len(X)))
    Y = (Y - Y.mean(0)) / Y.std(0)
    solver = SparseBayes(design.T @ design, Y.T @ design, len(X), 60)

    def evidence():
        basis, total = design[:, solver.active], 0
        for y, beta in zip(Y.T, solver.beta[:, 0], strict=True):
            covariance = np.eye(len(y)) / beta + basis / solver._alpha @ basis.T
            total -= np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)
        return total / 2

    history = [evidence()]
    while solver._step(1e-4):
        history.append(evidence())
    assert len(history) > 10
    assert (np.diff(history) > -1e-4).all()
    updated = solver.mean.copy()
    solver._refresh()
    assert updated == pytest.approx(solver.mean, abs=1e-6)


def test_the_cascade_has_no_jumps_and_beats_one_small_rvm():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (1500, 1))
    line = np.linspace(0.2, 9.8, 20_000)[:, None]

    def truth(x):
        return 10 * x[:, 0] + 2 * np.sin(4 * x[:, 0])

    y = truth(X) + rng.normal(0, 0.1, len(X))
    cascade = CascadeRegressor(gamma=1.0, branching=6, max_vectors=10).fit(X, y)
    answer = cascade.predict(line)
    assert abs(np.diff(answer)).max() < 0.05
    assert (
        abs(answer - truth(line)).mean()
        < abs(cascade.coarse_.predict(line) - truth(line)).mean() / 2
    )


@pytest.mark.parametrize("kind", REGRESSORS.values())
def test_learned_state_is_plain_arrays(kind):
    X, Y, _ = waves(200, 3)
    fitted = kind().fit(X, Y)
    assert all(array.dtype != object for array in fitted.arrays().values())
    assert np.array_equal(kind().restore(fitted.arrays()).predict(X), fitted.predict(X))
