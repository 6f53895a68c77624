"""Everyday pictures, and faces that are cut off, upside down, looking down or grimacing.

Each measure takes the data folder and an estimator, and gives its figures by name. The tests on
real data hold the shipped models to them.
"""

from dataclasses import replace

import cv2
import numpy as np

import headwise
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.boxes import overlap
from headwise.geometry.placement import Placement
from headwise.io.video import Video
from headwise.research.datasets import Label, load_dataset
from headwise.research.synthesis.avatars import Light, load_avatars

_CAMERA = headwise.Camera.from_fov(30, 320, 240)


def nobody(data, estimator):
    samples = load_dataset(data / "test/nobody.parquet")
    return {
        "with a head, %": 100 * np.mean([bool(estimator.estimate(s.load().image)) for s in samples])
    }


def _scenes(path, estimator):
    hits, false = [], []
    for sample in load_dataset(path):
        found = [head.box for head in estimator.estimate(sample.load().image)]
        faces = [label.box for label in sample.labels]
        hits += [any(overlap(box, f) > 0.3 for box in found) for f in faces if f[3] >= 24]
        false.append(sum(all(overlap(b, f) <= 0.1 for f in faces + sample.ignore) for b in found))
    return {"found, %": 100 * np.mean(hits), "false a picture": np.mean(false)}


def masks(data, estimator):
    return _scenes(data / "test/masks.parquet", estimator)


def worksites(data, estimator):
    return _scenes(data / "test/worksites.parquet", estimator)


def _portraits(data):
    return load_dataset(data / "test/aflw2000_half.parquet")[::2]


def _changed(sample, picture, box, turn=0.0):
    frame = Frame(np.ascontiguousarray(picture))
    label = Label(rotations.about(2, turn) @ sample.labels[0].rotation, box)
    return replace(sample, load=lambda: frame, labels=[label])


def _framed(sample, left, top, right, bottom):
    left, top, right, bottom = (max(round(edge), 0) for edge in (left, top, right, bottom))
    x, y, w, h = sample.labels[0].box
    return _changed(sample, sample.load().image[top:bottom, left:right], (x - left, y - top, w, h))


def _scores(samples, estimator):
    result = headwise.evaluate(samples, estimator)
    errors = result.geodesic()[result.found]
    return {
        "found, %": 100 * result.found.mean(),
        "geodesic": errors.mean(),
        "wrong way up, %": 100 * np.mean(errors > 90),
        "median sigma": np.nanmedian(result.sigma_deg),
    }


def whole(data, estimator):
    """The same portraits as the next three use, unchanged."""
    return _scores(_portraits(data), estimator)


def cut_off(data, estimator):
    """30% of the face's box lies past the left, the right and the bottom, in turn."""
    samples = []
    for number, sample in enumerate(_portraits(data)):
        x, y, w, h = sample.labels[0].box
        frames = (x + 0.3 * w, 0, 999, 999), (0, 0, x + 0.7 * w, 999), (0, 0, 999, y + 0.7 * h)
        samples.append(_framed(sample, *frames[number % 3]))
    return _scores(samples, estimator)


def close_up(data, estimator):
    """The face's box is 1.3 times the height of a 4:3 frame."""
    samples = []
    for sample in _portraits(data):
        x, y, w, h = sample.labels[0].box
        x, y, across, down = x + w / 2, y + h / 2, h / 1.3 * 2 / 3, h / 1.3 / 2
        samples.append(_framed(sample, x - across, y - down, x + across, y + down))
    return _scores(samples, estimator)


def upside_down(data, estimator):
    samples = []
    for sample in _portraits(data):
        picture, (x, y, w, h) = sample.load().image, sample.labels[0].box
        box = picture.shape[1] - x - w, picture.shape[0] - y - h, w, h
        samples.append(_changed(sample, picture[::-1, ::-1], box, np.pi))
    return _scores(samples, estimator)


def group_photograph(data, estimator):
    """A hundred portraits with faces of 70 px, in 4000x3000 pixels."""
    picture, boxes = np.full((3000, 4000, 3), 128, np.uint8), []
    for number, sample in enumerate(_portraits(data)[:100]):
        box = np.array(sample.labels[0].box)
        scale = 70 / box[3]
        small = cv2.resize(
            sample.load().image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
        )
        left, top = 400 * (number % 10), 300 * (number // 10)
        small = small[:300, :400]
        picture[top : top + small.shape[0], left : left + small.shape[1]] = small
        boxes.append(tuple(box * scale + (left, top, 0, 0)))
    heads = estimator.estimate(picture)
    return {"found, %": sum(any(overlap(h.box, box) > 0.25 for h in heads) for box in boxes)}


def grimaces(data, estimator):
    """The 95th percentile of the change in pitch over 0.1 s, frame by frame."""
    with Video(data / "test/recordings/grimaces.mp4") as video:
        seen = [(t, heads[0].pitch) for t, grey in video if (heads := estimator.estimate(grey))]
    times, pitch = np.array(seen).T
    later = np.interp(times + 0.1, times, pitch)
    return {"degrees": np.percentile(abs(later - pitch)[times + 0.1 <= times[-1]], 95)}


def rooms(data, size=(320, 240)):
    samples = load_dataset(data / "test/nobody.parquet")[:40:4]
    return [cv2.resize(sample.load().image, size) for sample in samples]


def _avatar_head(estimator, avatar, room, angles, distance=1100.0, expression=None, light=None):
    placement = Placement(rotations.from_euler(angles), np.array((0, -20, distance)))
    picture = avatar.draw(room, placement, _CAMERA, expression, light=light or Light())
    box = placement.region(_CAMERA).box()
    heads = estimator.estimate(picture, camera=_CAMERA)
    return next((head for head in heads if overlap(head.box, box) > 0.25), None)


def looking_down(data, estimator):
    """The share found from 40 to 60 degrees, and the slope of read on true pitch from 0 to 60."""
    rng, backdrops, pairs = np.random.default_rng(0), rooms(data), []
    for avatar in load_avatars(data / "heads", test=True):
        for number, pitch in enumerate((*np.linspace(0, -36, 10), *np.linspace(-40, -60, 21))):
            head = _avatar_head(
                estimator, avatar, backdrops[number % 10], (rng.uniform(-30, 30), pitch, 0)
            )
            pairs.append((pitch, head.pitch if head else np.nan))
    true, read = np.array(pairs).T
    found = np.isfinite(read)
    slope = np.polyfit(true[found], read[found], 1)[0]
    return {"found, %": 100 * found[true <= -40].mean(), "slope": slope}


def expressions(data, estimator):
    """How far each full expression moves pitch, over six avatars at three yaws."""
    room, moves = rooms(data)[0], {}
    for avatar in load_avatars(data / "heads", test=True):
        for yaw in (-20, 0, 20):
            plain = _avatar_head(estimator, avatar, room, (yaw, -5, 0))
            for name in avatar.expressions:
                head = _avatar_head(estimator, avatar, room, (yaw, -5, 0), expression={name: 1})
                moves.setdefault(name, []).append(head.pitch - plain.pitch)
    moves = np.array(list(moves.values()))
    return {
        "worst expression's mean shift": abs(moves.mean(1)).max(),
        "worst expression's mean size": abs(moves).mean(1).max(),
        "worst single picture": abs(moves).max(),
    }


def skin_tones(data, estimator):
    """By the cheeks' lightness (CIE L*): yaw to 75 degrees, 25 to 110 px, dim to bright."""
    backdrops, figures = rooms(data), {}
    for avatar in load_avatars(data / "heads", test=True):
        front = Placement(np.eye(3), np.array((0, 0, 1100.0)))
        flat = avatar.draw(backdrops[0], front, _CAMERA, light=Light(ambient=1, direct=0))
        lightness = np.median(cv2.cvtColor(flat, cv2.COLOR_RGB2LAB)[130:142, 135:185, 0]) / 2.55
        rng, found = np.random.default_rng(0), []
        for number in range(100):
            light = Light(ambient=rng.uniform(0.2, 0.6), direct=rng.uniform(0.1, 0.6))
            angles, distance = rng.uniform(-1, 1, 3) * (75, 30, 15), 1030 * 4.4 ** rng.random()
            found.append(
                bool(
                    _avatar_head(
                        estimator, avatar, backdrops[number % 10], angles, distance, light=light
                    )
                )
            )
        figures[f"L* {lightness:.1f}, found, %"] = 100 * np.mean(found)
    return dict(sorted(figures.items()))


def off_axis(data, estimator):
    """The geodesic error of avatars seen so many degrees from the optical axis."""
    avatars, blank, figures = (
        load_avatars(data / "heads", test=True),
        np.full((200, 200, 3), 120, np.uint8),
        {},
    )
    for degrees in (0, 20, 30, 40):
        rng, errors = np.random.default_rng(0), []
        for number in range(36):
            around = np.pi * (number % 2) + rng.normal(0, 0.4)
            ray = np.array(
                (*np.tan(np.radians(degrees)) * np.array((np.cos(around), np.sin(around))), 1)
            )
            camera = headwise.Camera(330, 330, 100 - 330 * ray[0], 100 - 330 * ray[1], 200, 200)
            rotation = rotations.towards(ray) @ rotations.from_euler(rng.normal(0, (25, 12, 8)))
            placement = Placement(rotation, 900 * ray / np.linalg.norm(ray))
            heads = estimator.estimate(
                avatars[number // 6].draw(blank, placement, camera), camera=camera
            )
            errors += [rotations.geodesic_deg(head.matrix, rotation) for head in heads[:1]]
        figures[f"{degrees} degrees"] = np.mean(errors)
    return figures


MEASURES = (
    *(nobody, masks, worksites, whole, cut_off, close_up, upside_down, group_photograph),
    *(grimaces, looking_down, expressions, skin_tones, off_axis),
)
