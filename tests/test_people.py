"""One id for each person, and heads that show no face."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import rows, run, scene, wallpaper, write_video

import headwise
from benchmarks.people import as_it_goes, in_hindsight
from headwise import Camera, InputError, Tracker, UsageError
from headwise.geometry import rotations
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.face import face_region, head_region
from headwise.neural.likeness import LikenessOdds
from headwise.tracking import grouping, register
from headwise.tracking.grouping import Span, group
from headwise.tracking.looks import Looks, same_person_odds

ODDS = LikenessOdds(alike=30.0, length=-8.0, offset=-3.0, clear_length=0.7)
BOTH_WAYS = pytest.mark.parametrize("track", [in_hindsight, as_it_goes])


def ids(results):
    return [[head.track_id for head in heads] for heads in results]


def shot(person, room=0, x=160, side=90, length=10):
    return [scene((x, 120, side, 0, person), background=wallpaper(room))] * length


def looks(person, length=0.7, x=0, shot=0, colour=None):
    vector = length * np.eye(128, dtype=np.float32)[person]
    return Looks.of(vector, colour, Region(100 + x, 100, 50), shot)


def odds(a, b):
    return same_person_odds(Looks.stacked([a]), Looks.stacked([b]), ODDS).item()


@BOTH_WAYS
def test_people_keep_their_ids_through_cuts(track):
    frames = shot(0) + shot(1, 1) + shot(0, 2, 100, 130) + shot(1, 3, 220, 60)
    assert ids(track(frames)) == ([[0]] * 10 + [[1]] * 10) * 2


@BOTH_WAYS
@pytest.mark.parametrize("gap", [0, 3, 60])
def test_a_stranger_in_the_same_place_is_somebody_else(track, gap):
    empty = [scene(background=wallpaper(0))] * gap
    seen = ids(track(shot(0) + empty + shot(1) + empty + shot(0)))
    assert [frame for frame in seen if frame] == [[0]] * 10 + [[1]] * 10 + [[0]] * 10


@BOTH_WAYS
def test_a_dissolve_ends_in_another_person(track):
    (first,), (second,) = shot(0, length=1), shot(1, length=1)
    between = [np.uint8(first * (1 - t) + second * t) for t in np.linspace(0, 1, 30)]
    seen = ids(track([first] * 30 + between + [second] * 40))
    assert seen[0] == [0] != seen[-1]


@BOTH_WAYS
def test_tiles_that_swap_places(track):
    before, after = (scene((80, 120, 80, 0, n), (240, 120, 80, 0, 1 - n)) for n in range(2))
    results = track([before] * 10 + [after] * 10)
    assert ids(results) == [[0, 1]] * 20
    assert [heads[0].box[0] < 160 for heads in results] == [True] * 10 + [False] * 10


@BOTH_WAYS
@pytest.mark.parametrize("people", [None, 1])
def test_two_heads_in_one_frame_are_two_people(track, people):
    twins = scene((80, 120, 80, 0), (240, 120, 80, 0))
    assert ids(track([twins] * 10, people=people)) == [[0, 1]] * 10


@BOTH_WAYS
def test_a_known_count_joins_what_looks_different(track):
    assert ids(track(shot(0) + shot(1, 1), people=1)) == [[0]] * 20
    assert ids(track(shot(0) + shot(1, 1) + shot(0, 2), people=3))[::10] == [[0], [1], [0]]


@pytest.mark.parametrize("model", ["accurate", "svr", "rvm"])
def test_every_model_tells_people_apart_in_grey(model):
    frames = list(map(to_grey, shot(0) + shot(1, 1) + shot(0, 2, 120)))
    assert ids(in_hindsight(frames, model=model))[::10] == [[0], [1], [0]]


def test_a_file_has_a_newcomer_from_their_first_frame():
    frames = [scene((80, 120, 80, 0), *[(240, 120, 70, 0, 1)] * (n >= 3)) for n in range(25)]
    assert ids(as_it_goes(frames)).index([0, 1]) > 10
    assert ids(in_hindsight(frames)).index([0, 1]) == 3


def test_a_file_drops_what_is_a_face_for_an_instant():
    frames = shot(0, length=30) + shot(1, 1, length=2) + shot(0, length=30)
    assert [1] in ids(as_it_goes(frames))
    assert [1] not in ids(in_hindsight(frames))


def test_the_commands_take_a_count_and_write_nothing_else(tmp_path):
    (tmp_path / "study").mkdir()
    video = write_video(tmp_path / "study/v.mp4", shot(0) + shot(1, 1) + shot(0, 2))
    assert {row["track_id"] for row in rows(run("estimate", video).stdout)} == {"0", "1"}
    assert len(rows(run("summary", video, "--people", 1).stdout)) == 1
    run("batch", video.parent, "-o", tmp_path / "all.csv", "--people", 1, "--workers", 1)
    for recording in (
        headwise.Recording.load(tmp_path / "all.csv"),
        headwise.track(video, people=1),
    ):
        assert set(recording.table["track_id"]) == {0}
        assert recording.provenance.people == 1
    for count in (0, 1.5):
        with pytest.raises(UsageError, match="people"):
            headwise.track(video, people=count)


def test_a_stream_forgets_those_seen_longest_ago(monkeypatch):
    monkeypatch.setattr(register, "_MOST_REMEMBERED", 0)
    assert ids(as_it_goes(shot(0) + shot(1, 1) + shot(0, 2)))[::10] == [[0], [1], [2]]


def test_a_persons_zero_outlasts_a_cut(estimator):
    tracker, frames = Tracker(estimator), shot(0) + shot(1, 1) + shot(0, 2)
    references = []
    for number, frame in enumerate(frames):
        references += [head.reference for head in tracker.update(frame, number / 30)]
        if number == 5:
            tracker.recentre(0)
    assert references[9::10] == ["neutral", "line_of_sight", "neutral"]


def test_place_and_colours_decide_only_for_unclear_faces():
    red, blue = (np.full((200, 200, 3), rgb, np.uint8) for rgb in ((200, 40, 40), (40, 40, 200)))
    assert odds(looks(0, 0.1), looks(1, 0.1)) > 0 > odds(looks(0, 0.1), looks(1, 0.1, x=90))
    assert odds(looks(0, 0.1), looks(1, 0.1, shot=1)) < 0
    assert odds(looks(0, 0.1, colour=red), looks(1, 0.1, colour=blue)) < 0
    assert odds(looks(0, colour=red), looks(1, colour=red)) < 0
    assert odds(looks(0, colour=red), looks(0, x=90, shot=1, colour=blue)) > 0


TRACKS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 99), st.integers(0, 20)), max_size=30)


@given(TRACKS, st.sampled_from([None, 1, 3]), st.sampled_from([4, 1000]))
def test_grouping_keeps_every_track_and_never_joins_two_in_a_frame(tracks, people, at_once):
    spans = [Span(first, first + length, looks(who)) for who, first, length in tracks]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grouping, "_AT_ONCE", at_once)
        groups = group(spans, ODDS, people)
    assert sorted(n for members in groups for n in members) == list(range(len(spans)))
    for members in groups:
        assert people or len({tracks[n][0] for n in members}) == 1
        for a, b in combinations((spans[n] for n in members), 2):
            assert a.last < b.first or b.last < a.first


def test_grouping_finds_everybody_again_beyond_one_batch():
    spans = [Span(10 * n, 10 * n + 25, looks(n % 7, shot=n)) for n in range(1500)]
    assert [sorted(members) for members in group(spans, ODDS)] == [
        list(range(person, 1500, 7)) for person in range(7)
    ]


@given(st.tuples(*[st.floats(-180, 180)] * 3), st.floats(10, 500))
def test_a_heads_region_leads_back_to_the_face(angles, side):
    rotation, face = rotations.from_euler(angles), Region(300, 200, side)
    assert face_region(head_region(face, rotation), rotation)[:3] == pytest.approx(face[:3])


def test_assume_head_gives_one_result_for_each_box(estimator):
    picture, boxes = scene((80, 120, 80, 0)), [(200, 60, 100, 120), (30, 55, 100, 120)]
    (face,) = estimator.estimate(picture, boxes=boxes)
    blank, same = estimator.estimate(picture, boxes=boxes, assume_head=True)
    assert (blank.box_index, blank.face_visible) == (0, False)
    assert (same.box_index, same.face_visible, same.angles()) == (1, True, face.angles())
    assert blank.sigma_deg > 4 * face.sigma_deg
    camera = Camera.from_fov(60, 320, 240)
    placed, _ = estimator.estimate(picture, boxes=boxes, assume_head=True, camera=camera)
    assert placed.position_mm[0] > 0
    with pytest.raises(UsageError, match="boxes"):
        estimator.estimate(picture, assume_head=True)
    with pytest.raises(InputError, match="outside"):
        estimator.estimate(picture, boxes=[(400, 0, 50, 50)], assume_head=True)


def test_the_whole_head_network_rests_while_faces_are_in_view(monkeypatch):
    monkeypatch.delattr(headwise.Estimator, "follow_head")
    assert ids(as_it_goes(shot(0) + [scene()] * 3))[9:11] == [[0], []]
