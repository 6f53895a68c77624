"""Small movements are followed by optical flow; anything else is read again."""

import math
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import apart, scene

from benchmarks import tracking
from headwise import Camera, Estimator, Tracker
from headwise.frame import Frame
from headwise.tracking.flow import Flow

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
    moved = flow.moved(Frame(scene((160 + right, 120 + down, 110, roll + twist))), 0.03)
    shift = np.subtract(moved.region[:2], read.region[:2])
    assert shift == pytest.approx((right, down), rel=0.45, abs=0.45)  # some is taken for a turn
    assert shift @ (right, down) >= 0.3 * (right**2 + down**2) - 0.02 - 0.15 * abs(twist)
    assert np.subtract(moved.head.box, read.head.box) == pytest.approx((*shift, 0, 0))
    assert math.degrees(moved.region.angle - read.region.angle) == pytest.approx(twist, abs=0.35)
    assert apart(moved.head, read.head) < 1.5 * abs(twist) + 0.1 + 0.7 * math.hypot(right, down)


@pytest.mark.parametrize(
    "picture",
    [scene((160, 120, 110, 0, 1)), scene((168, 120, 110, 0)), scene((160, 120, 110, 4)), scene()],
    ids=["a stranger", "a step", "a turn", "a blank"],
)
def test_anything_else_must_be_read(estimator, picture):
    assert flow_from(estimator, 0)[1].moved(Frame(picture), 0.03) is None


def test_a_change_of_exposure_is_no_movement(estimator):
    read, flow = flow_from(estimator, 0)
    dimmer = (0.85 * scene((160, 120, 110, 0)) + 9).astype(np.uint8)
    assert apart(flow.moved(Frame(dimmer), 0.03).head, read.head) < 0.1


def test_a_still_head_is_read_some_eight_times_a_second_and_a_moving_one_always(estimator):
    still = [scene((160, 120, 110, 0))] * 31
    assert readings(estimator, still) == 8
    assert readings(estimator, still, rate=8) == 30
    assert readings(estimator, [scene((160, 120, 110, 3 * n)) for n in range(11)]) == 10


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
    assert flowed["frames read, %"] < 60
    assert flowed["error"] < read["error"] + 0.05
    assert flowed["jitter"] < read["jitter"] + 0.05
