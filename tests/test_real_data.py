"""The accuracy targets, on real test sets."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support import apart, missed, rows, run

import headwise
from benchmarks import hard_cases
from headwise import Camera, Estimator, Recipe, Tracker
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.io.video import Video
from headwise.research.datasets import Label, load_dataset
from headwise.research.evaluation.result import Evaluation


@pytest.mark.parametrize(
    ("model", "found", "mae"),
    [
        ("default", 0.99, 3.4),
        ("accurate", 0.99, 3.2),
        ("svr", 0.7, 6),
        ("rvm", 0.7, 9),
        ("rvm-cascade", 0.7, 9),
    ],
)
def test_aflw2000(data, model, found, mae):
    summary = headwise.evaluate(data / "test/aflw2000_half.parquet", model).summary()
    assert summary["found"] >= found
    assert summary["mae"] <= mae


@pytest.mark.parametrize(("model", "mae"), [("default", 2.65), ("accurate", 2.45)])
def test_biwi_crops(data, model, mae):
    samples = load_dataset(data / "test/biwi_crops.parquet")[::10]
    summary = headwise.evaluate(samples, model, pad=60).without_offset().summary()
    assert summary["found"] >= 0.99
    assert summary["mae"] <= mae


@pytest.mark.parametrize(
    ("model", "recall"),
    [("default", 0.93), missed("accurate", 0.95, figure="93.5%")],
)
def test_fddb(data, model, recall):
    summary = headwise.evaluate(data / "test/fddb_fold1.parquet", model).summary()
    assert summary["found"] >= recall
    assert summary["unmatched_per_picture"] <= 0.1


@pytest.mark.parametrize("model", ["default", "accurate"])
def test_everyday_pictures(data, model):
    estimator = Estimator(model)
    fddb = headwise.evaluate(data / "test/fddb_fold1.parquet", estimator).summary()
    assert fddb["found"] >= 0.92
    assert fddb["unmatched_per_picture"] <= 0.05
    assert hard_cases.nobody(data, estimator)["with a head, %"] < 2
    for measure, least in ((hard_cases.masks, 86), (hard_cases.worksites, 73)):
        figures = measure(data, estimator)
        assert figures["found, %"] >= least
        assert figures["false a picture"] <= 0.035


@pytest.mark.parametrize(
    ("measure", "least"),
    [
        ("cut_off", 92),
        ("close_up", 90),
        ("upside_down", 96),
        ("group_photograph", 98),
        ("looking_down", 97),
    ],
)
def test_hard_faces_are_found(data, estimator, measure, least):
    assert getattr(hard_cases, measure)(data, estimator)["found, %"] >= least


def on_its_side(sample, clockwise):
    picture, (label,) = sample.load().image, sample.labels
    (height, width), (x, y, w, h) = picture.shape[:2], label.box
    frame = Frame(np.rot90(picture, -1 if clockwise else 1).copy())
    box = (height - y - h, x, h, w) if clockwise else (y, width - x - w, h, w)
    turn = rotations.about(2, np.pi / 2 if clockwise else -np.pi / 2)
    return replace(sample, load=lambda: frame, labels=[Label(turn @ label.rotation, box)])


@pytest.mark.parametrize("model", ["default", "accurate"])
def test_faces_on_their_side(data, model):
    samples = load_dataset(data / "test/aflw2000_half.parquet")[::4]
    turned = [on_its_side(sample, clockwise) for sample in samples for clockwise in (True, False)]
    upright, sideways = (headwise.evaluate(part, model) for part in (samples, turned))
    errors = [np.nanmean(outcome.geodesic()) for outcome in (upright, sideways)]
    print(f"{sideways.found.mean():.1%} found; geodesic {errors[1]:.2f}, upright {errors[0]:.2f}")
    assert sideways.found.mean() >= 0.97
    assert errors[1] < errors[0] + 0.5


def test_padding_of_boxes(data, estimator):
    spreads = []
    for sample in load_dataset(data / "test/aflw2000_half.parquet")[::4]:
        x, y, w, h = sample.labels[0].box
        boxes = [(x - p * w, y - p * h, w + 2 * p * w, h + 2 * p * h) for p in (0, 0.1, 0.25, 0.5)]
        angles = [head.angles() for head in estimator.estimate(sample.load().image, boxes=boxes)]
        spreads.append(np.ptp(angles, axis=0).max() if len(angles) == len(boxes) else np.inf)
    unmoved, steady = np.mean(np.equal(spreads, 0)), np.mean(np.less(spreads, 0.5))
    print(f"{unmoved:.1%} do not move, {steady:.1%} move by under 0.5 degrees")
    assert steady >= 0.97


@pytest.mark.parametrize(
    ("model", "use", "found", "mae"),
    [
        ("default", "both", 0.99, 1.5),
        ("default", "depth", 0.97, 2.0),
        ("svr-rgbd", "both", 0.8, 4.6),
    ],
)
def test_biwi_with_depth(data, model, use, found, mae):
    summary = headwise.evaluate(data / "test/biwi_rgbd_11", model, use=use).summary()
    assert summary["found"] >= found
    assert summary["mae"] <= mae


def test_original_biwi_frames(data):
    assert (headwise.evaluate(data / "samples/biwi_depth_only").geodesic() < 5).all()
    assert (headwise.evaluate(data / "samples/biwi", "svr-rgbd").geodesic() < 12).all()
    folder = data / "samples/biwi/01"
    cameras = ("--camera", folder / "rgb.cal", "--depth-camera", folder / "depth.cal")
    table = rows(run("estimate", folder, "--depth", folder, *cameras).stdout)
    assert [row["evidence"] for row in table] == ["colour+depth"] * 3
    alone = rows(run("estimate", "--depth", folder, "--camera", folder / "depth.cal").stdout)
    assert [float(row["z_mm"]) for row in alone] == pytest.approx(
        [float(row["z_mm"]) + 13 for row in table], abs=6
    )


def test_truedepth_from_ear_to_ear(data, estimator):
    folder, camera = data / "samples/truedepth", Camera.load(data / "samples/truedepth/camera.json")
    both, agreeing = [], 0
    for picture, depth in zip(
        *(sorted((folder / kind).iterdir()) for kind in ("rgb", "depth")), strict=True
    ):
        both.append(estimator.estimate(picture, depth=depth, camera=camera)[0])
        agreeing += sum(
            apart(head, both[-1]) < 6 for head in estimator.estimate(depth=depth, camera=camera)
        )
    assert np.ptp([head.yaw for head in both]) > 110
    assert all(200 < head.position_mm[2] < 450 for head in both)
    assert sum(head.evidence == "colour+depth" for head in both) >= 13
    assert agreeing >= 13


def test_infrared(data, estimator):
    pictures = sorted((data / "samples/kinect2_infrared").glob("*infrared.png"))
    assert sum(len(estimator.estimate(picture)) == 1 for picture in pictures) >= 21


@pytest.mark.parametrize(
    ("name", "options", "people"),
    [
        ("one_person.mp4", (), 1),
        ("two_people.gif", (), 2),
        ("classroom.gif", ("--min-face", 12), 4),
    ],
)
def test_ids_in_real_video(data, name, options, people):
    table = rows(run("estimate", data / "samples/video" / name, *options).stdout)
    seen = Counter(row["track_id"] for row in table if row["track_id"])
    assert len(seen) == people
    assert min(seen.values()) > 0.7 * len({row["frame"] for row in table})


def test_stills_agree_with_video(data, estimator):
    tracker = Tracker(estimator)
    with Video(data / "samples/video/one_person.mp4") as video:
        gaps = [apart(tracker.update(grey, t)[0], estimator.estimate(grey)[0]) for t, grey in video]
    assert np.mean(gaps) < 1.2


def test_tracking_is_no_worse_than_single_frames(data, estimator):
    samples = load_dataset(data / "test/biwi_rgbd_11")
    single, tracker = headwise.evaluate(samples, estimator, use="colour"), Tracker(estimator)
    tracked = Evaluation.blank(single.faces, "tracked", "aflw")
    for index, sample in enumerate(samples):
        frame = sample.load()
        tracked.predicted[index] = tracker.update(
            frame.image, int(sample.name[-10:-5]) / 30, camera=frame.camera
        )[0].matrix
    print(f"tracked {tracked.summary()['mae']:.3f}, single {single.summary()['mae']:.3f}")
    assert tracked.summary()["mae"] <= single.summary()["mae"]


def test_youtube_faces_signs_agree_with_the_network(data):
    outcome = headwise.evaluate(data / "samples/youtube_faces", Estimator(), order="headwise")
    truth, answers = outcome.true_angles(), outcome.predicted_angles()
    assert [np.corrcoef(truth[:, n], answers[:, n])[0, 1] > 0.5 for n in range(3)] == [True] * 3


def test_a_user_adapts_with_the_embedding(data):
    samples = load_dataset(data / "test/biwi_rgbd_11")
    seen, unseen = samples[:150] + samples[300:450], samples[150:300] + samples[450:]
    adapted = headwise.train(seen, recipe=Recipe("embedding", "rvm"))
    before, after = (
        headwise.evaluate(unseen, model, use="colour").summary()["mae"]
        for model in ("default", adapted)
    )
    print(f"{before:.2f} degrees before, {after:.2f} after")
    assert after < 0.8 * before
