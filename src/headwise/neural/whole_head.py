"""The network that reads a whole head from any side, more roughly than a face is read."""

from typing import NamedTuple

from headwise.arrays import Array, Box
from headwise.geometry.crop import Region
from headwise.geometry.face import box_of, face_region
from headwise.neural.locator import Sigma
from headwise.neural.pose import PosePredictor, Prediction
from headwise.stages import Face, Pose

_SIDE_OVER_BOX = 1.25  # between bare heads' and helmets'
_MOST_PASSES, _CROP_TOLERANCE = 3, 2.0


def region_of_head_box(box: Box) -> Region:
    return Region.around(box, _SIDE_OVER_BOX)


class WholeHeadReader(NamedTuple):
    predictor: PosePredictor
    sigma: Sigma
    min_score: float  # less is not a head

    def follow(self, picture: Array, expected: Region) -> Face | None:
        """The head near a `head_region`, as the face that it would show."""
        region = expected
        for _ in range(_MOST_PASSES):
            prediction = self.predictor.predict_views(picture, region, 2)
            if prediction.score < self.min_score:
                return None
            region = prediction.region
            if prediction.crop_error < _CROP_TOLERANCE:
                break
        height, width = picture.shape[:2]
        return self._face(prediction) if 0 <= region.x < width and 0 <= region.y < height else None

    def in_box(self, picture: Array, box: Box) -> Face:
        """The caller's word that this is a head stands, whatever the network thinks."""
        return self._face(self.predictor.predict_views(picture, region_of_head_box(box), 10))

    def _face(self, prediction: Prediction) -> Face:
        region = face_region(prediction.region, prediction.rotation)
        box, sigma = box_of(region, prediction.rotation), self.sigma.of(prediction)
        return Face(region, prediction.score, False, Pose(prediction.rotation, box, sigma))
