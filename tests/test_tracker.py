from itertools import pairwise
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from motion import ease
from support import scene, wallpaper

from headwise import Camera, Estimator, Tracker, UsageError
from headwise.classical.viola_jones import ViolaJones
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.neural.locator import NetworkLocator
from headwise.stages import Candidate
from headwise.tracking.smoothing import without_lag


def follow(tracker, frames, rate=30):
    return [tracker.update(frame, time_s=index / rate) for index, frame in enumerate(frames)]


def ids(results):
    return [[head.track_id for head in heads] for heads in results]


def noisy(picture, rng):
    return np.clip(picture + rng.normal(0, 3, picture.shape), 0, 255).astype(np.uint8)


@pytest.mark.parametrize("model", ["default", "accurate", "svr", "rvm", "rvm-cascade"])
def test_every_model_tracks(model):
    results = follow(
        Tracker(Estimator(model)), [scene((100 + 4 * n, 120, 100, 0)) for n in range(25)]
    )
    assert ids(results) == [[0]] * 25
    assert results[-1][0].box[0] - results[0][0].box[0] == pytest.approx(96, abs=6)


def test_a_search_for_newcomers_does_not_settle_the_known_faces_again():
    estimator, frame = Estimator("rvm"), Frame(scene((90, 120, 100, 0), (230, 120, 90, 0, 1)))
    first, second = estimator.find(frame)
    with patch.object(
        ViolaJones, "settle", autospec=True, side_effect=ViolaJones.settle
    ) as settled:
        (other,) = estimator.find(frame, [first])
    assert (other.region, settled.call_count) == (second.region, 1)


def test_the_first_frame_need_not_be_frontal(estimator):
    assert Tracker(estimator).update(scene((160, 120, 100, 50)), 0)[0].roll == pytest.approx(
        50, abs=5
    )


def test_an_empty_room_is_searched_twice_a_second_and_a_newcomer_at_once(estimator):
    rng, room = np.random.default_rng(0), wallpaper(0)
    frames = [noisy(scene(background=room), rng) for _ in range(40)]
    frames.append(noisy(scene((250, 60, 24, 0), background=room), rng))
    with patch.object(estimator, "find", wraps=estimator.find) as searches:
        assert ids(follow(Tracker(estimator), frames)) == [[]] * 40 + [[0]]
    assert searches.call_count == 4


@pytest.mark.parametrize("light", [1, 0.1])
def test_unchanged_clutter_is_examined_again_only_every_two_seconds(estimator, light):
    rng, room, ann = np.random.default_rng(0), wallpaper(0), (90, 120, 100, 0)
    frames = [noisy(scene(ann, background=room), rng) for _ in range(75)]
    frames += [noisy(scene(ann, (250, 60, 60, 0, 1), background=room), rng) for _ in range(16)]
    clutter, examined = Candidate(Region(250, 190, 40), 0.3), []
    detect, refine = NetworkLocator.detect, NetworkLocator.refine

    def noted(locator, frame, candidate):
        if candidate is clutter:
            return examined.append(frame.time_s)
        return refine(locator, frame, candidate)

    with (
        patch.object(NetworkLocator, "detect", lambda *given: [*detect(*given), clutter]),
        patch.object(NetworkLocator, "refine", noted),
    ):
        results = follow(Tracker(estimator), [(light * f).astype(np.uint8) for f in frames])
    assert ids(results)[-1] == [0, 1]
    assert examined == pytest.approx([0, 2.2], abs=0.2)


def test_jitter_on_a_noisy_still(estimator):
    rng, still = np.random.default_rng(0), scene((160, 120, 110, 0))
    heads = [
        heads[0] for heads in follow(Tracker(estimator), [noisy(still, rng) for _ in range(180)])
    ][30:]
    smooth, raw = (
        np.sqrt(np.var([h.angles() for h in some], axis=0).mean())
        for some in (heads, [h.raw for h in heads])
    )
    print(f"jitter {smooth:.3f}, raw {raw:.3f}")
    assert smooth <= min(0.1, 0.6 * raw)


@pytest.mark.parametrize("rate", [15, 30, 60])
@pytest.mark.parametrize(("degrees", "most_ms"), [(40, 40), (4, 200)])
def test_lag_in_a_turn(estimator, rate, degrees, most_ms):
    times = np.arange(0, 3, 1 / rate)
    roll = degrees * ease(times, 1, 0.4)
    live = follow(Tracker(estimator), [scene((160, 120, 110, angle)) for angle in roll], rate)
    ahead = [heads for _, _, heads in without_lag(zip(times, times, live, strict=True))]

    def lag_ms(results):
        behind = np.array([heads[0].raw.roll - heads[0].roll for heads in results])
        return 1000 * behind[(times > 0.8) & (times < 1.6)].sum() / rate / degrees

    print(f"lag {lag_ms(live):.1f} ms, looking ahead {lag_ms(ahead):.1f} ms")
    assert lag_ms(live) < most_ms
    if degrees > 10:
        assert abs(lag_ms(ahead)) < 3
    else:  # a slight turn is where the filter holds back
        assert abs(lag_ms(ahead)) < lag_ms(live) / 2 > 5


def test_smoothing_has_a_strength(estimator):
    rng, still = np.random.default_rng(0), scene((160, 120, 110, 0))
    frames = [noisy(still, rng) for _ in range(60)]
    steps = [
        abs(
            np.diff([h[0].angles() for h in follow(Tracker(estimator, smooth=s), frames)], axis=0)
        ).mean()
        for s in (False, 0.2, True, 4)
    ]
    assert all(weaker > 1.5 * stronger for weaker, stronger in pairwise(steps))
    with pytest.raises(UsageError, match="strength"):
        Tracker(estimator, smooth=-1)


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("arrives", [1, 4, 16])
def test_a_newcomer_is_found_within_half_a_second(estimator, rate, arrives):
    frames = [scene((80, 120, 80, 0), *[(240, 120, 70, 0, 1)] * (n >= arrives)) for n in range(40)]
    seen = ids(follow(Tracker(estimator), frames, rate))
    assert (seen.index([0, 1]) - arrives) / rate <= 0.5
    assert seen[-1] == [0, 1]


@pytest.mark.parametrize("second", [0, 1])
@pytest.mark.parametrize("speed", [3, 7])
def test_ids_survive_a_crossing(estimator, second, speed):
    frames = [
        scene((60 + x, 120, 64, 0), (260 - x, 126, 70, 0, second)) for x in range(0, 200, speed)
    ]
    results = follow(Tracker(estimator), frames)
    assert {i for frame in ids(results) for i in frame} == {0, 1}
    first, other = results[-1]
    assert first.box[0] > 200 > 100 > other.box[0]


def test_brief_cover_keeps_the_id_and_reports_no_head(estimator):
    behind = wallpaper(0)
    face, hidden = scene((160, 120, 90, 0), background=behind), scene(background=behind)
    seen = ids(
        follow(
            Tracker(estimator),
            [face] * 10 + [hidden] * 15 + [face] * 5 + [face * 0] * 5 + [face] * 5,
        )
    )
    assert seen == [[0]] * 10 + [[]] * 15 + [[0]] * 5 + [[]] * 5 + [[0]] * 5


def test_whoever_enters_where_somebody_left_is_somebody_else(estimator):
    leaving = [scene((x, 120, 70, 0)) for x in range(200, 400, 8)]
    seen = ids(follow(Tracker(estimator), [*leaving, scene((270, 120, 70, 0, 1))]))
    assert (seen[0], seen[-2], seen[-1]) == ([0], [], [1])


def test_a_time_lapse_keeps_whoever_is_always_in_view(estimator):
    frames = [scene((120 + 25 * (n % 3), 120, 90, 0), background=wallpaper(0)) for n in range(8)]
    assert ids(follow(Tracker(estimator), frames, rate=0.1)) == [[0]] * 8
    away = scene(background=wallpaper(0))
    other = scene((120, 120, 90, 0, 1), background=wallpaper(0))
    assert ids(follow(Tracker(estimator), [frames[0], away, other], rate=0.1)) == [[0], [], [1]]


@pytest.mark.parametrize("size", [(640, 480), (160, 120), (480, 270)])
def test_ids_survive_a_change_of_size(estimator, size):
    picture = scene((80, 120, 80, 0), (240, 120, 70, 0, 1), background=wallpaper(0))
    frames = [picture] * 3 + [cv2.resize(picture, size, interpolation=cv2.INTER_AREA)] * 3
    results = follow(Tracker(estimator), frames)
    assert ids(results) == [[0, 1]] * 6
    assert results[-1][0].box[0] < size[0] / 2 < results[-1][1].box[0]


@pytest.mark.parametrize("model", ["default", "rvm"])
@pytest.mark.parametrize("fov", [60, 90])
def test_a_camera_changes_the_axes_and_not_the_people(model, fov):
    estimator, camera = Estimator(model), Camera.from_fov(fov, 320, 240)
    plain, with_camera = Tracker(estimator), Tracker(estimator)
    for n in range(10):
        frame = scene((55 + 3 * n, 70, 80, n), (260, 170, 70, 0, 1))
        heads = plain.update(frame, n / 30), with_camera.update(frame, n / 30, camera=camera)
        assert len(heads[0]) == 2
        for a, b in zip(*heads, strict=True):
            assert (a.track_id, a.box, a.confidence) == (b.track_id, b.box, b.confidence)
            if fov == 60 or model == "rvm":  # the networks undo a wide lens's stretch
                assert b.line_of_sight_matrix == pytest.approx(a.matrix)
            assert abs(a.yaw - b.yaw) > fov / 6


@pytest.mark.parametrize("person", [None, 1])
def test_recentre_leaves_other_people_alone(estimator, person):
    tracker, picture = Tracker(estimator), scene((80, 120, 90, 20), (240, 120, 70, -20, 1))
    before = follow(tracker, [picture] * 10)[-1]
    assert not tracker.recentre(7)
    assert tracker.recentre(person)
    after, chosen = tracker.update(picture, 10 / 30), person or 0
    assert after[chosen].angles() == pytest.approx((0, 0, 0), abs=0.3)
    assert after[1 - chosen].angles() == pytest.approx(before[1 - chosen].angles(), abs=0.3)
    assert [after[n].reference for n in (chosen, 1 - chosen)] == ["neutral", "line_of_sight"]


def test_recentre(estimator):
    tracker, tilted = Tracker(estimator), scene((160, 120, 100, 20))
    assert not tracker.recentre()
    follow(tracker, [tilted] * 10)
    assert tracker.recentre()
    (head,) = tracker.update(tilted, 10 / 30)
    assert head.angles() == pytest.approx((0, 0, 0), abs=0.3)
    assert head.reference == head.raw.reference == "neutral"
    (back,) = follow(tracker, [scene((160, 120, 100, 20, 1))] * 3)[-1]
    assert (back.track_id, back.reference) == (1, "neutral")
