"""Signs, lines of sight and depth, on heads whose pose is known exactly."""

import cv2
import numpy as np
import pytest
from support import apart

from headwise import Camera, Estimator, InputError, Tracker
from headwise.geometry import rotations
from headwise.geometry.placement import Placement
from headwise.research.synthesis.heads import load_scan
from headwise.research.synthesis.people import random_rotation
from headwise.research.synthesis.scenes import render_depth
from headwise.research.synthesis.shading import render_grey

CAMERA = Camera(520, 520, 319.5, 239.5, 640, 480)


def placed(angles, position=(0, -20, 800)):
    return Placement(rotations.from_euler(angles), np.array(position, float))


def sensed(head, placement, camera=CAMERA, seed=0, hand_share=0):
    rng, behind = np.random.default_rng(seed), placement.position_mm[2] + 400
    return render_depth(
        camera, [(head, placement)], rng, room_behind_mm=behind, hand_share=hand_share
    )


@pytest.fixture(scope="module")
def average(people):
    return people.ict.average()


@pytest.mark.parametrize("model", ["default", "accurate", "svr", "svr-rgbd", "rvm", "rvm-cascade"])
@pytest.mark.parametrize(("axis", "size"), [(0, 22), (1, 15), (2, 12)])
def test_every_sign(average, model, axis, size):
    estimator, answers = Estimator(model), []
    for sign in (-1, 1):
        placement = placed(np.eye(3)[axis] * sign * size)
        depth = sensed(average, placement) if model == "svr-rgbd" else None
        (head,) = estimator.estimate(
            render_grey(average, placement, CAMERA), depth=depth, camera=CAMERA
        )
        answers.append(head.angles())
    change = np.subtract(*answers[::-1])
    assert change[axis] > (1.7 if model in ("default", "accurate") else 0.5) * size
    assert abs(change).argmax() == axis


@pytest.mark.parametrize("lens", [(), (-0.22, 0.05, 0, 0)])
def test_a_head_reads_the_same_anywhere_in_the_picture(average, estimator, lens):
    camera = Camera(420, 420, 319.5, 239.5, 640, 480, lens)
    for x, y in ((0, 0), (-480, 0), (480, -280), (-400, 260)):
        placement = placed((12, -5, 4), (x, y, 800))
        (head,) = estimator.estimate(render_grey(average, placement, camera), camera=camera)
        assert apart(head, placement.rotation) < 6
        assert np.linalg.norm(head.position_mm - placement.position_mm) < 0.07 * np.linalg.norm(
            placement.position_mm
        )


def test_depth_helps_on_unseen_heads_with_hair_and_a_hand(people, estimator):
    rng, errors, misses = np.random.default_rng(10**6), [], []
    for seed in range(50):
        mesh = people.ict.expressive(people.ict.person(rng), rng)
        placement = Placement(
            random_rotation(rng, (55, 30, 20)), rng.uniform((-150, -100, 600), (150, 100, 1200))
        )
        grey, depth = (
            render_grey(mesh, placement, CAMERA),
            sensed(mesh, placement, seed=seed, hand_share=1),
        )
        colour, both = (estimator.estimate(grey, depth=d, camera=CAMERA)[0] for d in (None, depth))
        errors.append([apart(head, placement.rotation) for head in (colour, both)])
        misses.append(np.linalg.norm(both.position_mm - placement.position_mm))
    colour, both = np.mean(errors, axis=0)
    print(f"colour {colour:.2f}, both {both:.2f} degrees; {np.mean(misses):.1f} mm off")
    assert both < colour
    assert np.mean(misses) < 5


def test_depth_alone_never_reports_a_hand_or_a_limb(people, estimator):
    rng, misses = np.random.default_rng(10**6 + 1), []
    for seed in range(30):
        placement = Placement(random_rotation(rng, (55, 30, 20)), np.array((0, 0, 800.0)))
        depth = sensed(people.ict.person(rng), placement, seed=seed, hand_share=1)
        heads = estimator.estimate(depth=depth, camera=CAMERA)
        misses += [np.linalg.norm(head.position_mm - placement.position_mm) for head in heads]
    print(f"{len(misses)} of 30 found, {np.mean(misses):.1f} mm off")
    assert len(misses) > 15
    assert max(misses) < 30


@pytest.mark.parametrize(("distance", "focal"), [(260, 300), (900, 520), (2400, 600)])
def test_the_held_out_scan_from_depth_alone(data, estimator, distance, focal):
    scan, camera = (
        load_scan(data / "heads/lee_perry_smith.npz"),
        Camera(focal, focal, 319.5, 239.5, 640, 480),
    )
    placement = placed((25, 10, -8), (20, -20, distance))
    (head,) = estimator.estimate(depth=sensed(scan, placement, camera, seed=1), camera=camera)
    assert head.evidence == "depth"
    assert apart(head, placement.rotation) < (5 if distance < 2000 else 10)
    assert np.linalg.norm(head.position_mm - placement.position_mm) < (8 if distance < 2000 else 20)


def test_several_people_and_empty_rooms(people, estimator):
    rng = np.random.default_rng(7)
    placements = [placed((20, 0, 0), (-350, -50, 1100)), placed((-30, 10, 5), (350, -100, 1600))]
    depth = render_depth(
        CAMERA, [(people.head(rng), p) for p in placements], rng, room_behind_mm=1900, hand_share=0
    )
    heads = estimator.estimate(depth=depth, camera=CAMERA)
    assert [apart(h, p.rotation) < 10 for h, p in zip(heads, placements, strict=True)] == [
        True,
        True,
    ]
    rooms = (
        render_depth(CAMERA, [], rng, room_behind_mm=rng.uniform(500, 1500)) for _ in range(40)
    )
    assert [head for room in rooms for head in estimator.estimate(depth=room, camera=CAMERA)] == []


def test_depth_in_any_form_gives_one_answer(average, estimator):
    placement = placed((20, -10, 5), (60, -20, 800))
    grey, depth = render_grey(average, placement, CAMERA), sensed(average, placement)
    beside = Camera(
        365, 365, 255, 211, 512, 424, (), tuple(rotations.from_euler((2, 1, 0)).flat), (-50, 5, 0)
    )
    forms = [
        {"depth": depth},
        {"depth": np.where(depth > 0, depth / 1000, np.nan)},
        {"depth": depth.astype(np.int32) * 4, "depth_scale": 0.25},
        {"depth": cv2.resize(depth, (320, 240), interpolation=cv2.INTER_NEAREST_EXACT)},
        {
            "depth": sensed(average, placement.between(CAMERA, beside), beside),
            "depth_camera": beside,
        },
    ]
    for form in forms:
        for picture, evidence in ((grey, "colour+depth"), (grey * 0, "depth")):
            (head,) = estimator.estimate(picture, camera=CAMERA, **form)
            assert head.evidence == evidence
            assert apart(head, placement.rotation) < 3.5
            assert head.position_mm == pytest.approx(placement.position_mm, abs=5)
            assert (
                apart(
                    head.line_of_sight_matrix,
                    rotations.towards(placement.centre_mm).T @ head.matrix,
                )
                < 0.7
            )
            (boxed,) = estimator.estimate(picture, boxes=[head.box], camera=CAMERA, **form)
            assert (boxed.evidence, boxed.box_index) == (evidence, 0)
            assert apart(boxed, head) < 1
    (head,) = estimator.estimate(grey, depth=depth)
    assert (head.evidence, head.reference, head.position_mm) == (
        "colour+depth",
        "line_of_sight",
        None,
    )
    assert apart(head, placement.relative_rotation()) < 4


def test_useless_depth_leaves_the_colour_answer(average, estimator):
    placement = placed((10, 0, 0))
    grey, depth = render_grey(average, placement, CAMERA), sensed(average, placement)
    (colour,) = estimator.estimate(grey, camera=CAMERA)
    elsewhere = sensed(average, placed((-70, 30, 0)))
    for useless in (depth * 0, depth * 0 + 800, depth * 0 + 4000, elsewhere):
        (head,) = estimator.estimate(grey, depth=useless, camera=CAMERA)
        assert (head.evidence, head.angles()) == ("colour", colour.angles())


@pytest.mark.parametrize("unit", [0.25, 0.2, 0.1])
@pytest.mark.parametrize(("colour", "camera"), [(True, CAMERA), (True, None), (False, CAMERA)])
def test_depth_in_finer_units_is_refused(average, estimator, unit, colour, camera):
    placement = placed((10, 0, 0))
    picture = render_grey(average, placement, CAMERA) if colour else None
    depth = (sensed(average, placement) / unit).astype(np.uint16)
    with pytest.raises(InputError, match=r"other units.*about 0\.\d+ mm.*depth_scale"):
        estimator.estimate(picture, depth=depth, camera=camera)
    (head,) = estimator.estimate(picture, depth=depth, camera=camera, depth_scale=unit)
    assert "depth" in head.evidence


def test_a_tracker_learns_the_shape_and_carries_on_in_the_dark(people, estimator):
    mesh, tracker = people.ict.person(np.random.default_rng(5)), Tracker(estimator, smooth=False)
    offsets = []
    for index in range(50):
        placement = placed((30 * np.sin(index / 6), 12 * np.sin(index / 4), 0))
        grey, depth = render_grey(mesh, placement, CAMERA), sensed(mesh, placement, seed=3)
        (head,) = tracker.update(grey, index / 30, depth=depth, camera=CAMERA)
        (single,) = estimator.estimate(grey, depth=depth, camera=CAMERA)
        offsets.append(
            [rotations.to_rotvec(placement.rotation.T @ h.matrix) for h in (head, single)]
        )
    tracked, single = np.linalg.norm(np.std(offsets[10:], axis=0), axis=1)
    print(f"wobble: tracked {np.degrees(tracked):.2f}, frame by frame {np.degrees(single):.2f}")
    assert tracked < single
    (dark,) = tracker.update(grey // 255, 50 / 30, depth=depth, camera=CAMERA)
    assert (dark.evidence, dark.track_id) == ("depth", head.track_id)
    assert apart(dark, head) < 3
