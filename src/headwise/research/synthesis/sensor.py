"""What a real depth camera does to true depth."""

import cv2
import numpy as np

from headwise.arrays import Array


def _blotches(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> Array:
    coarse = (int(shape[0] / grain) + 2, int(shape[1] / grain) + 2)
    return cv2.resize(rng.standard_normal(coarse, np.float32), shape[::-1]) * 1.4


def sense(true_mm: Array, focal_px: float, rng: np.random.Generator) -> Array:
    """Whole millimetres with ragged edges, blur, noise, steps, shadows and holes (zeros)."""
    shape = true_mm.shape
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in shape[::-1]))
    ragged = rng.uniform(0.1, 0.7)
    x += ragged * _blotches(shape, 2, rng)
    y += ragged * _blotches(shape, 2, rng)
    depth = cv2.remap(np.minimum(true_mm, 2e4), x, y, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    blurred = cv2.GaussianBlur(depth, (0, 0), rng.uniform(0.4, 1.6))
    depth = np.where(abs(blurred - depth) < rng.uniform(8, 30), blurred, depth)
    rise = cv2.magnitude(cv2.Sobel(depth, -1, 1, 0), cv2.Sobel(depth, -1, 0, 1)) / 8
    slope = rise * focal_px / depth
    lost = (depth > 8000) | (slope * (1 + 0.3 * _blotches(shape, 3, rng)) > 3 * 12 ** rng.random())
    lost |= _blotches(shape, rng.uniform(3, 12), rng) > rng.uniform(1.7, 4.5)
    if rng.random() < 0.5:  # a projector beside the camera leaves a shadow on one side
        side = rng.choice((-1, 1))
        lit = (side * np.arange(shape[1]) - focal_px * rng.uniform(20, 75) / depth)[:, ::side]
        lost |= (lit > np.minimum.accumulate(lit[:, ::-1], 1)[:, ::-1] + 0.5)[:, ::side]
    metres = depth / 1000
    grain = rng.uniform(1, 4)
    depth = depth + rng.uniform(0.3, 1.6) * (0.5 + metres**2) * _blotches(shape, grain, rng)
    if rng.random() < 0.6:  # disparity comes in steps, which are 3 mm at 1 m on a Kinect
        constant = 1e6 / rng.uniform(1, 4)
        depth = constant / np.maximum(np.rint(constant / depth), 1)
    step = rng.choice((1, 1, 1, 1, 2, 4, 8))
    return np.where(lost, 0, np.rint(depth / step) * step).astype(np.uint16)
