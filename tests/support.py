"""Pictures, videos and commands that the tests share. The portraits are public domain."""

import csv
import io
import subprocess
import sys
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage import data as skimage_data

from headwise.geometry.rotations import geodesic_deg

PORTRAIT = np.asarray(Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
# A picture, the centre of its face, and the face's size.
FACES = ((PORTRAIT, (265, 220), 235), (skimage_data.astronaut(), (224, 115), 115))
COMMAND = (sys.executable, "-m", "headwise")


def scene(*faces, size=(320, 240), background=110):
    """Each face is (x, y, side, roll) and optionally which portrait; later ones are in front."""
    canvas = np.empty((size[1], size[0], 3), np.uint8)
    canvas[:] = background
    for x, y, side, roll, *which in faces:
        picture, centre, own_side = FACES[which[0] if which else 0]
        scale = side / own_side
        warp = cv2.getRotationMatrix2D(centre, -roll, scale)
        warp[:, 2] += np.subtract((x, y), centre)
        smooth = cv2.GaussianBlur(picture, (0, 0), 0.35 / scale)
        mask = cv2.circle(
            np.zeros(canvas.shape[:2], np.uint8), (round(x), round(y)), round(0.7 * side), 1, -1
        )
        cv2.copyTo(cv2.warpAffine(smooth, warp, size), mask, canvas)
    return canvas


def wallpaper(seed):
    blotches = gaussian_filter(np.random.default_rng(seed).standard_normal((240, 320)), 20)
    return np.clip(128 + 60 * blotches / blotches.std(), 0, 255)[..., None]


def write_video(
    path, frames, times=None, codec="libx264", pix_fmt="yuv420p", prepare=None, **options
):
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream(codec, rate=25)
        settings = stream.codec_context
        settings.height, settings.width = frames[0].shape[:2]
        settings.pix_fmt, settings.bit_rate = pix_fmt, 2_000_000
        stream.time_base = settings.time_base = Fraction(1, 1000 if times else 25)
        if prepare:
            prepare(stream)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.pts = round(1000 * times[index]) if times else index
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def run(*arguments, status=0, **options):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def missed(*parameters, figure):
    """A case whose bound stands, though the shipped networks fall short of it."""
    return pytest.param(*parameters, marks=pytest.mark.xfail(raises=AssertionError, reason=figure))


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def apart(a, b):
    """Degrees between two heads or rotations."""
    return float(geodesic_deg(getattr(a, "matrix", a), getattr(b, "matrix", b)))
