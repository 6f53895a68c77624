"""Blocks marked `sh` or `python` are run. Those marked `bash` need a device or large data."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image
from support import scene, write_video

from headwise import Camera
from headwise.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def readers_files(tmp_path, own_data):
    picture = Image.fromarray(scene((320, 240, 160, 10), size=(640, 480)))
    for name in ("photo.jpg", "photos/1.jpg", "photos/2.jpg", "study/day 1/a.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(tmp_path / name)
    for name in ("interview.mp4", "study/b.mp4"):
        write_video(tmp_path / name, [scene((160, 120, 100, n)) for n in range(15)])
    Image.fromarray(np.full((480, 640), 900, np.uint16)).save(tmp_path / "depth.png")
    np.save(tmp_path / "metres.npy", np.full((480, 640), 0.9))
    for name in ("camera.json", "depth_camera.json"):
        Camera.from_fov(60, 640, 480).save(tmp_path / name)
    for name in ("my_data", "other_data"):
        shutil.copytree(own_data, tmp_path / name)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, readers_files):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, runner in (("sh", ("sh", "-ec")), ("python", (sys.executable, "-c"))):
        result = subprocess.run(
            [*runner, "\n".join(blocks(page, language))],
            cwd=readers_files,
            env=os.environ | path,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_options_and_links_exist(page):
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(r"^headwise (\S+)(.*)", "".join(blocks(page, "bash")), re.M):
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"(?<= )--?[a-z-]+", rest)) <= known
    for target, _, anchor in re.findall(r"\]\(([^)#]*)(#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                title.lower().replace("`", "").replace(" ", "-") for title in headings
            ]
