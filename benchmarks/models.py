"""Every shipped model through Python, on one core."""

from itertools import count

import numpy as np

import headwise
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
            factor = {"default": 3, "accurate": 1}.get(name) if width == 640 else None
            met = factor and peer[1] / ms >= factor
            row(f"`{name}`, {width}x{height} still", ms, "ms", peer, f"{factor}x", met)


@one_core()
def tracking(bench):
    frames = bench.frames(640, 480)
    peer = bench.mediapipe(frames + frames[::-1], "video")
    for name in ("default", "accurate", *CLASSICAL):
        ms = _tracked_ms(headwise.Estimator(name), [{"image": frame} for frame in frames])
        target, met = ("7x", peer[1] / ms >= 7) if name == "default" else ("33 ms", ms < 33)
        row(f"`{name}`, 640x480 tracked", ms, "ms", peer, target, met)
    close = bench.frames(640, 480, zoom=1)
    ms = _tracked_ms(headwise.Estimator(), [{"image": frame} for frame in close])
    peer = bench.mediapipe(close + close[::-1], "video")
    row("`default`, the same, close up", ms, "ms", peer, "7x", peer[1] / ms >= 7)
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
    for name, what, inputs, limits in (
        ("default", "RGB-D", both, (8, 3)),
        ("default", "depth alone", alone, (None, None)),
        ("accurate", "RGB-D", both, (None, None)),
        ("svr-rgbd", "RGB-D", both[:25], (None, 33)),
    ):
        estimator = headwise.Estimator(name)
        still = each_ms(lambda options, e=estimator: e.estimate(**options), inputs)
        times = (still, _tracked_ms(estimator, inputs))
        for mode, ms, limit in zip(("still", "tracked"), times, limits, strict=True):
            row(f"`{name}`, {what}, {mode}", ms, "ms", None, f"{limit} ms", limit and ms <= limit)
