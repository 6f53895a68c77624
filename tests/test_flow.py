"""Small movements are followed by optical flow; anything else is read again."""

import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import apart, scene

from benchmarks import tracking
from headwise import Camera, Estimator, Tracker
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.tracking.flow import Flow, Moved, blended

shifts = st.floats(-0.6, 0.6)


def flow_from(estimator, roll):
    frame = Frame(scene((160, 120, 110, roll)))
    (read,) = estimator.find(frame)
    return read, Flow(frame.pixels, read, 0.0)


def readings(estimator, pictures, rate=30):
    tracker = Tracker(estimator)
    with patch.object(estimator, "follow", wraps=estimator.follow) as reads:
        heads = [tracker.update(p, n / rate) for n, p in enumerate(pictures)]
    assert all(len(found) == 1 for found in heads)
    return reads.call_count


@given(st.sampled_from([0, 35, -80]), shifts, shifts, st.floats(-0.5, 0.5))
def test_a_small_shift_and_twist_are_measured(estimator, roll, right, down, twist):
    read, flow = flow_from(estimator, roll)
    picture = scene((160 + right, 120 + down, 110, roll + twist))
    moved, enough = flow.moved(Frame(picture), read.region, 0.03)
    assert enough
    shift = np.subtract(moved.region[:2], read.region[:2])
    assert shift == pytest.approx((right, down), rel=0.45, abs=0.45)  # some is taken for a turn
    assert shift @ (right, down) >= 0.3 * (right**2 + down**2) - 0.02 - 0.15 * abs(twist)
    assert np.subtract(moved.head.box, read.head.box) == pytest.approx((*shift, 0, 0))
    assert math.degrees(moved.region.angle - read.region.angle) == pytest.approx(twist, abs=0.35)
    assert apart(moved.head, read.head) < 1.5 * abs(twist) + 0.1 + 0.7 * math.hypot(right, down)


@pytest.mark.parametrize(
    "picture",
    [scene((160, 120, 110, 0, 1)), scene((168, 120, 110, 0)), scene((160, 120, 110, 6)), scene()],
    ids=["a stranger", "a step", "a turn", "a blank"],
)
def test_anything_else_must_be_read(estimator, picture):
    read, flow = flow_from(estimator, 0)
    moved = flow.moved(Frame(picture), read.region, 0.03)
    assert moved is None or not moved.enough


def test_a_step_is_measured_from_where_the_face_was_expected(estimator):
    read, flow = flow_from(estimator, 0)
    expected = read.region._replace(x=read.region.x + 5)
    moved, _ = flow.moved(Frame(scene((166, 120, 110, 0))), expected, 0.03)
    assert moved.region.x - read.region.x == pytest.approx(6, abs=2)  # some is taken for a turn


def test_a_change_of_exposure_is_no_movement(estimator):
    read, flow = flow_from(estimator, 0)
    dimmer = (0.85 * scene((160, 120, 110, 0)) + 9).astype(np.uint8)
    assert apart(flow.moved(Frame(dimmer), read.region, 0.03).sighting.head, read.head) < 0.1


@pytest.mark.parametrize(("flowed_deg", "kept_deg"), [(2, 0.3), (10, 0)])
def test_a_reading_keeps_a_share_of_the_flow_that_it_agrees_with(estimator, flowed_deg, kept_deg):
    read, _ = flow_from(estimator, 0)
    turned = rotations.from_euler((flowed_deg, 0, 0)) @ read.head.matrix
    head = blended(read, Moved(read._replace(head=replace(read.head, matrix=turned)), False)).head
    assert apart(head, read.head) == pytest.approx(kept_deg, abs=0.01)
    assert apart(head, turned) == pytest.approx(flowed_deg - kept_deg, abs=0.01)


@pytest.mark.parametrize("frames", [1, 9], ids=["found", "followed"])
def test_a_face_and_its_mirror_image_are_read_alike(estimator, frames):
    def last(picture):
        tracker = Tracker(estimator, smooth=False)
        return [tracker.update(picture, n / 30) for n in range(frames)][-1][0]

    picture = scene((159.5, 120, 110, 0))
    assert apart(last(picture), rotations.mirrored(last(picture[:, ::-1]).matrix)) < 0.5


def test_a_still_head_is_read_some_five_times_a_second_and_a_quick_one_always(estimator):
    still = [scene((160, 120, 110, 0))] * 30
    assert readings(estimator, still) == 5
    assert readings(estimator, still, rate=8) == 29
    assert readings(estimator, [scene((160, 120, 110, 5 * n)) for n in range(11)]) == 10


def test_another_model_reads_the_face_at_once(estimator):
    tracker, still = Tracker(estimator), scene((160, 120, 110, 0))
    assert all(tracker.update(still, n / 30)[0].sigma_deg for n in range(2))
    tracker.estimator = Estimator("svr")
    assert tracker.update(still, 2 / 30)[0].sigma_deg is None


def test_a_flowed_head_keeps_the_cameras_axes_and_its_position(estimator):
    tracker, camera = Tracker(estimator, smooth=False), Camera.from_fov(70, 320, 240)
    pictures = [scene((x, 120, 110, 0)) for x in (230, 230, 230.5)]
    with patch.object(estimator, "follow", wraps=estimator.follow) as reads:
        _, (read,), (flowed,) = (
            tracker.update(picture, n / 30, camera=camera) for n, picture in enumerate(pictures)
        )
    assert (reads.call_count, flowed.reference) == (1, "camera")
    assert apart(flowed, read) < 1
    assert flowed.position_mm == pytest.approx(read.position_mm, abs=8)


def test_it_saves_readings_at_little_cost_on_restless_avatars(data):
    videos = tracking.restless_avatars(data)
    flowed, read = (tracking.followed(videos, flows) for flows in (True, False))
    print(flowed, read)
    assert flowed["frames read, %"] < 30
    assert flowed["error"] < read["error"] + 0.05
    assert flowed["jitter"] < read["jitter"]
