"""Ids through cuts and returns, and heads that turn away.

Each measure takes the data folder and gives its figures by name, as those of `hard_cases` do.
"""

import runpy
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
from pyarrow import parquet
from scipy.optimize import linear_sum_assignment

import headwise
from benchmarks.hard_cases import rooms
from benchmarks.harness import each_ms, one_core, row, seconds
from headwise.geometry import rotations
from headwise.geometry.crop import Region
from headwise.geometry.placement import Placement
from headwise.io.clips import Clip
from headwise.io.frames import Rig
from headwise.neural.people import likeness_reader
from headwise.neural.runtime import Runtime
from headwise.recording.loop import process
from headwise.recording.settings import Settings
from headwise.research.datasets import load_dataset
from headwise.research.synthesis.avatars import load_avatars
from headwise.tracking.grouping import Span, group
from headwise.tracking.looks import Looks


def in_hindsight(pictures, rate=30, **options):
    """The heads of each picture, as a video file of them gives."""
    settings = Settings(**options)
    clip = Clip("", lambda: (Rig().frame(p, None, "", n, n / rate) for n, p in enumerate(pictures)))
    return [result.heads for result in process(clip, settings.estimator(), settings, print)]


def as_it_goes(pictures, rate=30, model="default", **options):
    tracker = headwise.Tracker(headwise.Estimator(model), **options)
    return [tracker.update(picture, n / rate) for n, picture in enumerate(pictures)]


def scored_recordings(data, **options):
    """The scores of each clip and of `all`, by the scorer that comes with the data."""
    folder, scorer = data / "test/recordings", data.parent / "tools/score_recordings.py"
    with TemporaryDirectory() as results:
        for video in folder.glob("*.mp4"):
            headwise.track(video, **options).save(Path(results, f"{video.stem}.csv"))
        return runpy.run_path(scorer)["score"](folder / "labels.csv", results)


def recordings(data):
    scores = scored_recordings(data)
    backs = scores["backs_one_by_one"]
    return scores["all"] | {"boxes on backs": backs["ids"] + backs["ignored"]}


def _biwi_shots(data, people, length=45):
    """Three runs of frames for each person, as tiles of one size."""
    samples = load_dataset(data / "test/biwi_crops.parquet")
    shots = []
    for subject in sorted({sample.subject for sample in samples})[people]:
        own = [sample for sample in samples if sample.subject == subject]
        starts = (int(share * (len(own) - length)) for share in (0, 0.4, 0.8))
        shots.append([[_tile(s.load().image) for s in own[n : n + length]] for n in starts])
    return shots


def _tile(crop):
    face = cv2.resize(crop, (round(110 * crop.shape[1] / crop.shape[0]), 110))[:, :160]
    tile, left = np.full((240, 240, 3), 120, np.uint8), 120 - face.shape[1] // 2
    tile[65:175, left : left + face.shape[1]] = face
    return tile


def _identity_scores(results, truth):
    """`truth` has the person in each tile of each frame, from the left."""
    pairs = Counter(
        (head.track_id, people[int(head.box[0] + head.box[2] / 2) // 240])
        for heads, people in zip(results, truth, strict=True)
        for head in heads
    )
    ids, persons = ({pair[n] for pair in pairs} for n in range(2))
    table = np.array([[pairs[i, person] for person in persons] for i in ids])
    right = table[linear_sum_assignment(-table)].sum()
    return {"ids": len(ids), "IDF1": 2 * right / (table.sum() + sum(map(len, truth)))}


def cuts(data, track=in_hindsight, people=slice(4)):
    """Four Biwi people one after another at one place; each returns twice."""
    shots = _biwi_shots(data, people)
    order = [(person, visit) for visit in range(3) for person in range(4)]
    frames = [(tile, [person]) for person, visit in order for tile in shots[person][visit]]
    return _identity_scores(track([tile for tile, _ in frames]), [who for _, who in frames])


def swapping_tiles(data, track=in_hindsight, people=slice(4)):
    """The same four side by side, in another order for each of three shots."""
    shots, orders = _biwi_shots(data, people), ((0, 1, 2, 3), (1, 0, 3, 2), (3, 0, 2, 1))
    frames = [
        (np.hstack(tiles), order)
        for visit, order in enumerate(orders)
        for tiles in zip(*(shots[person][visit] for person in order), strict=True)
    ]
    return _identity_scores(track([picture for picture, _ in frames]), [who for _, who in frames])


def same_person(data):
    """Over all pairs: the mean of the hit and rejection rates, at the best threshold."""
    samples, reader = load_dataset(data / "test/same_person.parquet"), likeness_reader(Runtime())
    vectors = np.array([reader.vector(s.load().image, s.labels[0].region) for s in samples])
    subjects, pairs = np.array([s.subject for s in samples]), np.triu_indices(len(samples), 1)
    odds = reader.odds.of(vectors, vectors)[pairs]
    same = (subjects[:, None] == subjects)[pairs][np.argsort(-odds)]
    balanced = (np.cumsum(same) / same.sum() + 1 - np.cumsum(~same) / (~same).sum()) / 2
    return {"right, %": 100 * balanced.max()}


def turned_away(data):
    """Against yaws that were model-labelled by eye, to about 25 degrees."""
    path, estimator = data / "test/turned_away.parquet", headwise.Estimator()
    errors, sigmas = [], []
    for sample, cells in zip(load_dataset(path), parquet.read_table(path).to_pylist(), strict=True):
        box = [cells[name] for name in "xywh"]
        (head,) = estimator.estimate(sample.load().image, boxes=[box], assume_head=True)
        errors.append(abs((head.yaw - cells["rough_yaw"] + 180) % 360 - 180))
        sigmas.append(head.sigma_deg)
    return {
        "within 45 degrees, %": 100 * np.mean(np.less_equal(errors, 45)),
        "median error": np.median(errors),
        "median sigma": np.median(sigmas),
    }


def turning_round(data, track=in_hindsight):
    """Each test avatar turns right round in four seconds, before a room."""
    camera, backdrops = headwise.Camera.from_fov(30, 320, 240), rooms(data)
    errors, ids, steps = [], [], []
    for number, avatar in enumerate(load_avatars(data / "heads", test=True)):
        room = backdrops[number]
        truth = [rotations.from_euler((yaw * (-1) ** number, 0, 0)) for yaw in range(0, 361, 3)]
        places = [Placement(turn, (0, -20, 1300) - turn @ (0, 0, 80)) for turn in truth]
        results = track([avatar.draw(room, p, camera, torso=p.rotation) for p in places])
        ids.append(len({head.track_id for heads in results for head in heads}))
        read = np.array(
            [heads[0].matrix if heads else np.full((3, 3), np.nan) for heads in results]
        )
        errors += list(rotations.geodesic_deg(read, np.array(truth)))
        steps += list(rotations.geodesic_deg(read[1:], read[:-1]))
    return {
        "most ids": max(ids),
        "within 25 degrees, %": 100 * np.mean(np.less_equal(errors, 25)),
        "largest step": np.nanmax(steps),
    }


def people(bench):
    for measure in (recordings, cuts, swapping_tiles, same_person, turned_away, turning_round):
        for name, figure in measure(bench.data).items():
            row(f"{measure.__name__.replace('_', ' ')}: {name}", figure, "")
    for measure in (cuts, swapping_tiles, turning_round):
        for name, figure in measure(bench.data, as_it_goes).items():
            row(f"{measure.__name__.replace('_', ' ')}, live: {name}", figure, "")


@one_core()
def people_speed(bench):
    rng, odds = np.random.default_rng(0), likeness_reader(Runtime()).odds
    faces = rng.normal(0, odds.clear_length / np.sqrt(128), (40, 128))
    spans = [
        Span(50 * n, 50 * n + 90, Looks.of(np.float32(face), None, Region(n % 900, 99, 80), n // 9))
        for n, face in enumerate(np.tile(faces, (50, 1)) + rng.normal(0, 0.02, (2000, 128)))
    ]
    row("grouping 2,000 tracks", seconds(lambda: group(spans, odds)), "s")
    for name in ("samples/video/one_person.mp4", "test/recordings/street_crowd.mp4"):
        whole = each_ms(headwise.track, [bench.data / name])
        with patch.object(headwise.Estimator, "likeness", return_value=None):
            without = each_ms(headwise.track, [bench.data / name])
        row(f"`track`, {Path(name).name}", whole, "ms", ("by place alone", without))
