"""`headwise.draw` and `--annotate`."""

import tracemalloc
from itertools import combinations

import av
import cv2
import numpy as np
import pytest
from commands import call
from ffmpeg_tool import PATTERN, ffmpeg, first_frame, make, needs_ffmpeg, probe
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from support import PORTRAIT, scene, write_video

import headwise
from headwise.io import backlog
from headwise.io.clips import Reader
from headwise.io.video import Video
from headwise.reports.annotation import Annotations
from headwise.reports.drawing import AXIS_COLOURS
from headwise.reports.labels import place_labels

CLIP = [scene((150 + 2 * n, 120, 100, 3 * n)) for n in range(8)]


def copy_of(path, target, heads=()):
    (clip,) = Reader(colour=True).clips([str(path)])
    with Annotations(target, [clip]).writing(clip) as write:
        for frame in clip.read():
            write(frame.without_pixels(), heads)
    return target


def test_draw_copies_and_keeps_the_channel_order(clean_head):
    before = PORTRAIT.copy()
    drawn = headwise.draw(before, [clean_head])
    assert np.array_equal(before, PORTRAIT)
    assert all((drawn == colour).all(2).any() for colour in AXIS_COLOURS)
    assert np.array_equal(
        headwise.draw(before[..., ::-1], [clean_head], bgr=True)[..., ::-1], drawn
    )
    assert np.array_equal(headwise.draw(Image.fromarray(before), iter([clean_head])), drawn)
    assert headwise.draw(before[..., 0], []).shape == PORTRAIT.shape


class Boxed:
    track_id = 12

    def __init__(self, *box):
        self.box = box

    def angles(self):
        return -45, 12, -8


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


@given(st.lists(st.tuples(*[st.floats(-40, 400)] * 2, st.floats(8, 200)), max_size=25))
def test_labels_cover_no_face_and_no_label(squares):
    labels = place_labels([Boxed(x, y, side, side) for x, y, side in squares], 400, 300)
    corners = [label.corners for label in labels]
    assert all(min(c) >= 0 and c[2] <= 400 and c[3] <= 300 for c in corners)
    assert not any(overlap(a, b) for a, b in combinations(corners, 2))
    assert not any(overlap(c, (x, y, x + s, y + s)) for c in corners for x, y, s in squares)


def test_a_crowd_is_labelled_with_its_angles():
    heads = [Boxed(10 + 62 * x, 5 + 85 * y, 40, 44) for x in range(10) for y in range(5)]
    labels = place_labels(heads, 640, 480)
    assert len(labels) == 50
    assert all("-45" in "".join(label.text.lines) for label in labels)


@pytest.mark.parametrize("name", ["a.mp4", "large.jpg"])
def test_drawing_changes_no_row(tmp_path, name):
    path, plain, drawing = tmp_path / name, tmp_path / "plain.csv", tmp_path / "drawing.csv"
    if name == "a.mp4":
        write_video(path, CLIP)
    else:
        Image.fromarray(PORTRAIT).resize((1700, 2000)).save(path)
    call("estimate", path, "-o", plain)
    call("estimate", path, "-o", drawing, "--annotate", tmp_path / "drawn")
    assert "line_of_sight" in plain.read_text()
    assert plain.read_text() == drawing.read_text()


@needs_ffmpeg
@pytest.mark.parametrize(
    "options",
    [
        "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv",
        "-pix_fmt yuvj422p -colorspace bt470bg -color_range pc",
        "-pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 "
        "-color_trc arib-std-b67 -color_range tv",
    ],
)
def test_colours_and_their_tags_are_kept(tmp_path, clean_head, options):
    source = make(tmp_path / "a.mp4", f"-s 512x600 -aspect 512:600 -frames:v 1 {options}")
    drawn = copy_of(source, tmp_path / "drawn.mp4", [clean_head])
    for tag in ("color_space", "color_range", "color_primaries", "color_transfer"):
        assert probe(drawn)[0].get(tag) == probe(source)[0].get(tag)
    expected = headwise.draw(shown := first_frame(source), [clean_head])
    error = cv2.absdiff(first_frame(drawn), expected)
    assert np.median(error) <= 1
    assert error[(expected != shown).any(2)].mean() < 20


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options", "target"),
    [
        ("a.mp4", "", "b.mp4"),
        ("a.mkv", "-c:a aac -output_ts_offset 3", "b.mov"),
        ("a.mov", "-c:a pcm_s16le", "b.mkv"),
        ("a.wmv", "", "b.mp4"),
        ("a.ts", "", "b.mp4"),
        ("a.avi", "-c:v libx264 -bf 0", "b.mp4"),
    ],
)
def test_sound_is_kept_in_step(tmp_path, name, options, target):
    beep = "-f lavfi -i sine=duration=0.5,adelay=1000"
    source = make(
        tmp_path / name, f"-vsync passthrough {options}", f"-itsoffset 0.48 {PATTERN} {beep}"
    )

    def beep_times(path):
        with av.open(path, container_options={"fflags": "-genpts"}) as file:
            first = next(file.decode(video=0))
            start_s = float(first.best_effort_timestamp * first.time_base)
        with av.open(path) as file:
            frames = (frame for frame in file.decode(audio=0) if frame.time is not None)
            loud = [f.time - start_s for f in frames if f.to_ndarray().max() > 0.05]
        return loud[0], loud[-1]

    drawn = copy_of(source, tmp_path / target)
    assert beep_times(drawn) == pytest.approx(beep_times(source), abs=0.045)


def test_uneven_times_are_kept(tmp_path):
    times = [0, 0.04, 0.08, 0.12, 0.16, 0.2, 1.4, 1.9]
    drawn = copy_of(write_video(tmp_path / "a.mkv", CLIP, times), tmp_path / "b.mp4")
    with Video(drawn) as video:
        assert [time_s for time_s, _ in video] == pytest.approx(times)


@needs_ffmpeg
def test_a_change_of_size_and_odd_sides(tmp_path):
    path = make(tmp_path / "a.h264", "-s 175x143 -aspect 175:143 -pix_fmt yuv444p -frames:v 2")
    path.write_bytes(path.read_bytes() + ffmpeg(f"{PATTERN} -s 64x128 -aspect 1:2 -f h264 -"))
    with Video(copy_of(path, tmp_path / "b.mp4")) as video:
        frames = [pixels for _, pixels in video]
    assert (len(frames), frames[-1].shape) == (27, (144, 176))
    assert frames[-1][:, :48].max() < 25 < frames[-1][:, 56:120].mean()


def test_pictures_that_wait_take_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_BACKLOG_BYTES", 1_000_000)
    for number in range(40):
        cv2.imwrite(tmp_path / f"{number}.bmp", np.full((500, 500), number, np.uint8))
    (clip,) = Reader(fps=120, colour=True).clips([str(tmp_path)])
    next(clip.read())  # imports
    tracemalloc.start()
    waiting = [frame.without_pixels() for frame in clip.read()]
    assert [frame.picture()[0, 0] for frame in waiting] == list(range(40))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000  # of ten million in all


def test_a_stack_keeps_its_pages_and_a_photo_its_profile(tmp_path):
    first, *rest = map(Image.fromarray, CLIP)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=rest)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    first.save(tmp_path / "photo.jpg", icc_profile=profile)
    first.save(tmp_path / "single.tif")
    call("estimate", tmp_path, "--annotate", tmp_path / "drawn")
    with Image.open(tmp_path / "drawn/stack.tif") as stack:
        assert stack.n_frames == len(CLIP)
    with Image.open(tmp_path / "drawn/photo.jpg") as photo:
        assert photo.info["icc_profile"] == profile


def test_a_video_that_cannot_be_drawn_costs_only_itself(tmp_path):
    write_video(tmp_path / "a.mkv", [np.zeros((2, 17_000, 3), np.uint8)], codec="ffv1")
    write_video(tmp_path / "b.mp4", CLIP)
    call("estimate", tmp_path, "--annotate", tmp_path / "drawn", status=1)
    assert [path.name for path in (tmp_path / "drawn").iterdir()] == ["b.mp4"]


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "depth"])
def test_animations_and_depth_become_video(tmp_path, name):
    first, *rest = map(Image.fromarray, CLIP)
    if name == "depth":
        for number in range(len(CLIP)):
            np.save(tmp_path / f"{number}.npy", np.full((61, 81), 900, np.uint16))
    else:
        first.save(tmp_path / name, save_all=True, append_images=rest, duration=40)
    source = ("--depth", tmp_path, "--fps", 25) if name == "depth" else (tmp_path / name,)
    call("estimate", *source, "--annotate", tmp_path / "drawn.mp4")
    with Video(tmp_path / "drawn.mp4") as video:
        assert [time_s for time_s, _ in video] == pytest.approx(np.arange(len(CLIP)) / 25)
