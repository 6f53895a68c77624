import contextlib
import struct
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from support import PORTRAIT, apart, scene, write_video

from headwise import Camera, Estimator, InputError, UsageError
from headwise.errors import TruncatedError
from headwise.io import listing
from headwise.io.clips import Reader
from headwise.io.depth import as_depth_mm, parse_biwi_depth
from headwise.io.video import Video

PICTURE, GREY = Image.fromarray(PORTRAIT), cv2.cvtColor(PORTRAIT, cv2.COLOR_RGB2GRAY)
CLIP = [scene((150 + n, 120, 100, 15)) for n in range(50)]


def sideways(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = PICTURE.transpose(Image.Transpose.ROTATE_90)
    if path.suffix == ".heic":
        turned = pillow_heif.from_pillow(turned)
    turned.save(path, exif=exif.tobytes(), **({} if path.suffix == ".tif" else {"quality": 95}))


def infrared(bits):
    def save(path):
        pixels = GREY.astype(np.uint16) << (bits - 8)
        pixels[::97, ::89] = 65535  # hot pixels
        Image.fromarray(pixels).save(path)

    return save


FORMS = {
    "exif.jpg": sideways,
    "exif.heic": sideways,
    "exif.tif": sideways,
    "a.HEIC": lambda path: pillow_heif.from_pillow(PICTURE).save(path, quality=95),
    "exif.webp": sideways,
    "cmyk.jpg": lambda path: PICTURE.convert("CMYK").save(path, quality=95),
    "alpha.png": lambda path: PICTURE.convert("RGBA").save(path),
    "grey alpha.png": lambda path: PICTURE.convert("LA").save(path),
    "palette.png": lambda path: PICTURE.quantize().save(path),
    "16.png": infrared(16),
    "12.tiff": infrared(12),
    "10.png": infrared(10),
    "colour16.png": lambda path: cv2.imwrite(path, PORTRAIT[..., ::-1].astype(np.uint16) * 257),
    "colour12.png": lambda path: cv2.imwrite(path, PORTRAIT[..., ::-1].astype(np.uint16) * 16),
    **{
        f"colour10.{suffix}": lambda path: cv2.imwrite(path, PORTRAIT[..., ::-1] * np.uint16(4))
        for suffix in ("png", "tif", "ppm")
    },
    "a.avif": lambda path: PICTURE.save(path, quality=90),
    "Ünï, 写真 1.JPG": lambda path: PICTURE.save(path, quality=95),
    "50 megapixels.jpg": lambda path: PICTURE.resize((6528, 7650), Image.Resampling.BILINEAR).save(
        path
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_photos_as_people_have_them(tmp_path, monkeypatch, estimator, clean_head, name):
    Image.init()
    monkeypatch.delitem(Image.OPEN, "HEIF", raising=False)  # imageio registers pillow-heif's
    monkeypatch.setattr(Image, "ID", [kind for kind in Image.ID if kind != "HEIF"])
    FORMS[name](tmp_path / name)
    (head,) = estimator.estimate(tmp_path / name)
    assert apart(head, clean_head) < 1.5
    with Image.open(tmp_path / name) as opened:
        assert apart(estimator.estimate(opened)[0], head) < 0.01
        assert opened.format != "HEIF" or type(opened).__module__.startswith("pi_heif")


@pytest.mark.parametrize(
    "array",
    [
        GREY,
        GREY[..., None],
        GREY / 255,
        PORTRAIT.astype(np.float32),
        PORTRAIT / 127.5 - 1,
        PORTRAIT.astype(np.int64),
        np.dstack((PORTRAIT, GREY * 0)),
        np.asfortranarray(PORTRAIT),
        np.repeat(PORTRAIT, 2, 1)[:, ::2],
        PORTRAIT[::-1].copy()[::-1],
    ],
)
def test_arrays_as_people_have_them(estimator, clean_head, array):
    assert apart(estimator.estimate(array)[0], clean_head) < 0.7


def test_what_is_transparent_is_not_seen(estimator):
    alpha = np.zeros(GREY.shape, np.uint8)
    alpha[-20:] = 255
    assert estimator.estimate(np.dstack((PORTRAIT, alpha))) == []


def test_bgr(estimator, clean_head):
    assert estimator.estimate(PORTRAIT[..., ::-1], bgr=True)[0].angles() == clean_head.angles()
    assert apart(estimator.estimate(PORTRAIT[..., ::-1])[0], clean_head) < 2


@pytest.mark.parametrize("model", ["default", "svr"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 2), (13, 7, 3)])
def test_odd_shapes_are_empty(model, shape):
    assert Estimator(model).estimate(np.zeros(shape, np.uint8)) == []


@pytest.mark.parametrize(
    "bad", [np.zeros((0, 5)), np.zeros((3, 50, 50)), np.zeros(9), [[1]], None, "gone.jpg"]
)
def test_what_is_no_picture(estimator, bad):
    with pytest.raises(InputError):
        estimator.estimate(bad)


@pytest.mark.parametrize("size", [(512, 600), (2048, 2400)])
def test_a_truncated_photo_is_named(tmp_path, estimator, size):
    PICTURE.resize(size).save(tmp_path / "half.jpg")
    (tmp_path / "half.jpg").write_bytes((tmp_path / "half.jpg").read_bytes()[:9000])
    with pytest.raises(InputError, match=r"half\.jpg: .*truncated"):
        estimator.estimate(tmp_path / "half.jpg")


def squeeze(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(2, 1)


VIDEOS = {
    "phone.mp4": lambda p: write_video(
        p, [np.rot90(f) for f in CLIP], prepare=lambda s: s.set_display_rotation(-90)
    ),
    "upside down.MOV": lambda p: write_video(
        p, [np.rot90(f, 2) for f in CLIP], prepare=lambda s: s.set_display_rotation(180)
    ),
    "10 bit.mkv": lambda p: write_video(p, CLIP, pix_fmt="yuv420p10le"),
    "anamorphic.mp4": lambda p: write_video(
        p, [cv2.resize(f, (160, 240)) for f in CLIP], prepare=squeeze
    ),
    "odd.mp4": lambda p: write_video(p, [f[:239, :317] for f in CLIP], pix_fmt="yuv444p"),
    "browser.webm": lambda p: write_video(p, CLIP, codec="libvpx", live="1"),
    "old.avi": lambda p: write_video(p, CLIP, codec="mjpeg", pix_fmt="yuvj420p"),
    "camcorder.ts": lambda p: write_video(p, CLIP),
    "a.gif": lambda p: Image.fromarray(CLIP[0]).save(
        p, append_images=map(Image.fromarray, CLIP[1:]), duration=40, save_all=True
    ),
}


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("name", VIDEOS)
def test_video_as_people_have_it(tmp_path, estimator, name, colour):
    VIDEOS[name](tmp_path / name)
    with Video(tmp_path / name, colour) as video:
        times, frames = zip(*video, strict=True)
    assert times == pytest.approx(np.arange(50) / 25)
    (head,), (clean,) = estimator.estimate(frames[20]), estimator.estimate(CLIP[20])
    assert apart(head, clean) < 2.5
    assert head.box == pytest.approx(clean.box, abs=3)


def test_variable_frame_rate(tmp_path):
    times = [0, 0.02, 0.1, 0.5, 0.52, 2.0]
    with Video(write_video(tmp_path / "v.mkv", CLIP[:6], times)) as video:
        assert [time_s for time_s, _ in video] == pytest.approx(times)


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv", "v.avi", "v.gif"])
def test_a_truncated_video_gives_what_it_has_and_says_so(tmp_path, name):
    path, read = tmp_path / name, []
    if name == "v.gif":
        VIDEOS["a.gif"](path)
    else:
        write_video(
            path, CLIP, codec="mpeg4", **({"movflags": "faststart"} if name == "v.mp4" else {})
        )
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with Video(path) as video, pytest.raises(TruncatedError, match=name):
        read.extend(video)
    assert 15 < len(read) < 50


def test_a_playlist_under_a_videos_name_opens_nothing(tmp_path):
    write_video(tmp_path / "other.mp4", CLIP[:3])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match=r"list\.mp4"):
        Video(tmp_path / "list.mp4")


def biwi_bytes(depth):
    content, flat, at = struct.pack("<ii", *depth.shape[::-1]), depth.ravel(), 0
    while at < flat.size:
        empty = next((n for n, value in enumerate(flat[at:]) if value), flat.size - at)
        filled = next(
            (n for n, value in enumerate(flat[at + empty :]) if not value), flat.size - at - empty
        )
        content += (
            struct.pack("<ii", empty, filled) + flat[at + empty :][:filled].astype("<i2").tobytes()
        )
        at += empty + filled
    return content


depth_maps = arrays(
    np.int16,
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    elements=st.sampled_from([0, 700, 901]),
)


@given(depth_maps)
def test_biwi_depth_round_trip(depth):
    assert np.array_equal(parse_biwi_depth(biwi_bytes(depth)), depth)


@given(depth_maps, st.integers(0, 200), st.binary(max_size=6))
def test_damaged_biwi_depth_is_read_or_refused(depth, at, junk):
    content = biwi_bytes(depth)
    with pytest.raises(InputError):
        parse_biwi_depth(content[: at % len(content)])
    with contextlib.suppress(InputError):
        assert parse_biwi_depth(content[:at] + junk + content[at + len(junk) :]).ndim == 2


@given(
    st.sampled_from([".json", ".yaml", ".xml", ".cal"]),
    st.text(alphabet='{}[]<>/:,"-.% \n0123fxycKD', max_size=60),
)
def test_junk_calibrations_are_refused(tmp_path_factory, suffix, text):
    path = tmp_path_factory.getbasetemp() / f"junk{suffix}"
    path.write_text(text)
    with pytest.raises(InputError, match="junk"):
        Camera.load(path)


def test_depth_files(tmp_path):
    depth = np.random.default_rng(0).integers(400, 3000, (30, 40)).astype(np.uint16)
    depth[:5] = 0
    Image.fromarray(depth).save(tmp_path / "d.png")
    Image.fromarray(depth).save(tmp_path / "d.TIFF")
    Image.fromarray((depth / 1000).astype(np.float32)).save(tmp_path / "metres.tif")
    np.save(tmp_path / "d.npy", np.where(depth > 0, depth / 1000, np.nan))
    np.save(tmp_path / "big endian.npy", depth.astype(">u2"))
    (tmp_path / "12 bit.pgm").write_bytes(b"P5 40 30 4095\n" + depth.astype(">u2").tobytes())
    (tmp_path / "text.pgm").write_text(f"P2 40 30 8000 {' '.join(map(str, depth.ravel()))}\n")
    (tmp_path / "d.bin").write_bytes(biwi_bytes(depth))
    for path in tmp_path.iterdir():
        assert as_depth_mm(path) == pytest.approx(depth, abs=0.01)


@pytest.mark.parametrize(
    "depth",
    [
        np.full((9, 9), 90, np.uint8),
        np.full((9, 9), 85),
        np.full((9, 9), 85.0),
        np.linspace(0, 1, 81).reshape(9, 9),
    ],
)
def test_ambiguous_depth_units(depth):
    with pytest.raises(InputError, match=r"ambiguous units.*depth_scale"):
        as_depth_mm(depth)
    assert as_depth_mm(depth, 10).max() == pytest.approx(10 * float(depth.max()))


def test_depth_that_does_not_fit(estimator):
    with pytest.raises(InputError, match="40x20 does not match its 512x600"):
        estimator.estimate(PORTRAIT, depth=np.full((20, 40), 900))
    with pytest.raises(InputError, match="needs depth"):
        Estimator("svr-rgbd").estimate(PORTRAIT)
    with pytest.raises(InputError, match="needs a picture"):
        Estimator("svr").estimate(depth=np.full((20, 40), 900))


def test_folders_are_in_natural_order_without_strays(tmp_path):
    for name in ("f10.jpg", "F2.PNG", "f1.jpg", ".DS_Store", "._f1.jpg", "Thumbs.db", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in listing.expand(str(tmp_path))] == ["f1.jpg", "F2.PNG", "f10.jpg"]
    assert [path.name for path in listing.expand(f"{tmp_path}/*.jpg")] == ["f1.jpg", "f10.jpg"]


def test_depth_pairs_by_frame_name():
    pictures = [Path(name) for name in ("frame_001_rgb.png", "frame_002_rgb.png", "color-10.jpg")]
    depths = [Path("depth10.npy"), Path("frame_001_depth.bin")]
    assert listing.pair_with_depth(pictures, depths) == [depths[1], None, depths[0]]
    with pytest.raises(InputError, match="same frame"):
        listing.pair_with_depth(pictures, [*depths, Path("0010.png")])
    with pytest.raises(InputError, match="no depth file"):
        listing.pair_with_depth(pictures, [Path("77.png")])


def test_one_picture_takes_a_named_depth_file_but_not_a_folders_only_one(tmp_path):
    (tmp_path / "depth").mkdir()
    picture, depth = tmp_path / "18.jpg", tmp_path / "depth" / "24.png"
    picture.touch()
    depth.touch()
    assert listing.with_depth([picture], str(depth)) == [(picture, depth)]
    for source in (depth.parent, depth.parent / "*.png"):
        with pytest.raises(InputError, match="no depth file shares"):
            listing.with_depth([picture], str(source))


def test_files_passed_over_are_counted_by_suffix():
    names = ["a.VOB", "b.jpg", "c.RAW", "d.raw", ".DS_Store", "notes"]
    assert listing.passed_over(names) == {".raw": 2, "no suffix": 1}


@pytest.mark.parametrize("value", [0, -1, float("inf"), float("nan")])
@pytest.mark.parametrize("option", ["fps", "rate"])
def test_impossible_rates_are_refused(option, value):
    with pytest.raises(UsageError, match=option):
        Reader(**{option: value})


def test_webcam(monkeypatch):
    class Capture:
        def __init__(self, number):
            self.frames = [CLIP[0][..., ::-1].copy()] * 3 if number == 1 else []

        def isOpened(self):
            return bool(self.frames)

        def read(self):
            return (True, self.frames.pop()) if self.frames else (False, None)

        def set(self, *setting):
            pass

        def release(self):
            released.append(True)

    released, frames = [], []
    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    present, absent = Reader().clips(["webcam:1", "webcam"])
    with pytest.raises(InputError, match="stopped"):
        frames.extend(present.read())
    with pytest.raises(InputError, match="no such camera"):
        next(absent.read())
    assert np.array_equal(frames[2].image, CLIP[0])
    assert frames[2].time_s > frames[0].time_s
    assert len(released) == 2
