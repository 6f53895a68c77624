"""The gesture model on real motion, and its training."""

from dataclasses import replace

import numpy as np
import pytest

import headwise
from headwise.analysis.gestures.finding import GestureFinder
from headwise.analysis.gestures.model import GestureModel
from headwise.geometry import rotations
from headwise.research.training.gestures.scoring import clip_f1, real_verdicts
from headwise.research.training.gestures.traces import Trace, load_traces


@pytest.fixture(scope="module")
def test_split(data):
    return [trace for trace in load_traces(data / "traces/traces.parquet") if trace.split == "test"]


def test_clip_f1(test_split):
    scores = clip_f1(GestureFinder(), test_split)
    print(scores)
    assert min(scores["buhmap", "nod"], scores["buhmap", "shake"]) >= 0.98
    assert scores["headset", "nod"] >= 0.85
    assert scores["lse", "shake"] >= 0.4  # its labels are weak: see docs/gestures.md


def test_confidence_is_about_the_share_of_finds_that_are_right(test_split):
    verdicts = [v for v in real_verdicts(GestureFinder(0), test_split) if v.source != "krsl"]
    for low, high in ((0, 0.3), (0.3, 0.8), (0.8, 1)):
        right, said = np.array([v[2:] for v in verdicts if low < v.score <= high]).T
        print(
            f"{low} to {high}: {len(right)} finds, {said.mean():.2f} said, {right.mean():.2f} right"
        )
        assert right.mean() == pytest.approx(
            said.mean(), abs=max(1 / len(right) ** 0.5, 0.1)
        )  # two standard errors


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("test/recordings/grimaces.mp4", []),
        ("test/recordings/backs_one_by_one.mp4", []),
        ("samples/video/classroom.gif", []),
        ("samples/video/walking.gif", []),
        ("samples/video/sign_no.mkv", ["shake"]),
    ],
)
def test_real_videos(data, name, expected):
    assert [g.gesture for g in headwise.track(data / name).gestures()] == expected


def test_a_slow_look_down_is_no_nod(data):
    found = headwise.track(data / "test/recordings/close_turning_away.mp4").gestures()
    assert [g for g in found if g.gesture == "nod" and g.start_s < 7 and g.end_s > 3] == []


def test_training_makes_a_model_and_never_reads_the_test_split():
    pytest.importorskip("torch")
    from headwise.research.training.gestures.build import build_gesture_model

    rng, times = np.random.default_rng(0), np.arange(0, 3, 1 / 30)

    def trace(source, subject, label, size):
        angles = np.outer(size * np.sin(4 * np.pi * times), (0, 1, 0)) + rng.normal(0, 0.3, (90, 3))
        poses = rotations.from_euler(angles)
        return Trace(source, subject, "train", label, ("nod",), (), times, poses)

    kinds = ("buhmap", "nod", 8), ("buhmap", "none", 0), ("trial_headwise", "unlabelled", 0)
    traces = [trace(source, who, label, size) for who in "abc" for source, label, size in kinds]
    unreadable = replace(traces[0], split="test", matrices=None)
    archive = build_gesture_model([*traces, unreadable], "made up", steps=60)
    finder = GestureFinder(model=GestureModel(archive))
    assert clip_f1(finder, traces) == {("buhmap", "nod"): 1}
    assert archive.description["terms"] == "made up"
