"""What following small movements by optical flow saves, and what it costs in accuracy."""

from unittest.mock import patch

import numpy as np
from scipy.ndimage import gaussian_filter1d

import headwise
from benchmarks.hard_cases import rooms
from benchmarks.harness import row
from headwise.geometry import rotations
from headwise.geometry.placement import Placement
from headwise.research.synthesis.avatars import load_avatars
from headwise.tracking import follower

_CAMERA, _FRAMES = headwise.Camera.from_fov(40, 320, 240), 70


def _wander(rng, steadiness, deviation):
    path = gaussian_filter1d(rng.normal(size=(3 * _FRAMES, 3)), steadiness, axis=0)
    return deviation * path[_FRAMES:-_FRAMES] / path.std()


def restless_avatars(data):
    """Noisy pictures at 30 Hz, and true rotations: each test avatar sways and fidgets."""
    rng, videos = np.random.default_rng(0), []
    for avatar, room in zip(load_avatars(data / "heads", test=True), rooms(data), strict=False):
        angles = rng.normal(0, (22, 10, 5)) + _wander(rng, 14, 4) + _wander(rng, 3, 0.8)
        necks = np.add((0, 80, rng.uniform(650, 1700)), _wander(rng, 12, 6))
        places = [
            Placement(turn, neck - turn @ (0, 100, 90))
            for turn, neck in zip(rotations.from_euler(angles), necks, strict=True)
        ]
        noisy = (avatar.draw(room, p, _CAMERA) + rng.normal(0, 2, (240, 320, 1)) for p in places)
        pictures = [picture.clip(0, 255).astype(np.uint8) for picture in noisy]
        videos.append((pictures, [place.relative_rotation() for place in places]))
    return videos


def followed(videos, flows=True):
    """Jitter is the mean change of the error from one frame to the next."""
    estimator, errors, jitters = headwise.Estimator(), [], []
    with (
        patch.object(follower, "LONGEST_STEP_S", follower.LONGEST_STEP_S * flows),
        patch.object(estimator, "follow", wraps=estimator.follow) as reads,
    ):
        for pictures, truth in videos:
            tracker = headwise.Tracker(estimator)
            read = [tracker.update(picture, n / 30)[0].matrix for n, picture in enumerate(pictures)]
            wrong = np.array(read) @ np.swapaxes(truth, 1, 2)
            errors.append(rotations.geodesic_deg(wrong, np.eye(3)))
            jitters.append(rotations.geodesic_deg(wrong[1:], wrong[:-1]))
    return {
        "frames read, %": 100 * reads.call_count / np.size(errors),
        "error": np.mean(errors),
        "jitter": np.mean(jitters),
    }


def flow(bench):
    videos = restless_avatars(bench.data)
    without = followed(videos, flows=False)
    for name, figure in followed(videos).items():
        row(f"restless avatars, tracked: {name}", figure, "", ("without flow", without[name]))
