"""Every shipped model through Python, on one core."""

from itertools import count

import numpy as np

import headwise
from benchmarks.hard_cases import rooms
from benchmarks.harness import each_ms, one_core, row
from headwise.research.datasets import load_dataset

CLASSICAL = ("svr", "rvm", "rvm-cascade")


def _tracked_ms(estimator, inputs):
    tracker, clock = headwise.Tracker(estimator), count()
    # Forwards and back, so that no round starts with a jump.
    return each_ms(lambda kw: tracker.update(time_s=next(clock) / 30, **kw), inputs + inputs[::-1])


@one_core()
def stills(bench):
    for width, height, number in ((640, 480, 120), (1920, 1080, 20), (3840, 2160, 6)):
        frames = bench.frames(width, height, number)
        peer = bench.mediapipe(frames, "still")
        for name in ("default", "accurate", *CLASSICAL):
            estimator = headwise.Estimator(name)
            ms = each_ms(estimator.estimate, frames[:20] if name in CLASSICAL else frames)
            row(f"`{name}`, {width}x{height} still", ms, "ms", peer)


@one_core()
def photographs(bench):
    """News photographs, with their clutter and small faces, each on a sheet of 450x450."""
    frames = np.zeros((100, 450, 450, 3), np.uint8)
    samples = load_dataset(bench.data / "test/fddb_fold1.parquet")[: len(frames)]
    for frame, sample in zip(frames, samples, strict=True):
        picture = np.atleast_3d(sample.load().image)[:450, :450]
        frame[: picture.shape[0], : picture.shape[1]] = picture
    peer = bench.mediapipe(frames, "still", 10)
    for name in ("default", "accurate"):
        ms = each_ms(headwise.Estimator(name).estimate, frames, 3)
        row(f"`{name}`, an FDDB photograph", ms, "ms", peer)


@one_core()
def tracking(bench):
    frames = bench.frames(640, 480)
    peer = bench.mediapipe(frames + frames[::-1], "video")
    for name in ("default", "accurate", *CLASSICAL):
        ms = _tracked_ms(headwise.Estimator(name), [{"image": frame} for frame in frames])
        row(f"`{name}`, 640x480 tracked", ms, "ms", peer)
    ms = _tracked_ms(headwise.Estimator(), [{"image": rooms(bench.data, (640, 480))[0]}] * 60)
    row("`default`, 640x480 tracked, with nobody there", ms, "ms")
    close = bench.frames(640, 480, zoom=1)
    ms = _tracked_ms(headwise.Estimator(), [{"image": frame} for frame in close])
    peer = bench.mediapipe(close + close[::-1], "video")
    row("`default`, the same, close up", ms, "ms", peer)
    for across in (2, 3):
        tiles = [
            np.tile(f, (across, across, 1))
            for f in bench.frames(640 // across, 480 // across, zoom=1)
        ]
        ms = _tracked_ms(headwise.Estimator(), [{"image": frame} for frame in tiles])
        peer = bench.mediapipe(tiles, "video", across**2)
        row(f"`default`, {across**2} faces tracked", ms, "ms", peer)


@one_core()
def depth(bench):
    frames = [sample.load() for sample in load_dataset(bench.data / "test/biwi_rgbd_11")[:100]]
    cameras = {"camera": frames[0].camera, "depth_camera": frames[0].depth_camera}
    both = [{"image": f.image, "depth": f.depth_mm, **cameras} for f in frames]
    alone = [{"depth": f.depth_mm, "camera": f.depth_camera} for f in frames]
    for name, what, inputs in (
        ("default", "RGB-D", both),
        ("default", "depth alone", alone),
        ("accurate", "RGB-D", both),
        ("svr-rgbd", "RGB-D", both[:25]),
    ):
        estimator = headwise.Estimator(name)
        still = each_ms(lambda options, e=estimator: e.estimate(**options), inputs)
        row(f"`{name}`, {what}, still", still, "ms")
        row(f"`{name}`, {what}, tracked", _tracked_ms(estimator, inputs), "ms")


@one_core()
def crowds(bench):
    estimator, (face,) = headwise.Estimator(), bench.frames(72, 72, 1, zoom=1)
    for across in (10, 32):
        crowd = np.tile(face, (across, across, 1))
        found = len(estimator.estimate(crowd))
        row(f"`default`, a still with {found} faces", each_ms(estimator.estimate, [crowd]), "ms")
