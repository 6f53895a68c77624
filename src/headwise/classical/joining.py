"""Join blocks of features so that none drowns another."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from headwise.arrays import Array


class Joiner(NamedTuple):
    """Every block gets the first one's total variance, so a kernel width keeps its meaning."""

    mean: Array
    scale: Array
    components: Array  # (features, kept); empty when all are kept

    @classmethod
    def learn(cls, blocks: Sequence[Array], components: int | None = None) -> Self:
        variances = [float(block.var(0).sum()) or 1.0 for block in blocks]
        scale = np.repeat(np.sqrt(variances[0] / np.array(variances)), [b.shape[1] for b in blocks])
        mean = np.concatenate([block.mean(0) for block in blocks])
        joiner = cls(mean, scale.astype(np.float32), np.zeros((0, 0), np.float32))
        if not components or components >= min(len(mean), len(blocks[0])):
            return joiner
        from sklearn.utils.extmath import randomized_svd  # slow to import, and only for training

        axes = randomized_svd(joiner.join(blocks), components, n_iter=2, random_state=0)[2]
        # Rounded as a model file keeps them, so that training sees what inference will.
        return joiner._replace(components=axes.T.astype(np.float16).astype(np.float32))

    def join(self, blocks: Sequence[Array]) -> Array:
        rows = np.concatenate(blocks, axis=1)
        rows -= self.mean
        rows *= self.scale
        return rows @ self.components if self.components.size else rows
