"""Generated head movement with known gestures, and the score of a detector on it.

This generator shares nothing with the one that the model is trained on.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from headwise import GestureDetector, Head
from headwise.analysis.gestures.finding import GestureFinder
from headwise.geometry import rotations

AXES = {"shake": 0, "nod": 1, "tilt": 2}
FINE_HZ = 240


def ease(times, start, length):
    return 0.5 - 0.5 * np.cos(np.pi * np.clip((times - start) / length, 0, 1))


def swing(times, start, hertz, cycles, amplitude, rng):
    """Uneven, fading strokes, about the rest pose or to one side of it."""
    both_sides = cycles > 1 and rng.random() < 0.6
    count, sign = 2 * cycles - (not both_sides), rng.choice((-1, 1))
    turns = [(-1) ** n / 2 if both_sides else (n + 1) % 2 for n in range(count)]
    levels = [
        0,
        *(
            sign * amplitude * turn * 0.95**n * rng.uniform(0.9, 1.1)
            for n, turn in enumerate(turns)
        ),
        0,
    ]
    angle = np.zeros_like(times)
    for step in np.diff(levels):
        length = rng.uniform(0.85, 1.15) / (2 * hertz)
        angle += step * ease(times, start, length)
        start += length
    return angle, start


def episode(rng, seconds=60):
    """Fine times, angles, and (name, start, end): gestures among talk, turns and glances."""
    times = np.arange(0, seconds, 1 / FINE_HZ)
    talk = gaussian_filter1d(
        rng.standard_normal((len(times), 3)), FINE_HZ * rng.uniform(0.08, 0.3), axis=0
    )
    angles, events, now = talk / talk.std(0) * rng.uniform(0.2, 1.0) * (1, 1, 0.6), [], 1.5
    while now < seconds - 10:
        name = rng.choice([*AXES, "turn", "glance", "rest"])
        if name in AXES:
            hertz = 0.45 * (3.0 / 0.45) ** rng.random()  # slow ones are wide, quick ones small
            cycles = rng.integers(2 if name == "shake" or hertz < 0.8 else 1, 4)
            amplitude = max(rng.uniform(20, 32) / hertz**0.9, 15 if cycles == 1 else 8)
            angle, end = swing(times, now, hertz, cycles, amplitude, rng)
            angles += angle[:, None] * np.where(
                np.arange(3) == AXES[name], 1, rng.normal(0, 0.1, 3)
            )
            events.append((name, now, end))
            now = end
        elif name != "rest":
            axis = rng.integers(2)
            step = rng.uniform(15, 45) * -np.sign(angles[int(now * FINE_HZ), axis])
            angles[:, axis] += step * ease(times, now, length := rng.uniform(0.3, 1.2))
            now += length
            if name == "glance":  # a quick look down and up again would be a nod
                now += rng.uniform(1.0 * axis, 2)
                angles[:, axis] -= step * ease(times, now, length)
                now += length
        now += rng.uniform(1.5, 3)
    return times, angles, events


def detect(times, matrices, sigma_deg=np.nan, min_confidence=None):
    sigmas = np.full(len(times), sigma_deg)
    return GestureFinder(min_confidence).find(0, times, matrices, sigmas)


def stream(times, matrices):
    """Each gesture, with the time at which it was told."""
    detector, told = GestureDetector(), []
    for time_s, matrix in zip(times, matrices, strict=True):
        heads = [Head((0, 0, 1, 1), 1, matrix, track_id=0)]
        told += [(gesture, time_s) for gesture in detector.update(heads, time_s)]
    return told + [(gesture, times[-1]) for gesture in detector.finish()]


def tally(events, found):
    """(hits, false alarms, misses); a hit has the right name and overlaps in time."""
    left = list(found)
    for name, start, end in events:
        match = next(
            (g for g in left if g.gesture == name and g.start_s < end and g.end_s > start), None
        )
        if match:
            left.remove(match)
    hits = len(found) - len(left)
    return np.array((hits, len(left), len(events) - hits))


def f1(counts):
    return 2 * counts[0] / (2 * counts[0] + counts[1] + counts[2])


def background(traces, length, rng):
    """Real angles at 30 Hz, one trace after another. Looping one would make it a gesture."""
    parts = [np.zeros((1, 3))]
    while sum(map(len, parts)) < length:
        trace, level = traces[rng.integers(len(traces))], parts[-1][-1]
        moved = trace - trace[0]
        moved = moved * np.where(moved[-1] * level > 0, -1, 1)  # back towards the middle
        parts += [level + moved, np.tile(level + moved[-1], (45, 1))]
    return np.concatenate(parts)


def score(rate, seeds, traces=()):
    counts = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        times, angles, events = episode(rng)
        times, angles = times[:: FINE_HZ // rate], angles[:: FINE_HZ // rate]
        if len(traces):
            angles = angles + background(traces, 1801, rng)[np.rint(times * 30).astype(int)]
        matrices = rotations.from_euler(angles + rng.normal(0, 0.35, angles.shape))
        counts += tally(events, detect(times, matrices))
    return counts
