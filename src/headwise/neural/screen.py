"""Two small networks that see a proposal with its surroundings, at a third of a reading's cost.

The screen drops most clutter. It also centres a face and sets it upright, which the detector sees
too few pixels to do. The judge sees only centred crops, and so is the better at telling a face.
"""

from headwise.arrays import Array
from headwise.geometry.crop import Region, crop
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Network

ZOOM = 1.5  # of its crop, over the face's region


def screen_of(network: Network) -> PosePredictor:
    return PosePredictor(network, _with_surroundings)


def _with_surroundings(picture: Array, region: Region, size: int) -> Array:
    return crop(picture, region._replace(side=ZOOM * region.side), size)
