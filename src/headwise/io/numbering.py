"""The order and times of frames that were saved as files, from the numbers in their names."""

import re
from datetime import datetime
from itertools import pairwise
from math import gcd
from pathlib import Path
from statistics import median_low

_DATE_AND_TIME = re.compile(r"((?:19|20)\d\d)" + r"\D?(\d\d)" * 5 + r"(?:\D?(\d+))?", re.ASCII)


def frame_times(paths: list[Path], fps: float) -> list[float]:
    """Each file's seconds from the earliest. A number that is missing leaves a gap.

    Names that hold no number of their own keep the order given, evenly spaced.
    """
    names = [str(path.with_suffix("")) for path in paths]
    numbers, is_decimal = _dates(paths) or _numbers(names)
    if len(paths) < 2 or len(set(numbers)) < len(paths):
        return [index / fps for index in range(len(paths))]
    ordered = sorted(numbers)
    steps = [later - earlier for earlier, later in pairwise(ordered)]
    usual = median_low(steps)
    if is_decimal:  # in billionths, of a second or of a millisecond
        for unit in (10**9, 10**12):
            if 0.1 <= usual / unit * fps <= 10:
                return [(number - ordered[0]) / unit for number in numbers]
    # A clock's steps jitter about a period. A counter's are whole multiples of its stride.
    is_clock = (
        is_decimal
        or usual >= 1000
        or (len(steps) > 1 and min(steps) >= 4 and _are_near_multiples(steps, usual))
    )
    stride = usual if is_clock else gcd(*steps) if len(steps) > 1 else 1
    place, places = 0, {ordered[0]: 0}
    for number, step in zip(ordered[1:], steps, strict=True):
        places[number] = place = place + max(round(step / stride), 1)
    return [places[number] / fps for number in numbers]


def in_frame_order(paths: list[Path]) -> list[Path]:
    return [path for _, path in sorted(zip(frame_times(paths, 1.0), paths, strict=True))]


def _are_near_multiples(steps: list[int], period: int) -> bool:
    periods = [step / period for step in steps]
    return all(abs(count - round(count)) < 0.2 for count in periods if count < 3)


def _billionths(whole: int, fraction: str) -> int:
    return whole * 10**9 + int(fraction[:9].ljust(9, "0"))


def _dates(paths: list[Path]) -> tuple[list[int], bool] | None:
    """Such as IMG_20240131_235959, after which the digits jump."""
    moments = []
    for path in paths:
        if not (match := _DATE_AND_TIME.search(path.stem)):
            return None
        year, month, day, hour, minute, second = map(int, match.groups()[:6])
        try:
            moment = datetime(year, month, day, hour, minute, second) - datetime.min
        except ValueError:
            return None
        moments.append((int(moment.total_seconds()), match[7] or ""))
    if len({seconds for seconds, _ in moments}) == 1:  # when the recording began, and a counter
        return None
    return [_billionths(*moment) for moment in moments], False


def _numbers(names: list[str]) -> tuple[list[int], bool]:
    """The first number that differs in every name, and whether it has a decimal point."""
    parts = [re.split(r"([0-9]+(?:\.[0-9]+)?)", name.casefold()) for name in names]
    if len({tuple(words[::2]) for words in parts}) != 1:
        return [], False
    for column in zip(*(words[1::2] for words in parts), strict=True):
        if len(set(column)) < len(names):
            continue
        wholes, _, fractions = zip(*(text.partition(".") for text in column), strict=True)
        if not any(fractions):
            return list(map(int, wholes)), False
        if len(set(wholes)) == 1 and _are_counters(fractions):
            return list(map(int, fractions)), False
        return [_billionths(int(w), f) for w, f in zip(wholes, fractions, strict=True)], True
    return [], False


def _are_counters(fractions: tuple[str, ...]) -> bool:
    """`3.9` and `3.10` are frames of video 3, while `1.033` and `1.1` are seconds."""
    if not all(fractions) or len(set(map(len, fractions))) == 1:
        return False  # of one length, the two readings are in the same order and proportion
    if any(len(fraction) > 1 and fraction[0] == "0" for fraction in fractions):
        return False
    counts = sorted(map(int, fractions))
    return any(len(f) > 1 and f[-1] == "0" for f in fractions) or (
        median_low(later - earlier for earlier, later in pairwise(counts)) == 1
    )
