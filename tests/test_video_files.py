"""Video as cameras and programs write it, read as ffmpeg and players do."""

import av
import cv2
import numpy as np
import pytest
from ffmpeg_tool import PATTERN, ffmpeg, first_frame, make, needs_ffmpeg
from hypothesis import given
from hypothesis import strategies as st
from support import scene, write_video

from headwise import Camera, InputError
from headwise.errors import TruncatedError
from headwise.io.clips import Reader
from headwise.io.clock import Clock
from headwise.io.frames import Rig
from headwise.io.video import Video

pytestmark = needs_ffmpeg
TONE = "-f lavfi -i sine=duration=2.5"


def read(path, **options):
    (clip,) = Reader(**options).clips([str(path)])
    return list(clip.read())


def times(path, **options):
    return [frame.time_s for frame in read(path, **options)]


def alike(pixels, shown):
    grey = cv2.cvtColor(shown, cv2.COLOR_RGB2GRAY)
    return pixels.shape == grey.shape and np.corrcoef(pixels.ravel(), grey.ravel())[0, 1] > 0.97


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"a.{suffix}", "") for suffix in ("vob", "asf", "3g2", "mpg", "m2v", "flv", "mxf")),
        *((f"a.{suffix}", "") for suffix in ("ogv", "nut", "m2ts", "wtv", "rm", "y4m", "h264")),
        ("b_frames.avi", "-c:v libx264"),
        ("xvid.avi", "-c:v mpeg4 -bf 2"),
        ("fragments.mp4", "-movflags frag_keyframe+empty_moov"),
        ("late.mp4", "-output_ts_offset 5"),
        ("late.mkv", "-output_ts_offset 5"),
        ("late.flv", "-output_ts_offset 5"),
        ("bottom_up.avi", "-c:v amv"),
        ("yuyv.avi", "-c:v rawvideo -pix_fmt yuyv422"),
        ("bgr.avi", "-c:v rawvideo -pix_fmt bgr24"),
        ("palette.mov", "-c:v png -pix_fmt pal8"),
        ("ictcp.mkv", "-pix_fmt yuv420p10le -colorspace ictcp"),
    ],
)
def test_containers_and_layouts(tmp_path, name, options):
    path = make(tmp_path / name, options)
    frames = read(tmp_path, colour=True)  # found in its folder
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(25) / 25, abs=1e-3)
    assert alike(frames[0].image, shown := first_frame(path))
    assert alike(frames[0].picture().planes().yuv[0], shown)
    assert alike(cv2.cvtColor(frames[0].picture().rgb(), cv2.COLOR_RGB2GRAY), shown)


@pytest.mark.parametrize("suffix", ["avi", "wmv", "mp4", "mkv", "flv", "ts", "ogv", "mpg"])
@pytest.mark.parametrize("delay", [0, 1])
def test_sound_that_starts_earlier_or_lasts_longer_is_no_damage(tmp_path, suffix, delay):
    source = f"-itsoffset {delay} {PATTERN} {TONE}"
    path = make(tmp_path / f"a.{suffix}", "-vsync passthrough", source)
    assert len(read(path)) == 25


def test_a_still_ending_is_no_damage(tmp_path):
    still = "-f lavfi -i color=size=64x64:rate=25:duration=2"  # Theora repeats by empty packets
    assert times(make(tmp_path / "a.ogv", source=still))[:2] == pytest.approx([0, 0.48])


@pytest.mark.parametrize("suffix", ["ts", "mpg"])
@pytest.mark.parametrize("offset", [0, 1, 3600])
def test_joined_recordings_carry_on(tmp_path, suffix, offset):
    first = make(tmp_path / f"1.{suffix}", "-c:v mpeg2video -output_ts_offset 1")
    second = make(tmp_path / f"2.{suffix}", f"-c:v mpeg2video -output_ts_offset {1 + offset}")
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert times(first) == pytest.approx(np.arange(50) / 25, abs=1e-3)


@pytest.mark.parametrize("suffix", ["wmv", "ogv", "ts", "m2ts", "flv", "mkv", "avi"])
def test_a_cut_file_with_sound_is_still_noticed(tmp_path, suffix):
    source = f"{PATTERN.replace('duration=1', 'duration=3')} {TONE}"
    path = make(tmp_path / f"a.{suffix}", source=source)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 | 1])
    with pytest.raises(TruncatedError, match=path.name):
        read(path)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.mov", "-timecode 01:00:00:00 -movflags faststart", "should last 1.00 s"),
        ("a.avi", "", "end is missing"),
        ("a.wmv", "", "end is missing"),
    ],
)
def test_a_cut_between_frames_is_noticed(tmp_path, name, options, cause):
    path = make(tmp_path / name, options)
    with av.open(path) as file:
        end = [packet.pos for packet in file.demux(video=0)][8] - 8 * (name == "a.avi")
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(TruncatedError, match=cause):
        read(path)


def test_lost_packets_in_a_broadcast_are_damage(tmp_path):
    path = make(tmp_path / "a.ts", "-c:v libx264 -crf 5")
    content = path.read_bytes()
    path.write_bytes(content[: 188 * 200] + content[188 * 203 :])
    with pytest.raises(TruncatedError):
        read(path)


@pytest.mark.parametrize("name", ["a.h264", "a.hevc"])
def test_a_bare_stream_has_its_own_rate_or_the_one_given(tmp_path, name):
    path = make(tmp_path / name, "-r 60 -frames:v 6 -x265-params log-level=none")
    assert times(path) == pytest.approx(np.arange(6) / 60)
    assert times(path, fps=10) == pytest.approx(np.arange(6) / 10)


def test_a_rate_is_never_made_up_nor_ignored(tmp_path):
    bare, timed = make(tmp_path / "a.mjpeg"), make(tmp_path / "a.mp4")
    with pytest.raises(InputError, match=r"a\.mjpeg: states no frame rate"):
        read(bare)
    with pytest.raises(InputError, match="states no frame rate"):
        read(make(tmp_path / "a.hevc", "-x265-params log-level=none:vui-timing-info=0"))
    assert times(bare, fps=5)[-1] == pytest.approx(4.8)
    with pytest.raises(InputError, match=r"a\.mp4: has its own times"):
        read(timed, fps=60)
    assert len(read(timed, fps=25)) == 25


@pytest.mark.parametrize(
    ("degrees", "mirrored"),
    [(d, m) for d in (0, 90, 180, -90) for m in (False, True)] + [(30, False)],
)
def test_display_matrices(tmp_path, degrees, mirrored):
    path = write_video(
        tmp_path / "a.mp4",
        [scene((60, 40, 50, 20), size=(160, 96), background=0)] * 2,
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    last = read(path, colour=True)[-1]
    assert alike(last.image, shown := first_frame(path))
    assert alike(last.picture().planes().yuv[0], shown)


@pytest.mark.parametrize("layout", ["gray16le", "rgb48le"])
def test_ten_bits_of_data_in_sixteen(tmp_path, layout):
    picture = scene((60, 40, 50, 20), size=(160, 96))
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    (tmp_path / "raw").write_bytes(((grey if "gray" in layout else picture) * np.uint16(4)).data)
    source = f"-f rawvideo -pix_fmt {layout} -s 160x96 -i {tmp_path / 'raw'}"
    (frame,) = read(make(tmp_path / "a.mkv", "-c:v ffv1", source))
    assert frame.image == pytest.approx(grey * (frame.image.max() / grey.max()), abs=2)
    assert frame.image.max() >= grey.max()


def test_ycgco_has_its_own_colours(tmp_path):
    red = "-f lavfi -i color=size=64x64:duration=0.1,format=yuv420p,lutyuv=64:64:255"
    path = make(tmp_path / "a.mp4", "-colorspace ycgco -color_range pc", red)
    with Video(path, colour=True) as video:
        assert next(iter(video))[1][9, 9].tolist() == pytest.approx((255, 0, 0), abs=3)


@pytest.mark.parametrize("size", [(), (176, 144)])
def test_frames_keep_their_own_size_and_the_camera_follows(tmp_path, size):
    path = make(tmp_path / "1.ts", "-c:v libx264")
    larger = make(tmp_path / "2.ts", "-c:v libx264 -s 352x288")
    path.write_bytes(path.read_bytes() + larger.read_bytes())
    frames = read(path, rig=Rig(Camera(200, 200, 87.5, 71.5, *size)))
    assert [(f.image.shape, f.camera.fx) for f in frames] == (
        [((144, 176), 200)] * 25 + [((288, 352), 400)] * 25
    )


def test_a_cover_is_no_video_and_a_second_video_is_not_passed_over(tmp_path):
    cover = make(tmp_path / "cover.png", "-frames:v 1 -s 32x32")
    both = f"-i {cover} {PATTERN} -map 0 -map 1 -c:v:0 copy -disposition:v:0 attached_pic"
    assert len(read(make(tmp_path / "a.mp4", source=both))) == 25
    with pytest.raises(InputError, match="holds 2 videos"):
        read(make(tmp_path / "dashcam.ts", "-map 0 -map 0"))


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", ""), ("a.mkv", ""), ("a.ts", ""), ("a.mov", "-c:v mjpeg"), ("a.avi", "")],
)
def test_a_lower_rate_gives_the_same_frames_under_their_own_numbers(tmp_path, name, options):
    path = make(tmp_path / name, options, PATTERN.replace("25", "30"))
    every, some = read(path), read(path, rate=10)
    assert [frame.index for frame in some] == list(range(0, 30, 3))
    for frame in some:
        assert frame.time_s == every[frame.index].time_s
        assert np.array_equal(frame.image, every[frame.index].image)


def test_a_lower_rate_leaves_frames_undecoded(tmp_path):
    path = make(tmp_path / "a.mp4", "-r 30 -x264-params b-adapt=0")
    container = av.open(path)
    with Video("a", threads=1, container=container) as video:
        assert len(list(video.frames(rate=5))) == 5
        assert container.streams.video[0].codec_context.frame_num < 22


def test_a_clean_cut_is_no_damage(tmp_path):
    whole = make(tmp_path / "a.mp4", "-g 10 -x264-params open-gop=1")
    ffmpeg("-ss 0.5 -i {} -c copy {}", whole, tmp_path / "cut.mp4")
    assert len(read(tmp_path / "cut.mp4")) == 12


@given(st.lists(st.tuples(st.none() | st.floats(-50, 50), st.booleans()), min_size=1))
def test_times_start_at_zero_and_only_go_forwards(stamps):
    clock = Clock(10)
    ticks = [clock.tick(stamp and round(stamp, 3), 0.04, is_key) for stamp, is_key in stamps]
    assert ticks[0] == 0
    assert (np.diff(ticks) > 0).all()
