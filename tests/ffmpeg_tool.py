"""The system's ffmpeg, which makes files as users have them and shows how players read them."""

import json
import shlex
import shutil
import subprocess

import numpy as np
import pytest

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
PATTERN = "-f lavfi -i testsrc2=size=176x144:rate=25:duration=1"


def ffmpeg(arguments, *paths):
    """Each `{}` stands for one of the paths."""
    words = shlex.split(arguments.format(*(shlex.quote(str(path)) for path in paths)))
    command = ["ffmpeg", "-v", "error", "-y", "-nostdin", *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def make(path, options="", source=PATTERN):
    ffmpeg(f"{source} {options} {{}}", path)
    return path


def first_frame(path):
    """RGB, as a player shows it."""
    _, size, _, pixels = ffmpeg(
        "-i {} -frames:v 1 -pix_fmt rgb24 -c:v ppm -f image2pipe -", path
    ).split(b"\n", 3)
    return np.frombuffer(pixels, np.uint8).reshape(*map(int, size.split()[::-1]), 3)


def probe(path):
    command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", path]
    return json.loads(subprocess.check_output(command))["streams"]
