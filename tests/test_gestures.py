import motion
import numpy as np
import pytest
from support import rows, run, scene, write_video

from headwise import Camera, GestureDetector, Head, Tracker, UsageError
from headwise.geometry import rotations
from headwise.geometry.placement import Placement
from headwise.io.video import Video

TIMES = np.arange(0, 8, 1 / 30)


def detect(axis, angle, rest=(0, 0, 0)):
    turns = rotations.from_euler(np.outer(angle, np.eye(3)[axis]))
    return motion.detect(TIMES, rotations.from_euler(rest) @ turns)


@pytest.fixture(scope="module")
def traces(data, estimator):
    """Real people who talk and pull faces, at 30 Hz."""
    tracker = Tracker(estimator, smooth=False)
    with Video(data / "samples/video/one_person.mp4") as video:
        seen = np.array(
            [(t, *tracker.update(grey, t)[0].angles()) for t, grey in video if t < 15.5]
        )
    steady = np.column_stack(
        [np.interp(np.arange(0, 15, 1 / 30), seen[:, 0], a) for a in seen.T[1:]]
    )
    found = [steady[:105], steady[140:]]  # between them she tosses her head, which is a nod
    for clip in sorted((data / "samples/youtube_faces/frame_images_DB/Aaron_Eckhart").iterdir()):
        found.append(
            np.array(
                [h.angles() for p in sorted(clip.iterdir()) for h in estimator.estimate(p)[:1]]
            )
        )
    return found


@pytest.mark.parametrize("rate", [10, 15, 30, 60])
def test_f1_on_generated_motion(rate):
    counts = motion.score(rate, range(20))
    print(f"{rate} Hz: {counts}, F1 {motion.f1(counts):.3f}")
    assert motion.f1(counts) >= 0.95


@pytest.mark.parametrize("rate", [10, 30])
def test_f1_over_real_pose_traces(traces, rate):
    counts = motion.score(rate, range(20, 44), traces)
    print(f"{rate} Hz over real traces: {counts}, F1 {motion.f1(counts):.3f}")
    assert motion.f1(counts) >= 0.95


@pytest.mark.parametrize(("name", "axis"), motion.AXES.items())
@pytest.mark.parametrize(("hertz", "size"), [(0.5, 50), (1.5, 16), (3, 6)])
def test_start_end_count_and_amplitude(name, axis, hertz, size):
    end = 1 + 3 / hertz
    angle = size / 2 * np.sin(2 * np.pi * hertz * (TIMES - 1)) * (TIMES > 1) * (end > TIMES)
    (gesture,) = detect(axis, angle, rest=(40, -15, 10))
    assert (gesture.gesture, gesture.cycles) == (name, 3)
    assert (gesture.start_s, gesture.end_s) == pytest.approx((1, end), abs=0.2)
    assert gesture.amplitude_deg == pytest.approx(size, rel=0.15)


def test_turns_and_glances_are_no_gestures():
    for axis in range(3):
        assert detect(axis, 40 * motion.ease(TIMES, 1, 0.5)) == []
    assert detect(0, 40 * (motion.ease(TIMES, 1, 0.4) - motion.ease(TIMES, 1.4, 0.4))) == []


def test_a_slow_look_up_and_down_is_no_nod():
    moves = ((1, 0.8, -30), (1.8, 1.6, 65), (3.5, 1.7, -75))
    assert detect(1, sum(size * motion.ease(TIMES, start, s) for start, s, size in moves)) == []


def test_a_stream_reports_each_person_once_and_soon():
    detector, reports = GestureDetector(), []
    for t in TIMES:
        swing = 8 * np.sin(4 * np.pi * t) * (1 < t < 2.5)
        poses = enumerate(rotations.from_euler([(swing, 0, 0), (0, swing, 0)]))
        heads = [Head((0, 0, 1, 1), 1, matrix, track_id=n) for n, matrix in poses]
        reports += [(g.track_id, g.gesture, t < 4.3) for g in detector.update(heads, t)]
    assert reports == [(0, "shake", True), (1, "nod", True)]
    assert detector.finish() == []


@pytest.mark.parametrize("rate", [10, 30])
def test_a_stream_finds_what_a_recording_does(rate):
    rng = np.random.default_rng(3)
    times, angles = (part[:: motion.FINE_HZ // rate] for part in motion.episode(rng)[:2])
    seen = (times < 20) | (times > 20.5)
    poses = times[seen], rotations.from_euler(angles + rng.normal(0, 0.3, angles.shape))[seen]
    whole, told = motion.detect(*poses), motion.stream(*poses)
    assert len(whole) > 3
    assert [g[:2] for g, _ in told] == [g[:2] for g in whole]
    assert np.array([g[2:] for g, _ in told]) == pytest.approx(
        np.array([g[2:] for g in whole]), abs=1e-3
    )
    assert 1.1 < np.median([time_s - g.end_s for g, time_s in told]) < 1.7


def test_an_endless_gesture_is_told_in_pieces():
    times = np.arange(0, 70, 0.1)
    angles = np.outer(8 * np.sin(3 * np.pi * times), (0, 1, 0))
    (first, told_s), (second, _) = motion.stream(times, rotations.from_euler(angles))
    assert told_s < 63
    assert first.cycles + second.cycles == pytest.approx(105, abs=2)
    assert first.end_s <= second.start_s


def test_the_same_answers_at_any_frame_rate():
    times, angles, _ = motion.episode(np.random.default_rng(7), 120)
    fast, *others = (
        motion.detect(times[::step], rotations.from_euler(angles[::step])) for step in (4, 8, 24)
    )
    assert len(fast) > 8
    for found in others:
        assert [(g.gesture, g.cycles) for g in found] == [(g.gesture, g.cycles) for g in fast]
        for a, b in zip(found, fast, strict=True):
            assert a[2:4] == pytest.approx(b[2:4], abs=0.15)
            assert a.amplitude_deg == pytest.approx(b.amplitude_deg, rel=0.15)


def swing(size, hertz=2, axis=0):
    angle = size / 2 * np.sin(2 * np.pi * hertz * (TIMES - 2)) * (abs(TIMES - 3) < 1)
    return rotations.from_euler(np.outer(angle, np.eye(3)[axis]))


def test_a_gap_is_not_bridged():
    nod = 20 * (motion.ease(TIMES, 2, 0.4) - motion.ease(TIMES, 2.4, 0.4))
    poses, seen = rotations.from_euler(np.outer(-nod, (0, 1, 0))), abs(TIMES - 2.4) > 0.15
    assert len(motion.detect(TIMES, poses)) == 1
    assert motion.detect(TIMES[seen], poses[seen]) == []
    assert motion.stream(TIMES[seen], poses[seen]) == []


def test_an_unsure_pose_needs_a_larger_gesture():
    assert len(motion.detect(TIMES, swing(9), sigma_deg=2)) == 1
    assert motion.detect(TIMES, swing(9), sigma_deg=7) == []


def test_confidence_trades_misses_for_false_finds():
    (faint,) = motion.detect(TIMES, swing(4.5), min_confidence=0)
    (clear,) = motion.detect(TIMES, swing(20))
    assert faint.confidence < 0.9 < clear.confidence
    assert motion.detect(TIMES, swing(4.5), min_confidence=0.9) == []
    with pytest.raises(UsageError):
        GestureDetector(min_confidence=np.nan)


def test_the_command_on_a_rolled_photograph(tmp_path):
    frames = [
        scene((160, 120, 100, 14 * np.sin(2 * np.pi * n / 25) * (25 < n < 75))) for n in range(100)
    ]
    (row,) = rows(run("gestures", write_video(tmp_path / "tilt.mp4", frames)).stdout)
    assert list(row)[:6] == ["source", "track_id", "gesture", "start_s", "end_s", "confidence"]
    assert (row["gesture"], row["count"]) == ("tilt", "2")


def test_rendered_video(people, estimator):
    from headwise.research.synthesis.shading import render_grey

    camera, counts = Camera(500, 500, 79.5, 79.5, 160, 160), 0
    for seed in range(50, 54):
        rng = np.random.default_rng(seed)
        (times, angles, events), mesh = motion.episode(rng, 40), people.ict.person(rng)
        tracker, detector, found = Tracker(estimator), GestureDetector(), []
        for t, matrix in zip(times[::16], rotations.from_euler(angles[::16]), strict=True):
            eyes = np.array((0, 70, 1100)) - matrix @ (0, 100, 90)  # it turns about the neck
            found += detector.update(
                tracker.update(render_grey(mesh, Placement(matrix, eyes), camera), t), t
            )
        counts += motion.tally(events, found + detector.finish())
    print(f"rendered: {counts}, F1 {motion.f1(counts):.3f}")
    assert motion.f1(counts) >= 0.95
