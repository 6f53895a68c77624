"""Recordings of people who move as they are told, as a tracker would report them."""

from typing import NamedTuple

import numpy as np
from motion import ease

from headwise import Camera, Head, Provenance, Recording
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.face import box_of
from headwise.geometry.placement import Placement
from headwise.io.rows import Layout
from headwise.poses.table import PoseTable

CAMERA = Camera.from_fov(60, 640, 480)


class Actor(NamedTuple):
    angles: np.ndarray  # in the camera's axes; NaN while out of view
    place: tuple = (0, 0, 1200)


def turns(times, rest, *moves, length=0.4):
    """Each move is (start, end, yaw, pitch): half way there at its start, and back at its end."""
    angles = np.tile(np.array([*rest, 0.0]), (len(times), 1))
    for start, end, *pose in moves:
        there = ease(times, start - length / 2, length) - ease(times, end - length / 2, length)
        angles[:, :2] += np.outer(there, np.subtract(pose, rest))
    return angles


def hidden(angles, times, start, end):
    return np.where(((times >= start) & (times < end))[:, None], np.nan, angles)


def frames(times, actors, camera=True, noise=0.0):
    """(time, heads) for each frame."""
    rng, tracks = np.random.default_rng(0), []
    for who, (angles, place) in enumerate(actors):
        eyes = np.array(place, float)
        ahead = Placement(rotations.towards(eyes), eyes)
        region, to_sight = ahead.region(CAMERA), rotations.towards(ahead.centre_mm).T
        tracks.append([])
        for matrix in rotations.from_euler(angles + rng.normal(0, noise, angles.shape)):
            seen, head = to_sight @ matrix, None
            if np.isfinite(matrix).all():
                more = {"position_mm": eyes, "reference": "camera"} if camera else {}
                pose = matrix if camera else seen
                head = Head(box_of(region, seen), 1, pose, sigma_deg=2, track_id=who, **more)
                if camera:
                    head.__dict__["_from_sight"] = to_sight.T
            tracks[-1].append(head)
    return [(t, [h for h in heads if h]) for t, *heads in zip(times.tolist(), *tracks, strict=True)]


def recorded(shown, source="talk.mp4"):
    layout, made = Layout(), str(Provenance(size=(640, 480)))
    rows = (
        row
        for index, (time_s, heads) in enumerate(shown)
        for row in layout.rows(Frame(source=source, index=index, time_s=time_s), heads, made)
    )
    return Recording(PoseTable.from_rows(layout.columns, rows))


def record(times, *actors, **options):
    actors = [actor if isinstance(actor, Actor) else Actor(actor) for actor in actors]
    return recorded(frames(times, actors, **options))


def event_f1(truth, events, within_s=0.3):
    """A hit has the right person, kind and target, and both ends in time."""
    left = [event[1:6] for event in events]
    for who, kind, target, start, end in truth:
        for found in left:
            if found[:3] == (who, kind, target) and np.allclose(
                found[3:], (start, end), rtol=0, atol=within_s
            ):
                left.remove(found)
                break
    return 2 * (len(events) - len(left)) / (len(truth) + len(events))
