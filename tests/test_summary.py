import numpy as np
import pytest
from acted import Actor, hidden, record, turns
from scipy.ndimage import gaussian_filter1d

from headwise import Recording
from headwise.analysis.movement import Speeds, synchrony
from headwise.geometry import rotations
from headwise.poses.table import PoseTable

TIMES = np.arange(0, 60, 1 / 15)


def bare(times, *people):
    """Only the columns that a table must have."""
    angles = np.concatenate(people)
    columns = {
        "source": np.full(len(angles), "a.mp4", object),
        "frame": np.tile(np.arange(len(times)), len(people)),
        "time_s": np.tile(times, len(people)),
        "track_id": np.repeat(np.arange(len(people)), len(times)),
        "reference": np.full(len(angles), None),
    }
    return Recording(
        PoseTable(columns | dict(zip(("yaw", "pitch", "roll"), angles.T, strict=True)))
    )


def restless(times, seed):
    """Bursts of movement, the same at any rate."""
    rng, fine = np.random.default_rng(seed), np.arange(-5, 130, 0.02)
    sway = gaussian_filter1d(rng.standard_normal((len(fine), 3)), 12, axis=0)
    vigour = gaussian_filter1d(rng.standard_normal(len(fine)), 50)
    angles = 4 * sway / sway.std() * np.exp(0.5 * vigour / vigour.std())[:, None]
    return np.column_stack([np.interp(times, fine, angle) for angle in angles.T])


def noisy(angles, noise, seed=0):
    return angles + np.random.default_rng(seed).normal(0, noise, angles.shape)


@pytest.mark.parametrize("rate", [10, 30, 60])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_steady_swing(rate, noise):
    times = np.arange(0, 60, 1 / rate)
    angles = np.array([25.0, -10, 5]) + np.outer(6 * np.sin(np.pi * times), (1, 0, 0))
    (row,) = bare(times, noisy(angles, noise)).summary()
    assert row.seen_s == pytest.approx(60)
    assert (row.yaw, row.pitch, row.roll) == pytest.approx((25, -10, 5), abs=0.3)
    assert row.yaw_sd == pytest.approx(6 / 2**0.5, rel=0.04)
    assert row.speed_deg_s == pytest.approx(12, rel=0.1)  # 24 degrees in every 2 s


def test_speed_hardly_changes_with_frame_rate_or_jitter():
    times = np.arange(0, 60, 1 / 240)
    poses = rotations.from_euler(restless(times, 1))
    true = rotations.geodesic_deg(poses[1:], poses[:-1]).sum() / 60
    for step, noise in ((24, 0.2), (24, 1.5), (8, 0.2), (8, 1.5), (4, 0.2), (4, 1.5)):
        (row,) = bare(times[::step], noisy(restless(times[::step], 1), noise)).summary()
        (still,) = bare(times[::step], noisy(0 * restless(times[::step], 1), noise)).summary()
        print(f"{240 / step} Hz, {noise}: {row.speed_deg_s / true:.3f}, {still.speed_deg_s:.1f}")
        assert row.speed_deg_s == pytest.approx(true, rel=0.12)
        assert still.speed_deg_s < 2


def test_time_seen_away_and_gestures_a_minute():
    angles = turns(TIMES, (10, -5), (10, 16, 70, -5), (30, 34, 80, -5))
    for start in (3, 22, 52):
        angles[:, 1] += 7 * np.sin(4 * np.pi * (TIMES - start)) * (abs(TIMES - start - 0.75) < 0.75)
    (row,) = record(TIMES, hidden(hidden(angles, TIMES, 30, 34), TIMES, 40, 50)).summary()
    assert (row.seen_s, row.yaw) == pytest.approx((46, 10), abs=0.2)
    assert row.away_share == pytest.approx(10 / 50, abs=0.01)
    assert row.nods_per_min == pytest.approx(3 / 46 * 60, rel=0.02)
    assert (row.shakes_per_min, row.tilts_per_min) == (0, 0)


def test_too_few_frames_give_no_figure_rather_than_a_false_one():
    times = np.arange(0, 60.0)
    (row,) = bare(times, restless(times, 0)).summary()
    assert (row.seen_s, row.speed_deg_s, row.nods_per_min) == (60, None, None)
    (one_frame,) = bare(times[:1], restless(times[:1], 0)).summary()
    assert (one_frame.away_share, one_frame.yaw_sd) == (0, 0)


@pytest.mark.parametrize(("rate", "noise"), [(10, 0.2), (10, 1), (60, 0.2), (60, 1)])
def test_synchrony_and_its_lag(rate, noise):
    times = np.arange(0, 120, 1 / rate)
    people = restless(times, 1), restless(times - 0.7, 1), restless(times, 2)
    followed, stranger, _ = bare(times, *(noisy(p, noise, n) for n, p in enumerate(people))).pairs()
    print(followed, stranger)
    assert (followed.track_id, followed.other_id, followed.lag_s) == (0, 1, 0.7)
    assert followed.synchrony > 0.85
    assert followed.shuffled < followed.shuffled_95 < 0.35
    assert stranger.synchrony < stranger.shuffled_95


@pytest.mark.parametrize("lag", [-12, 0, 7])
def test_gaps_change_neither_synchrony_nor_its_lag(lag):
    speeds = np.convolve(np.random.default_rng(0).normal(size=900), np.ones(5), "same")
    one, other = speeds[50:750], speeds[50 - lag : 750 - lag].copy()
    other[np.arange(700) % 30 >= 20] = np.nan
    found = synchrony(Speeds(0, one), Speeds(0, other))
    assert (found.correlation, found.lag_s) == pytest.approx((1, lag / 10))
    assert found.shuffled_95 < 0.4


def test_mutual_time_and_who_is_a_pair():
    times = TIMES[:225]
    left = Actor(turns(times, (0, 0), (2, 8, -70, 0)), (-400, 0, 1500))
    right = Actor(hidden(turns(times, (0, 0), (4, 9, 70, 0)), times, 10, 99), (400, 0, 1500))
    late = Actor(hidden(turns(times, (0, 0)), times, 0, 12), (0, -400, 2000))
    first, second = record(times, left, right, late).pairs()
    assert (first[1:3], second[1:3]) == ((0, 1), (0, 2))
    assert (first.together_s, first.mutual_s) == pytest.approx((10, 4), abs=0.2)
    assert (second.mutual_s, first.synchrony) == (0, None)
