"""A tree of RVMs, each trained on a narrower range of poses (the future work of Selim et al.)."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from headwise.arrays import Array
from headwise.classical.regressors.kernel import Regressor, squared_distances
from headwise.classical.regressors.rvm import RelevanceVectorRegressor

_LEAST_ROWS = 40  # for each child


class CascadeRegressor(Regressor):
    """A tree of RVMs, in which a coarse one blends children trained on narrower ranges.

    Children sit at k-means centres of the targets. A child's weight falls to zero continuously
    as the coarse answer leaves its range, so the blend has no jumps.

    Args:
        gamma: of the kernel; `"scale"` is 1 / (features x variance), as in scikit-learn.
        depth: the levels below the root.
        branching: the children of each node.
        overlap: widens the ranges that the children train on, in units of the mean squared
            distance to the nearest centre.
        max_vectors: the most relevance vectors of each RVM.
    """

    _learned = ("n_features_in", "flat", "centres", "reach")

    def __init__(
        self,
        gamma: float | str = "scale",
        depth: int = 2,
        branching: int = 4,
        overlap: float = 2.5,
        max_vectors: int = 300,
    ) -> None:
        self.gamma, self.max_vectors = gamma, max_vectors
        self.depth, self.branching, self.overlap = depth, branching, overlap

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from rows and their targets.

        Args:
            X: (rows, features).
            y: (rows,) or (rows, outputs).

        Returns:
            The regressor.
        """
        from sklearn.cluster import KMeans

        rows, targets = self._check_fit(X, y)
        self.coarse_ = RelevanceVectorRegressor(self.gamma_, self.max_vectors, 2000)
        self.coarse_.fit(rows, targets)
        self.children_: list[CascadeRegressor] = []
        self.centres_, self.reach_ = np.zeros((0, targets.shape[1])), 1.0
        branching = min(self.branching, len(np.unique(targets, axis=0)) // _LEAST_ROWS)
        if self.depth < 1 or branching < 2:
            return self
        clusters = KMeans(branching, n_init=3, random_state=0).fit(targets)
        self.centres_, self.reach_ = clusters.cluster_centers_, clusters.inertia_ / len(rows)
        for excess in self._excess(targets).T:
            near = excess <= max(self.overlap, np.sort(excess)[_LEAST_ROWS])
            child = CascadeRegressor(
                self.gamma_, self.depth - 1, self.branching, self.overlap, self.max_vectors
            )
            self.children_.append(child.fit(rows[near], targets[near]))
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Estimate the targets of rows.

        Args:
            X: (rows, features).
            return_std: also give each answer's standard deviation, from the blend of the children.

        Returns:
            The means, shaped as `y` was; with `return_std`, (means, deviations).
        """
        rows = self._check_predict(X)
        mean, deviation = self.coarse_.predict(rows, return_std=True)
        if self.children_:
            weights = np.maximum(1 - self._excess(mean) / (0.8 * self.overlap), 0) ** 2
            weights /= weights.sum(1, keepdims=True)
            mean, squares = np.zeros_like(mean), np.zeros_like(mean)
            for index in np.flatnonzero(weights.any(0)):
                near = weights[:, index] > 0
                child_mean, child_deviation = self.children_[index].predict(rows[near], True)
                mean[near] += weights[near, index, None] * child_mean
                squares[near] += weights[near, index, None] * (child_deviation**2 + child_mean**2)
            deviation = np.sqrt(np.maximum(squares - mean**2, 0))
        return (self._shaped(mean), self._shaped(deviation)) if return_std else self._shaped(mean)

    def _excess(self, targets: Array) -> Array:
        """How much farther each centre is than the nearest."""
        distances = squared_distances(targets, self.centres_)
        return (distances - distances.min(1, keepdims=True)) / self.reach_

    def arrays(self) -> dict[str, Array]:
        parts: dict[str, Regressor] = {str(n): child for n, child in enumerate(self.children_)}
        return super().arrays() | {
            f"{prefix}/{name}": array
            for prefix, part in (parts | {"coarse": self.coarse_}).items()
            for name, array in part.arrays().items()
        }

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        def under(prefix: str) -> dict[str, Array]:
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        super().restore(arrays)
        self.coarse_ = RelevanceVectorRegressor().restore(under("coarse/"))
        self.children_ = [
            CascadeRegressor(**self.get_params()).restore(under(f"{index}/"))
            for index in range(len(self.centres_))
        ]
        return self
