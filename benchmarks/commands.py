"""The command line and the live server, whole processes from start to end."""

import os
import shutil
import struct
import subprocess
import sys
from contextlib import nullcontext
from functools import partial

import cv2
from websockets.sync.client import connect

import headwise
from benchmarks.harness import HEADWISE, command, each_ms, one_core, row, seconds
from headwise.io.archive import SHIPPED

_DECODE_ONLY = """
import sys, av
with av.open(sys.argv[1]) as file:
    file.streams.video[0].codec_context.thread_type = "AUTO"
    for frame in file.decode(video=0):
        pass
"""
_DECODE_TO_GREY = """
import sys, pathlib, cv2
for path in pathlib.Path(sys.argv[1]).iterdir():
    cv2.imread(path, cv2.IMREAD_GRAYSCALE)
"""


def _photo(bench, name, width, height):
    cv2.imwrite(bench.scratch / name, bench.frames(width, height, 1)[0][..., ::-1])
    return bench.scratch / name


def _best(*arguments, **options):
    return min(command(*arguments, **options) for _ in range(3))


def startup(bench):
    photo = _photo(bench, "small.jpg", 640, 480)
    row("`--help`", _best("--help")[0], "s")
    took, peak = _best("estimate", photo)
    row("`estimate photo.jpg`", took, "s")
    row("the same, memory", peak, "MB")
    for name in SHIPPED[1:]:
        depth = bench.data / "samples/biwi/01"
        cameras = ("--camera", depth / "rgb.cal", "--depth-camera", depth / "depth.cal")
        source = (depth, "--depth", depth, *cameras) if name == "svr-rgbd" else (photo,)
        row(f"`estimate --model {name}`", _best("estimate", *source, "--model", name)[0], "s")
    took, peak = _best("estimate", _photo(bench, "large.jpg", 8160, 6120))
    row("`estimate`, 50 megapixels", took, "s")
    row("the same, memory", peak, "MB")
    row("`demo`", _best("demo", "-o", bench.scratch / "demo.png")[0], "s")
    data, model = bench.data / "test/biwi_rgbd_11", bench.scratch / "own.headwise"
    recipe = ("--features", "embedding", "--regressor", "rvm")
    row("`train` embedding + RVM, 572 frames", command("train", data, *recipe, "-o", model)[0], "s")
    row(
        "`evaluate`, 979 photos",
        command("evaluate", bench.data / "test/aflw2000_half.parquet")[0],
        "s",
    )


def video(bench):
    clip, table = bench.video("720p.mp4", 1280, 720, 3600), bench.scratch / "out.csv"
    decode = {"program": (sys.executable, "-c", _DECODE_ONLY)}

    def compare(cores):
        alone, took = _best(clip, **decode)[0], _best("estimate", clip, "-o", table)[0]
        row(f"`estimate`, 2 minutes of 720p, {cores}", took, "s", ("decoding", alone))

    compare("all cores")
    with one_core():
        compare("one core")
    every, some = (_best("estimate", clip, "-o", table, *rate)[0] for rate in ((), ("--rate", 10)))
    row("the same with `--rate 10`, all cores", some, "s", ("every frame", every))
    row("`gestures`, the same video", command("gestures", clip)[0], "s")
    short, drawn = bench.video("short.mp4", 1280, 720, 960), bench.scratch / "drawn.mp4"
    took = _best("estimate", short, "--annotate", drawn)[0]
    peer = _best("-y", "-i", short, "-preset", "veryfast", drawn, program=("ffmpeg",))[0]
    row("`estimate --annotate`, 32 s of 720p", took, "s", ("ffmpeg `veryfast`", peer))


def photos(bench):
    folder = _tree(bench, "large", _photo(bench, "large.jpg", 4000, 3000), 200)
    alone = _best(folder, program=(sys.executable, "-c", _DECODE_TO_GREY))[0]
    for cores, limit in (("all cores", nullcontext), ("one core", one_core)):
        with limit():
            took = _best("estimate", folder)[0]
        row(f"`estimate`, 200 12-megapixel JPEGs, {cores}", took, "s", ("decoding", alone))


def _batch(bench, tree, *options):
    shutil.rmtree(bench.scratch / "results", ignore_errors=True)
    return command("batch", tree, "-o", bench.scratch / "results", *options)


def _tree(bench, name, source, count):
    (tree := bench.scratch / name).mkdir()
    for number in range(count):
        if number % 10_000 == 0:  # a file can have only so many links
            original = shutil.copy(source, tree / f"{number}{source.suffix}")
        else:
            os.link(original, tree / f"{number}{source.suffix}")
    return tree


def batch(bench):
    tree = _tree(bench, "videos", bench.video("vga.mp4", 640, 480, 1800), 16)
    with one_core():
        single = _batch(bench, tree, "--workers", "1")[0]
    took = _batch(bench, tree, "--workers", "2")[0]
    row("`batch`, 16 videos, two cores", took, "s", ("one core", single))


def _analyses(table, what):
    """Each command on a saved table, and the method that does the same."""
    recording, page = headwise.Recording.load(table), table.with_suffix(".html")
    for name, options in (("gestures", ()), ("attention", ()), ("summary", ()), ("report", [page])):
        method = min(seconds(partial(getattr(recording, name), *options)) for _ in range(2))
        took = _best(name, table, *(("-o", page) if options else ()))[0]
        row(f"`{name}`, {what} (the method {method:.2f} s)", took, "s")
    row(f"`Recording.load`, {what}", seconds(partial(headwise.Recording.load, table)), "s")
    copy = table.with_stem("copy")
    row(f"`Recording.save`, {what}", seconds(partial(recording.save, copy)), "s")


def memory(bench):
    for minutes in (1, 60):
        clip = bench.video(f"{minutes}.mp4", 320, 240, 1800 * minutes)
        took, peak = command("estimate", clip, "-o", table := bench.scratch / "out.csv")
        row(f"`estimate`, {minutes} min of 320x240 in {took:.0f} s, memory", peak, "MB")
        _analyses(table, f"its table of {minutes} min")
    photo = _photo(bench, "tiny.jpg", 160, 120)
    for count in (1000, 100_000):
        took, peak = _batch(bench, _tree(bench, f"photos{count}", photo, count))
        row(f"`batch`, {count:,} photos in {took:.0f} s, memory", peak, "MB")


def live(bench):
    arguments = [HEADWISE, "live", "--no-browser", "--port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            origin = server.stderr.readline().split()[1].rstrip("/")
            with connect(
                origin.replace("http", "ws") + "/stream", origin=origin, proxy=None
            ) as socket:
                socket.recv()
                for size in ((640, 480), (1280, 720)):
                    messages = [
                        struct.pack("<ddI", n / 30, 1, n)
                        + cv2.imencode(".jpg", f[..., ::-1])[1].tobytes()
                        for n, f in enumerate(bench.frames(*size))
                    ]
                    ms = each_ms(lambda message: (socket.send(message), socket.recv()), messages)
                    row(f"`live`, a {size[0]}x{size[1]} JPEG there and back", ms, "ms")
        finally:
            server.terminate()
