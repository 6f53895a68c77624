"""Attention through the whole pipeline, on videos of avatars whose behaviour is known."""

import numpy as np
import pytest
from acted import event_f1, turns
from support import write_video

import headwise
from headwise.geometry import rotations
from headwise.geometry.placement import Placement

CAMERA = headwise.Camera.from_fov(60, 400, 224)
TIMES = np.arange(0, 14, 0.1)
DESK = {"desk": {"pitch": (-90, -20)}}
# Each person's place, and what they do: (start, end, the person they look at or the desk).
SCENES = {
    "two": (
        [(-330, -20, 1250), (330, -20, 1250)],
        [[(2, 5, 1), (9, 11.5, "desk")], [(3.5, 6.5, 0), (12, 13, "desk")]],
    ),
    "three": (
        [(-520, 0, 1350), (0, -40, 1750), (520, 0, 1350)],
        [[(2, 4.6, 2)], [(6, 9, 2), (11, 12.3, 0)], [(3, 4.4, 0), (10, 13, "desk")]],
    ),
    "four": (
        [(-650, 0, 1450), (-260, -50, 1900), (260, -50, 1900), (650, 0, 1450)],
        [[(8, 11, 3)], [(2, 5, 2)], [(3, 6, 1), (10, 11.4, 3)], [(4, 7, "desk"), (9, 12, 0)]],
    ),
}


def acted(places, plans, rng):
    """Each head's angles, and the true events. Heads go 70 to 85% of the way to a person."""
    angles, truth = [], []
    for who, (place, plan) in enumerate(zip(places, plans, strict=True)):
        rest, moves = np.array((np.degrees(np.arctan2(place[0], place[2])) / 2, 0)), []
        for start, end, target in plan:
            if target == "desk":
                pose = np.array((rest[0], -42))
                truth.append((who, "zone", "desk", start, end))
            else:
                x, y, z = np.subtract(places[target], place)
                whole = np.degrees((np.arctan2(-x, -z), np.arctan2(-y, np.hypot(x, z))))
                pose = rest + rng.uniform(0.7, 0.85) * (whole - rest)
                truth.append((who, "looks_at", target, start, end))
                truth += [
                    (who, "mutual", target, max(start, begun), min(end, ended))
                    for begun, ended, other in plans[target]
                    if other == who and min(end, ended) > max(start, begun)
                ]
            if np.linalg.norm(pose - rest) > 30 and end - start >= 2:
                truth.append((who, "away", None, start, end))
            moves.append((start, end, *pose))
        sway = np.sin(TIMES[:, None] * rng.uniform(1, 3, 3) + rng.uniform(0, 6, 3))
        angles.append(turns(TIMES, rest, *moves) + 1.5 * sway)
    return angles, truth


@pytest.fixture(scope="module", params=[0, 1])
def videos(request, data, tmp_path_factory):
    from headwise.research.synthesis.avatars import load_avatars

    avatars, made = load_avatars(data / "heads", test=True), []
    rng = np.random.default_rng(request.param)
    for name, (places, plans) in SCENES.items():
        angles, truth = acted(places, plans, rng)
        cast = [avatars[n] for n in rng.permutation(len(avatars))]
        pictures = [np.full((224, 400, 3), 150, np.uint8) for _ in TIMES]
        for who in sorted(range(len(places)), key=lambda who: -places[who][2]):
            for n, pose in enumerate(rotations.from_euler(angles[who])):
                eyes = places[who] + (np.eye(3) - pose) @ (0, 100, 90)  # it turns about the neck
                pictures[n] = cast[who].draw(pictures[n], Placement(pose, eyes), CAMERA)
        path = tmp_path_factory.mktemp("scenes") / f"{name}.mp4"
        made.append((write_video(path, pictures, TIMES.tolist()), places, truth))
    return made


@pytest.mark.parametrize("fov", [60, None])
def test_event_f1(videos, fov):
    truths, events = [], []
    for path, places, truth in videos:
        recording = headwise.track(path, fov=fov)
        columns = CAMERA.project(np.array(places, float))[:, 0]
        names = {
            track_id: f"{path.stem} {abs(columns - np.median(p['x'] + p['w'] / 2)).argmin()}"
            for track_id, p in recording.table.by_person().items()
        }
        events += [
            e._replace(track_id=names[e.track_id], target=names.get(e.target, e.target))
            for e in recording.attention(zones=DESK)
        ]
        named = {who: f"{path.stem} {who}" for who in range(len(places))}
        truths += [(named[who], kind, named.get(to, to), *span) for who, kind, to, *span in truth]
    score = event_f1(truths, events)
    print(f"fov {fov}: {len(truths)} true events, {len(events)} found, F1 {score:.2f}")
    print(*(e[1:] for e in events if not event_f1(truths, [e])), sep="\n")
    print(*(truth for truth in truths if not event_f1([truth], events)), sep="\n")
    assert score >= 0.9
