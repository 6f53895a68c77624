"""The same-person network: a face as a vector, which is short where the face is unclear."""

from typing import NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.geometry.crop import Region, crop
from headwise.neural.runtime import Network

ZOOM = 0.85  # of the face's region: hair and background say little about who it is
_TELLING_SIDE = 32.0  # in pixels. The network takes the artefacts of smaller faces for features


def capped(vectors: Array, length: float) -> Array:
    """Beyond a clear face's length, more would let two striking faces pass as one."""
    own = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors * (length / np.maximum(own, length))


class LikenessOdds(NamedTuple):
    """From two vectors to the log odds that they show one person. It is fitted with the network."""

    alike: float  # the weight of their dot product
    length: float  # and of the product of their lengths
    offset: float
    clear_length: float  # of a sharp, open face's vector

    def of(self, a: Array, b: Array) -> Array:
        """For each row of `a` against each row of `b`."""
        a, b = capped(a, self.clear_length), capped(b, self.clear_length)
        lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
        return self.alike * (a @ b.T) + self.length * lengths + self.offset

    def clarity(self, vectors: Array) -> Array:
        """From 0, for a vector that says nothing, to 1."""
        return np.minimum(np.linalg.norm(vectors, axis=1) / self.clear_length, 1.0) ** 2


class LikenessReader(NamedTuple):
    network: Network
    whitening: Array  # shrinks the directions in which one person's pictures differ
    odds: LikenessOdds

    def vector(self, picture: Array, face: Region) -> Array:
        """The mean for a crop and its mirror."""
        view = crop(picture, face._replace(side=ZOOM * face.side), self.network.input_shape[-1])
        mean = self.network.run(np.array((view, view[:, ::-1]))[:, None]).mean(0)
        return mean @ self.whitening * min(face.side / _TELLING_SIDE, 1.0)
