"""Sizes beyond which input is refused, so that a damaged file cannot exhaust memory."""

from headwise.errors import InputError

MAX_PIXELS = 150_000_000
MAX_DEPTH_PIXELS = 25_000_000
MAX_DEPTH_RUNS = 1_000_000
MAX_BACKLOG_BYTES = 200_000_000  # of pictures that wait to be annotated
MAX_LOOK_BACK_BYTES = 60_000_000  # of frames into which a new track is followed backwards
MAX_MODEL_BYTES = 1_000_000_000  # unpacked
MAX_TEXT_BYTES = 10_000_000  # a calibration, or a model's description


def check_pixels(width: int, height: int, most: int = MAX_PIXELS) -> None:
    if width < 1 or height < 1:
        raise InputError(f"is {width}x{height}, which holds no pixels")
    if width * height > most:
        raise InputError(f"is {width}x{height}, over the limit of {most // 10**6} megapixels")
