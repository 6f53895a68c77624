"""Detect, refine, verify and the fall back to depth, with stand-ins for the networks."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headwise.depth import fusion
from headwise.estimation import search
from headwise.estimation.loading import DepthStage, Stages
from headwise.estimation.pipeline import Pipeline
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.geometry.regions import RegionSet, coincide, concentric
from headwise.neural.locator import NetworkLocator, Tuning
from headwise.neural.pose import Prediction
from headwise.stages import Candidate, Face, Pose

FRAME = Frame(np.zeros((480, 640), np.uint8))
ANN, BOB, NOWHERE = Region(100, 100, 60), Region(170, 100, 60), Region(400, 300, 60)
TUNING = Tuning((0.05, 12, 50), 0.2, 0.9, 0.03, (0, 1, 1), (0, 1), 0.6, 0.5, 0.9)


class Detector:
    def __init__(self, *candidates):
        self.candidates, self.sizes = list(candidates), []

    def detect(self, picture, min_face, least_score):
        self.sizes.append(min_face)
        return self.candidates


class Predictor:
    """Takes a crop most of the way to a face nearby, and gives that face's score."""

    def __init__(self, scores):
        self.scores, self.calls = scores, 0

    def predict(self, picture, region):
        self.calls += 1
        for face, score in self.scores.items():
            if math.dist(face[:2], region[:2]) < 0.5 * face.side:
                moved = Region(*(np.multiply(face[:3], 0.8) + np.multiply(region[:3], 0.2)))
                error = math.dist(face[:3], region[:3]) / face.side / 0.04
                return Prediction(moved, np.eye(3), 0.05, score, error)
        return Prediction(region, np.eye(3), 0.5, 0.001, 0.0)

    def predict_views(self, picture, region, count):
        return self.predict(picture, region)


def locator(scores, *candidates):
    return NetworkLocator(Detector(*candidates), Predictor(scores), TUNING)


def places(faces):
    return [face and round(face.region.x) for face in faces]


def test_each_face_is_found_once_and_clutter_costs_one_look():
    twice = [Candidate(ANN._replace(x=x), 0.95) for x in (75, 125)]
    networks = locator({ANN: 0.99, BOB: 0.99}, *twice, Candidate(BOB, 0.8))
    assert places(search.find_faces(networks, FRAME, None)) == [100, 170]
    assert places(search.find_faces(networks, FRAME, None, known=[ANN])) == [170]
    clutter = locator({}, Candidate(NOWHERE, 0.99))
    assert search.find_faces(clutter, FRAME, None) == []
    assert clutter.predictor.calls == 1


@pytest.mark.parametrize(
    ("pose", "detector", "confidence"), [(0.9, 0.9, 81 / 82), (0.3, 0.9, 27 / 34), (0.7, 0.3, None)]
)
def test_confidence_joins_both_networks_and_is_what_is_verified(pose, detector, confidence):
    faces = search.find_faces(locator({ANN: pose}, Candidate(ANN, detector)), FRAME, None)
    assert [face.confidence for face in faces] == pytest.approx([confidence] if confidence else [])
    assert [face.sure for face in faces] == ([confidence > 0.9] if confidence else [])


def screened(screen, scores, *candidates, judge=None, **tuning):
    tuning = replace(TUNING, detected_weights=(0, 1, 1, 1), **tuning)
    networks = Detector(*candidates), Predictor(scores)
    return NetworkLocator(*networks, tuning, screen=Predictor(screen), judge=judge)


@pytest.mark.parametrize(("screen", "judged", "read"), [(0.7, 1, 0), (0.99, 0, 1)])
def test_the_judge_can_stop_what_the_screen_was_unsure_of(screen, judged, read):
    judge, limits = Predictor({ANN: 0.05}), (-9, -2, -9, -9)
    networks = screened(
        {ANN: screen}, {ANN: 0.9}, Candidate(ANN), judge=judge, min_odds_so_far=limits
    )
    networks.tuning = replace(networks.tuning, judged_below_odds=3)
    assert len(search.find_faces(networks, FRAME, None)) == read
    assert (judge.calls, networks.predictor.calls) == (judged, read)


@pytest.mark.parametrize(("verdict", "faces"), [(0.9, 1), (0.05, 0)])
def test_the_judge_has_the_last_word_on_a_doubtful_face(verdict, faces):
    judge = Predictor({ANN: verdict})
    networks = screened({ANN: 0.9}, {ANN: 0.7}, Candidate(ANN), judge=judge, doubtful_scores=(1, 1))
    assert len(search.find_faces(networks, FRAME, None)) == faces


def test_clutter_that_the_screen_drops_never_reaches_the_pose_network():
    networks = screened({}, {NOWHERE: 0.99}, Candidate(NOWHERE, 0.99))
    assert search.find_faces(networks, FRAME, None) == []
    assert networks.predictor.calls == 0


def test_the_screen_centres_a_proposal_and_has_a_say_in_its_confidence():
    networks = screened({ANN: 0.25}, {ANN: 0.9}, Candidate(ANN._replace(x=125), 0.9))
    (face,) = search.find_faces(networks, FRAME, None)
    assert face.confidence == pytest.approx(27 / 28)
    assert networks.predictor.calls == 1


def test_a_face_that_the_screen_misplaces_is_read_from_the_proposal():
    beside = ANN._replace(x=145)
    networks = screened({beside: 0.9}, {ANN: 0.99}, Candidate(ANN._replace(x=120), 0.9))
    networks._screen.predict_views = lambda *_: Prediction(ANN, np.eye(3), 0.05, 0.9, 0.0)
    assert places(search.find_faces(networks, FRAME, None)) == [100]


@pytest.mark.parametrize(("screen", "pose", "looks"), [(0.1, 0.9, 0), (0.3, 0.2, 1), (0.3, 0.9, 2)])
def test_a_proposal_is_given_up_once_its_scores_leave_no_hope(screen, pose, looks):
    networks = screened({ANN: screen}, {ANN: pose}, Candidate(ANN, 0.25))
    networks.tuning = replace(
        networks.tuning, doubtful_scores=(1, 0.99), min_odds_so_far=(-9, -3, -2, -2)
    )
    search.find_faces(networks, FRAME, None)
    assert networks.predictor.calls == looks


@pytest.mark.parametrize(("x", "looks"), [(100, 0), (10, 1)])
def test_the_judge_centres_a_followed_face_that_the_frame_cuts(x, looks):
    face = ANN._replace(x=x)
    judge = Predictor({face: 0.9})
    assert search.follow_face(screened({}, {face: 0.9}, judge=judge), FRAME, face)
    assert judge.calls == looks


def test_a_followed_face_is_not_screened():
    assert search.follow_face(screened({}, {ANN: 0.9}), FRAME, ANN)


@pytest.mark.parametrize(("score", "looks"), [(0.8, 0), (0.95, 1)])
def test_only_a_strong_candidate_is_examined_inside_a_known_face(score, looks):
    networks = locator({}, Candidate(ANN._replace(side=15), score))
    search.find_faces(networks, FRAME, None, known=[ANN])
    assert networks.predictor.calls == looks


@pytest.mark.parametrize(("score", "looks"), [(0.4, 1), (0.9, 2), (0.999, 1)])
def test_only_a_doubtful_detection_gets_more_views(score, looks):
    tuning = replace(TUNING, doubtful_scores=(0.6, 0.99))
    networks = NetworkLocator(Detector(Candidate(ANN, 0.9)), Predictor({ANN: score}), tuning)
    assert search.find_faces(networks, FRAME, None)
    assert networks.predictor.calls == looks


def test_the_default_min_face_comes_from_the_tuning():
    networks = locator({})
    for height in (100, 480, 3000):
        networks.detect(Frame(np.zeros((height, 4000), np.uint8)), None)
    networks.detect(FRAME, 99)
    assert networks._detector.sizes == [12, 24, 50, 99]


def test_a_box_chooses_its_detection_however_it_is_padded():
    networks = locator(
        {ANN: 0.99, BOB: 0.99}, Candidate(BOB, 0.99), Candidate(ANN._replace(x=101), 0.9)
    )
    boxes = [ANN._replace(side=side).box() for side in (50, 60, 90, 150)]
    faces = search.faces_in_boxes(networks, FRAME, [*boxes, NOWHERE.box(), BOB.box()])
    assert {face.region for face in faces[:4]} == {
        search.find_faces(networks, FRAME, None)[1].region
    }
    assert places(faces) == [100] * 4 + [None, 170]


def test_a_box_without_a_detection_is_refined_but_may_not_wander():
    networks = locator({ANN: 0.99})
    boxes = [Region(110, 95, 100).box(), Region(125, 100, 30).box()]
    assert places(search.faces_in_boxes(networks, FRAME, boxes)) == [100, None]


@pytest.mark.parametrize(("score", "found"), [(0.55, [100]), (0.45, [None])])
def test_a_followed_face_needs_no_detector(score, found):
    networks = locator({ANN: score})
    assert places([search.follow_face(networks, FRAME, ANN._replace(x=101))]) == found
    assert networks._detector.sizes == []


class Model:
    def __init__(self, evidence, *faces):
        self.evidence = evidence
        self.locator = locator(dict.fromkeys(faces, 0.99), *(Candidate(f, 0.9) for f in faces))

    def prepare(self, frame):
        return frame

    def measure(self, frame, face: Face):
        return Pose(np.eye(3), face.region.box(), 1.0, self.evidence)


@pytest.mark.parametrize(
    ("picture", "in_colour", "fits", "evidence"),
    [
        (True, [ANN], True, "colour"),
        (True, [ANN], False, "colour"),
        (True, [], True, "depth"),
        (False, [ANN], True, "depth"),
        (True, [], False, None),
    ],
)
def test_one_rule_falls_back_to_depth(monkeypatch, picture, in_colour, fits, evidence):
    monkeypatch.setattr(fusion, "refine", lambda shape, frame, head, *_: head if fits else None)
    depth = DepthStage(None, lambda: Model("depth", ANN))
    pipeline = Pipeline(Stages(Model("colour", *in_colour), depth))
    frame = Frame(FRAME.image if picture else None, np.full((480, 640), 1500, np.uint16))
    answers = [
        next(iter(pipeline.find(frame, None, [])), None),
        pipeline.in_boxes(frame, [ANN.box()])[0],
        pipeline.follow(frame, ANN, fusion.ShapeMemory()),
    ]
    assert [seen and seen.head.evidence for seen in answers] == [evidence] * 3


regions = st.builds(Region, st.floats(0, 100), st.floats(0, 100), st.floats(1, 200))


@given(st.lists(regions, max_size=8), st.lists(regions, max_size=8), regions)
def test_a_region_set_answers_as_a_list_would(first, added, region):
    members = RegionSet(first)
    for member in added:
        members.add(member)
    for any_size, same in ((False, coincide), (True, concentric)):
        assert members.holds(region, any_size) == any(same(region, m) for m in first + added)
