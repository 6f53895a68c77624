"""Files of several frames, frames in several files, and pictures that are stored turned."""

from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support import PORTRAIT

from headwise import InputError
from headwise.io.clips import Reader
from headwise.io.depth import as_depth_mm
from headwise.io.images import read_image, read_still
from headwise.io.numbering import frame_times

LEVELS = list(range(20, 220, 20))
FRAMES = [Image.new("RGB", (64, 48), (level,) * 3) for level in LEVELS]
PHOTO = Image.fromarray(PORTRAIT[::4, ::4])


def read(path, **options):
    (clip,) = Reader(**options).clips([str(path)])
    return clip, list(clip.read())


def levels(frames):
    return [frame.image.mean() for frame in frames]


@pytest.mark.parametrize("name", ["a.png", "a.apng", "a.webp", "a.avif"])
def test_an_animation_is_a_video(tmp_path, name):
    FRAMES[0].save(tmp_path / name, save_all=True, append_images=FRAMES[1:], duration=[40, 80] * 5)
    clip, frames = read(tmp_path)
    assert clip.timed
    assert levels(frames) == pytest.approx(LEVELS, abs=3)
    assert [frame.time_s for frame in frames[:4]] == pytest.approx([0, 0.04, 0.12, 0.16])
    with pytest.raises(InputError, match="its own times"):
        read(tmp_path, fps=5)


def test_a_tiff_stack_has_every_page_and_times_only_if_given(tmp_path, estimator):
    path = tmp_path / "a.tif"
    FRAMES[0].save(path, save_all=True, append_images=FRAMES[1:])
    clip, frames = read(path)
    assert not clip.timed
    assert [(f.index, f.time_s) for f in frames] == [(index, None) for index in range(10)]
    assert levels(frames) == levels(Reader().sequence([(path, None)]).read()) == LEVELS
    assert read(path, fps=5)[1][-1].time_s == pytest.approx(1.8)
    with pytest.raises(InputError, match=r"a\.tif: holds 10 frames"):
        estimator.estimate(path)
    with pytest.raises(InputError, match="holds 10 depth maps"):
        as_depth_mm(path)


def test_pages_of_deep_colour_or_of_other_sizes_are_frames(tmp_path):
    pictures = [PORTRAIT[::4, ::4], PORTRAIT[::-8, ::8]]
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for picture in pictures:
            file.write(picture * np.uint16(4), photometric="rgb")
    for frame, picture in zip(read(tmp_path)[1], pictures, strict=True):
        assert frame.image == pytest.approx(picture, abs=2)


def marked_pyramid(path):
    with tifffile.TiffWriter(path) as file:
        file.write(np.zeros((8, 8), np.uint8), subfiletype=1)
        file.write(np.asarray(PHOTO))


SMALLER = [PHOTO.reduce(2), PHOTO.reduce(4)]
ONE_PICTURE = {
    "phone.jpg": lambda path: PHOTO.save(path, "MPO", save_all=True, append_images=[PHOTO]),
    "marked.tif": marked_pyramid,
    "unmarked.tif": lambda path: PHOTO.save(path, save_all=True, append_images=SMALLER),
    "phone.heic": lambda path: pillow_heif.from_pillow(PHOTO).save(path, thumbnails=[64]),
}


@pytest.mark.parametrize("name", ONE_PICTURE)
def test_previews_are_not_frames(tmp_path, name):
    ONE_PICTURE[name](tmp_path / name)
    (frame,) = read(tmp_path)[1]
    assert frame.image.shape == read_image(tmp_path / name).shape == (150, 128, 3)


@pytest.mark.parametrize("tag", range(1, 9))
def test_exif_orientations_by_every_decoder(tmp_path, tag):
    exif = Image.Exif()
    exif[274] = tag
    PHOTO.save(tmp_path / "a.png", exif=exif)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "a.png")))
    tags = [(274, "H", 1, tag)]
    tifffile.imwrite(tmp_path / "8.tif", np.asarray(PHOTO), extratags=tags)
    tifffile.imwrite(tmp_path / "16.tif", np.asarray(PHOTO) * np.uint16(257), extratags=tags)
    for name in ("a.png", "8.tif", "16.tif"):
        assert np.array_equal(read_image(tmp_path / name), shown), name


def test_a_large_jpeg_is_decoded_to_grey_and_its_colour_on_demand(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    PHOTO.resize((1600, 2000)).save(tmp_path / "a.jpg", exif=exif)
    grey, colour, _ = read_still(tmp_path / "a.jpg")
    assert grey.shape == (1600, 2000)
    assert cv2.absdiff(grey, cv2.cvtColor(colour(), cv2.COLOR_RGB2GRAY)).mean() < 0.2
    with (tmp_path / "a.jpg").open("ab") as file:
        file.write(b"a phone's trailer")
    assert np.array_equal(read_still(tmp_path / "a.jpg").pixels, grey)


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        ("1 2 3 26", (0, 1, 2, 25)),
        ("f1 f26", (0, 25)),
        ("1.0 1.033 1.1", (0, 1, 3)),
        ("t0.9 t0.933333 t1 t1.066667", (0, 1, 3, 5)),
        ("1305031102.175304 1305031102.208637 1305031102.275304", (0, 1, 3)),
        ("c_1612345678000.5 c_1612345678033.83 c_1612345678100.5", (0, 1, 3)),
        ("1403636579763555584 1403636579796888917 1403636579863555584", (0, 1, 3)),
        ("0 33 67 100 200", (0, 1, 2, 3, 6)),
        ("f0 f5 f10 f20", (0, 1, 2, 4)),
        ("3.8 3.9 3.10 3.12", (0, 1, 2, 4)),
        ("s1_f009_rgb s1_f010_rgb s1_f012_rgb", (0, 1, 3)),
        ("20240131_235958 20240131_235959 20240201_000000 20240201_000002", (0, 1, 2, 4)),
        ("20240131_235958_9 20240131_235958_10 20240131_235958_12", (0, 1, 3)),
        ("b a c", (0, 1, 2)),
    ],
)
def test_times_follow_the_names(names, frames):
    paths = [Path(f"take 2/{name}.png") for name in names.split()]
    assert frame_times(paths, 30) == pytest.approx(np.divide(frames, 30), abs=1e-3)


@given(st.lists(st.text("0123.-_a", min_size=1, max_size=16), min_size=1, max_size=6))
def test_any_names_get_distinct_times_from_zero(names):
    times = frame_times([Path(f"f{name}.png") for name in names], 30)
    assert min(times) == 0
    assert len(set(times)) == len(names)


def test_a_folder_of_frames_is_read_in_their_true_order(tmp_path):
    for frame, name in zip(FRAMES, ("1.0", "1.033", "1.1"), strict=False):
        frame.save(tmp_path / f"{name}.png")
    frames = read(tmp_path, fps=30)[1]
    assert levels(frames) == LEVELS[:3]
    assert [frame.time_s for frame in frames] == pytest.approx([0, 0.033, 0.1])
    assert levels(read(tmp_path, fps=30, rate=10)[1]) == [20, 60]
