import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import PORTRAIT, apart, scene

import headwise
from headwise import Camera, Estimator
from headwise.geometry import rotations
from headwise.geometry.boxes import overlap
from headwise.io.archive import model_path

COLOUR_MODELS = ("default", "accurate", "svr", "rvm", "rvm-cascade")


@pytest.mark.parametrize("model", COLOUR_MODELS)
def test_every_model_reads_a_photograph_its_mirror_and_its_roll(model, clean_head):
    estimator, loose = Estimator(model), model not in ("default", "accurate")
    (head,) = estimator.estimate(PORTRAIT)
    assert apart(head, clean_head) < (20 if loose else 2.5)
    assert (head.reference, head.position_mm, head.track_id) == ("line_of_sight", None, None)
    assert head.rotation.as_matrix() == pytest.approx(head.matrix)
    assert (head.sigma_deg is None) == (model == "svr")
    (mirror,) = estimator.estimate(PORTRAIT[:, ::-1])
    assert apart(mirror, rotations.mirrored(head.matrix)) < (14 if loose else 3)
    left, right = (estimator.estimate(scene((160, 120, 110, roll)))[0] for roll in (-10, 10))
    assert right.roll - left.roll == pytest.approx(20, abs=10 if loose else 1.5)
    assert estimator.estimate(np.zeros((240, 320), np.uint8)) == []


@pytest.mark.parametrize("roll", [-90, -60, -30, 45, 90])
def test_any_roll(estimator, roll):
    (upright,), (rolled,) = (estimator.estimate(scene((160, 120, 110, r))) for r in (0, roll))
    assert apart(rolled, rotations.about(2, np.radians(roll)) @ upright.matrix) < 2.5


@pytest.mark.parametrize(
    ("size", "side"), [((640, 480), 32), ((640, 480), 470), ((3840, 2160), 108), ((60, 60), 62)]
)
def test_face_sizes(estimator, size, side):
    (head,) = estimator.estimate(scene((size[0] / 2, size[1] / 2, side, 0), size=size))
    assert head.box[3] == pytest.approx(side, rel=0.2)


def test_min_face_and_crowds(estimator):
    crowd = scene(
        *((30 + 52 * i, 30 + 52 * j, 20, 0, (i + j) % 2) for i in range(12) for j in range(9)),
        size=(640, 480),
    )
    assert len(Estimator(min_face=12).estimate(crowd)) == 108
    assert Estimator(min_face=80).estimate(crowd) == []


def test_padding_of_a_box_does_not_matter(estimator, clean_head):
    x, y, w, h = clean_head.box
    boxes = [
        (x - p * w, y - p * h, w * (1 + 2 * p), h * (1 + 2 * p)) for p in (-0.1, 0, 0.1, 0.25, 0.5)
    ]
    angles = [head.angles() for head in estimator.estimate(PORTRAIT, boxes=boxes)]
    assert len(angles) == 5
    assert angles == [clean_head.angles()] * 5


def test_a_box_reaches_a_face_too_small_for_the_detector():
    estimator = Estimator(min_face=108)
    picture = scene((900, 500, 18, 0), size=(3840, 2160))
    picture[-200:], picture[-100:] = 0, 255  # or contrast stretching would make it stand out
    assert estimator.estimate(picture) == []
    tight, loose = estimator.estimate(picture, boxes=[(891, 491, 18, 18), (886, 486, 28, 28)])
    assert apart(tight, loose) < 0.5


def test_boxes(estimator, clean_head):
    wall, beyond = (380, 10, 120, 120), (900, 900, 50, 50)
    assert estimator.estimate(PORTRAIT, boxes=[wall, beyond]) == []
    assert estimator.estimate(PORTRAIT, boxes=[]) == []
    (head,) = estimator.estimate(PORTRAIT, boxes=[wall, beyond, clean_head.box])
    assert (head.box_index, clean_head.box_index) == (2, None)
    assert estimator.estimate(np.zeros((99, 99), np.uint8), boxes=np.array([[9, 9, 60, 60]])) == []
    (cut,) = estimator.estimate(PORTRAIT[:, 185:], boxes=[(-30, 100, 220, 240)])
    assert apart(cut, clean_head) < 5
    for bad in ([(1, 2, 3)], [(0, 0, -5, 5)], [(0, 0, np.nan, 5)], (1, 2, 3, 4)):
        with pytest.raises(headwise.InputError, match="x, y, w, h"):
            estimator.estimate(PORTRAIT, boxes=bad)


def test_sigma_grows_with_blur_cover_and_small_size(estimator):
    clear = scene((160, 120, 110, 0))
    covered = cv2.rectangle(clear.copy(), (110, 132), (210, 190), (90, 90, 90), -1)
    box = [(105, 65, 110, 110)]
    (sharp,) = estimator.estimate(clear, boxes=box)
    for worse in (cv2.GaussianBlur(clear, (0, 0), 4), covered):
        assert estimator.estimate(worse, boxes=box)[0].sigma_deg > 1.05 * sharp.sigma_deg
    (small,) = estimator.estimate(scene((160, 120, 17, 0)))
    assert small.sigma_deg > 1.05 * sharp.sigma_deg


def test_a_camera_gives_position(estimator):
    camera = Camera.from_fov(60, 320, 240)
    (near,), (far,) = (
        estimator.estimate(scene((200, 120, s, 0)), camera=camera) for s in (110, 55)
    )
    assert near.reference == "camera"
    assert near.position_mm[0] > 0
    assert near.position_mm[2] == pytest.approx(camera.fx * 190 / 110, rel=0.12)
    assert far.position_mm[2] / near.position_mm[2] == pytest.approx(2, rel=0.04)


@pytest.mark.parametrize("model", ["default", "svr"])
def test_threads_may_share_an_estimator(model):
    estimator = Estimator(model, threads=2)
    pictures = [scene((100 + 5 * n, 120, 100, n - 12)) for n in range(24)]
    alone = [[head.angles() for head in estimator.estimate(picture)] for picture in pictures]
    assert sum(map(len, alone)) >= 20
    with ThreadPoolExecutor(6) as pool:
        for results in (pool.map(estimator.estimate, pictures), estimator.estimate_batch(pictures)):
            for heads, expected in zip(results, alone, strict=True):
                assert np.array([head.angles() for head in heads]) == pytest.approx(
                    np.array(expected), abs=1e-3
                )


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_may_come_from_one_refilled_array(threads):
    def refilled(array):
        for roll in (-20, 0, 20):
            array[:] = scene((160, 120, 110, roll))
            yield array

    results = Estimator(threads=threads).estimate_batch(refilled(scene()))
    assert np.diff([heads[0].roll for heads in results]) == pytest.approx((20, 20), abs=2)


@pytest.mark.parametrize("shipped", [True, False])
def test_an_estimator_pickles_with_its_options(tmp_path, shipped):
    model = "accurate" if shipped else shutil.copy(model_path("accurate"), tmp_path)
    original = Estimator(model, min_face=60, alignment=headwise.Alignment(neutral=(9, 0, 0)))
    pickled = pickle.dumps(original)
    shutil.rmtree(tmp_path)
    copy = pickle.loads(pickled)
    assert copy.min_face == 60
    assert copy.estimate(PORTRAIT)[0].angles() == original.estimate(PORTRAIT)[0].angles()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("box", (0, 0, 0, 1)),
        ("box", (np.nan, 0, 1, 1)),
        ("confidence", 1.5),
        ("matrix", 2 * np.eye(3)),
        ("matrix", np.diag((1, 1, -1))),
        ("matrix", np.diag((2, 0.5, 1))),
        ("sigma_deg", -1),
        ("position_mm", np.zeros(2)),
        ("reference", "world"),
        ("evidence", "sound"),
    ],
)
def test_a_head_is_validated(clean_head, field, value):
    with pytest.raises(headwise.InputError, match=field):
        replace(clean_head, **{field: value})


def test_options_are_checked():
    for options in ({"threads": 0}, {"min_face": 2}, {"providers": ["Abacus"]}):
        with pytest.raises(headwise.UsageError):
            Estimator(**options)


def test_without_viola_jones_only_its_models_fail(monkeypatch, clean_head):
    monkeypatch.delattr(cv2, "CascadeClassifier")
    with pytest.raises(headwise.ModelError, match=r"svr: needs Viola-Jones.*OpenCV"):
        Estimator("svr")
    assert overlap(Estimator().estimate(PORTRAIT)[0].box, clean_head.box) == pytest.approx(1)


@pytest.mark.skipif(
    not shutil.which("valgrind"), reason="needs valgrind, whose processor has no VNNI"
)
def test_int8_is_the_same_without_vnni(tmp_path, clean_head):
    np.save(tmp_path / "portrait.npy", PORTRAIT)
    code = (
        "import sys, numpy, headwise;"
        "print(*headwise.Estimator().estimate(numpy.load(sys.argv[1]))[0].angles())"
    )
    command = [
        "valgrind",
        "-q",
        "--tool=none",
        sys.executable,
        "-c",
        code,
        tmp_path / "portrait.npy",
    ]
    output = subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert list(map(float, output.split())) == pytest.approx(clean_head.angles(), abs=0.3)
