from dataclasses import replace

import numpy as np
import pytest
from acted import Actor, event_f1, frames, hidden, record, recorded, turns
from hypothesis import given
from hypothesis import strategies as st

from headwise import AttentionMonitor, InputError, Recording, UsageError
from headwise.analysis.attention.spells import Spell, spans

TIMES = np.arange(0, 20, 1 / 15)
LEFT, RIGHT = (-400, 0, 1500), (400, 0, 1500)


def expect(events, *truth):
    assert event_f1(truth, events) == 1, events


def watched(shown, **options):
    monitor = AttentionMonitor(**options)
    told = [(t, event) for t, heads in shown for event in monitor.update(heads, t)]
    return told + [(np.inf, event) for event in monitor.finish()]


@pytest.mark.parametrize("rate", [5, 10, 30, 60])
def test_away_is_from_the_usual_direction_and_lasts(rate):
    times = np.arange(0, 20, 1 / rate)
    moves = (2, 3, -20, -15), (5, 9, -20, -15), (11, 14, 58, -15), (16, 18.5, 40, -65)
    events = record(times, turns(times, (40, -15), *moves), noise=0.5).attention()
    expect(events, (0, "away", None, 5, 9), (0, "away", None, 16, 18.5))


def test_the_limits_and_the_usual_direction_can_be_given():
    recording = record(TIMES, turns(TIMES, (50, 0), (5, 6.5, 10, 0)))
    assert recording.attention() == []
    expect(recording.attention(20, 1), (0, "away", None, 5, 6.5))
    both = (0, "away", None, 0, 5), (0, "away", None, 6.5, 20)
    expect(recording.attention(neutral=(10, 0, 0)), *both)
    recording.table["reference"][:] = "neutral"  # the poses were made with a zero of the user's
    expect(recording.attention(), *both)


def test_noise_at_the_threshold_neither_splits_an_event_nor_makes_one():
    events = record(TIMES, turns(TIMES, (0, 0), (5, 12, 31, 0)), noise=2).attention()
    assert event_f1([(0, "away", None, 5, 12)], events, 0.6) == 1
    assert record(TIMES, turns(TIMES, (0, 0), (5, 12, 27, 0)), noise=2).attention() == []


def test_a_face_lost_while_turning_is_away_and_otherwise_unseen():
    angles = hidden(hidden(turns(TIMES, (0, 0), (4, 8, 80, 0)), TIMES, 4, 8), TIMES, 12, 15)
    expect(record(TIMES, angles).attention(), (0, "away", None, 4, 8), (0, "unseen", None, 12, 15))
    # Lost before it reaches the threshold, but on its way there.
    quick = hidden(turns(TIMES, (0, 0), (4, 8, 80, 0)), TIMES, 3.95, 8)
    assert np.nanmax(quick[TIMES < 5, 0]) < 30
    expect(record(TIMES, quick).attention(), (0, "away", None, 4, 8))


def test_someone_who_turns_and_leaves_is_not_away_for_ever():
    times = np.arange(0, 60, 0.2)
    angles = hidden(turns(times, (0, 0), (10, 99, 80, 0)), times, 10.2, 99)
    truth = (0, "away", None, 10, 40.2), (0, "unseen", None, 40.2, 60)
    expect(record(times, angles).attention(), *truth)
    expect([e for _, e in watched(frames(times, [Actor(angles)])) if e.end_s], *truth)


def test_a_face_that_returns_under_a_new_id_keeps_its_usual_direction():
    angles = turns(TIMES, (0, 0), (10, 18, 70, 0))
    actors = [Actor(hidden(angles, TIMES, *span)) for span in ((10.2, 99), (0, 13))]
    truth = (0, "away", None, 10, 13), (1, "away", None, 13, 18)
    expect(record(TIMES, *actors).attention(), *truth)
    expect([e for _, e in watched(frames(TIMES, actors)) if e.end_s], *truth)


def test_rows_without_a_head_may_have_been_dropped():
    whole = record(TIMES, hidden(turns(TIMES, (0, 0)), TIMES, 5, 9))
    expect(Recording(whole.table.heads).attention(), (0, "unseen", None, 5, 9))
    shown = [
        frame for frame in frames(TIMES, [Actor(turns(TIMES, (0, 0)))]) if not 5 < frame[0] < 9
    ]
    expect([e for _, e in watched(shown) if e.end_s], (0, "unseen", None, 5, 9))


def test_zones(tmp_path):
    path = tmp_path / "zones.toml"
    text = 'mirror = { yaw = [-60, -20], pitch = [5, 30] }\r\n["my lap"]\r\npitch = [-90, -20]\r\n'
    path.write_bytes(text.encode("utf-8-sig"))
    moves = (2, 3, -40, 15), (6, 7, -40, -10), (10, 11.5, 10, -40)
    events = record(TIMES, turns(TIMES, (0, 0), *moves)).attention(zones=path)
    expect(events, (0, "zone", "mirror", 2, 3), (0, "zone", "my lap", 10, 11.5))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a,1,2",
        "a = 1",
        "a = {}",
        "a = { yaw = [2, 1] }",
        "a = { yaw = [1] }",
        "a = { yaw = 5 }",
        "a = { yaw = ['1', '2'] }",
        "a = { yaw = [nan, 2] }",
        "a = { pitch = [0, 100] }",
        "a = { yaw = [1, 2], ptich = [1, 2] }",
    ],
)
def test_bad_zones_name_the_file(tmp_path, text):
    (tmp_path / "z.toml").write_text(text)
    with pytest.raises(InputError, match=r"z\.toml: "):
        AttentionMonitor(zones=tmp_path / "z.toml")


@pytest.mark.parametrize("limits", [(0, 2), (180, 2), (np.nan, 2), (30, -1), (30, np.inf)])
def test_bad_limits(limits):
    with pytest.raises(UsageError):
        AttentionMonitor(*limits)


@pytest.mark.parametrize("camera", [True, False])
@pytest.mark.parametrize("turn", [55, 90])
def test_looks_allow_that_heads_turn_less_than_eyes(camera, turn):
    left = turns(TIMES, (0, 0), (2, 6, -turn, 0), (9, 11, turn, 0), (13, 15, -turn, -45))
    right = turns(TIMES, (0, 0), (4, 8, turn, 0), (16, 18, 15, 0))  # last, at the lens
    recording = record(TIMES, Actor(left, LEFT), Actor(right, RIGHT), camera=camera, noise=0.5)
    expect(
        recording.attention(away_deg=170),
        *((0, "looks_at", 1, 2, 6), (1, "looks_at", 0, 4, 8)),
        *((0, "mutual", 1, 4, 6), (1, "mutual", 0, 4, 6)),
    )


def test_a_look_outlasts_poses_that_are_too_unsure_to_tell():
    left = Actor(turns(TIMES, (0, 0), (2, 4, -70, 0), (4, 6, -10, -30), length=0.01), LEFT)
    shown = [
        (t, [replace(looker, sigma_deg=10 if 3.9 < t < 6.05 else 2), other])
        for t, (looker, other) in frames(TIMES, [left, Actor(turns(TIMES, (0, 0)), RIGHT)])
    ]
    expect(recorded(shown).attention(away_deg=170), (0, "looks_at", 1, 2, 6))
    expect([e for _, e in watched(shown, away_deg=170) if e.end_s], (0, "looks_at", 1, 2, 6))


def test_watching_the_screen_over_a_shoulder_is_no_look():
    front, behind = (-200, 0, 900), (100, 0, 1500)
    actors = Actor(turns(TIMES, (0, 0)), front), Actor(turns(TIMES, (18, 0)), behind)
    assert record(TIMES, *actors).attention() == []


def test_of_people_in_a_row_the_nearer_is_looked_at():
    places = [(x, 0, 2500) for x in (-900, -300, 300, 900)]
    actors = [Actor(turns(TIMES, (0, 0)), place) for place in places]
    actors[0] = Actor(turns(TIMES, (0, 0), (2, 5, -70, 0)), places[0])
    actors[2] = Actor(turns(TIMES, (0, 0), (7, 9, 70, 0), (12, 14, -70, 0)), places[2])
    expect(
        record(TIMES, *actors).attention(away_deg=170),
        *((0, "looks_at", 1, 2, 5), (2, "looks_at", 1, 7, 9), (2, "looks_at", 3, 12, 14)),
    )


def test_a_neighbour_whose_small_head_places_them_too_far_is_still_looked_at():
    looker = Actor(turns(TIMES, (0, 0), (2, 6, -58, 0)), (-220, 0, 1900))
    neighbour = Actor(turns(TIMES, (0, 0)), 1.17 * np.array((220, 0, 1900)))
    expect(record(TIMES, looker, neighbour).attention(away_deg=170), (0, "looks_at", 1, 2, 6))


@pytest.mark.parametrize("yaw", range(-64, -71, -1))
def test_a_head_that_points_between_two_people_looks_at_one_at_a_time(yaw):
    places = (-260, 0, 1900), (290, 0, 2130), (650, 0, 1450)
    moves = [turns(TIMES, (0, 0), (2, 12, yaw, 0)), *[turns(TIMES, (0, 0))] * 2]
    shown = frames(TIMES, list(map(Actor, moves, places, strict=True)), noise=0.8)
    live = [event for _, event in watched(shown, away_deg=170) if event.end_s]
    for events in (recorded(shown).attention(away_deg=170), live):
        assert 9.5 < sum(event.end_s - event.start_s for event in events) < 10.5
        assert len(events) <= 2


@pytest.mark.parametrize("camera", [True, False])
def test_a_stream_gives_a_recordings_events_and_tells_each_when_it_counts(camera):
    left = hidden(turns(TIMES, (0, 0), (4, 9, -65, 0), (11, 12, 0, -40)), TIMES, 14, 16)
    right = turns(TIMES, (10, 5), (6, 10, 65, 0), (17, 25, 10, 50))
    shown = frames(TIMES, [Actor(left, LEFT), Actor(right, RIGHT)], camera, noise=1)
    zones = {"desk": {"pitch": (-60, -20)}}
    told, whole = watched(shown, zones=zones, size=(640, 480)), recorded(shown)
    truth = [event[1:6] for event in whole.attention(zones=zones)]
    assert {event[1] for event in truth} == {"away", "zone", "looks_at", "mutual", "unseen"}
    assert event_f1(truth, [event for _, event in told if event.end_s], 0.07) == 1
    alarms = [t - e.start_s for t, e in told if e.event == "away" and e.end_s is None]
    assert alarms == pytest.approx([2, 2, 2], abs=0.07)


def test_a_long_look_away_does_not_become_the_usual_direction_live():
    times = np.arange(0, 40, 0.1)
    monitor = AttentionMonitor()
    for time_s, heads in frames(times, [Actor(turns(times, (20, 0), (5, 99, 20, -50)))]):
        monitor.update(heads, time_s)
    assert [(e.event, round(e.start_s)) for e in monitor.ongoing] == [("away", 5)]
    (ended,) = monitor.update([], 0)  # a step back
    assert (ended.end_s, monitor.ongoing) == (pytest.approx(40), [])
    with pytest.raises(UsageError, match="Tracker"):
        monitor.update([replace(heads[0], track_id=None)], 1)


def test_a_stream_that_starts_turned_finds_the_usual_direction_in_time():
    times = np.arange(0, 80, 0.2)
    shown = frames(times, [Actor(turns(times, (0, 0), (-1, 4, 60, 0), (70, 75, 60, 0)))])
    wrong, right = (event for _, event in watched(shown) if event.end_s)
    assert wrong.end_s < 60
    expect([right], (0, "away", None, 70, 75))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 25)), min_size=1, max_size=30))
def test_every_frame_and_only_the_changes_give_the_same_spans(stretches):
    states = np.repeat(*np.array(stretches).T)
    times, spell = np.arange(len(states)) / 8, Spell(1.0)
    each = [*map(spell.step, times, states, strict=False), spell.finish(len(states) / 8)]
    found = spans(times, states, len(states) / 8, 1.0)
    assert found == [span for span in each if span]
    assert (np.diff(np.ravel(found)) > 0).all()
    assert all(end - start >= 1 for start, end in found)
