import json

import numpy as np
import pytest
from browsers import check_layouts, chromium, watched_page
from commands import call

from headwise import Evaluation
from headwise.frame import Frame
from headwise.geometry.rotations import from_euler
from headwise.reports.drawing import AXIS_COLOURS
from headwise.research.datasets import Label, Sample
from headwise.research.evaluation.figures import case_picture, plotting
from headwise.research.evaluation.sections import PoseGrids


@pytest.fixture(scope="module")
def experiments(own_data, tmp_path_factory):
    page = tmp_path_factory.mktemp("experiments") / "page.html"
    options = ("--experiments", "selim", "--detector", "none", "--every", 3, "--report", page)
    call("evaluate", own_data, *options)
    return page


def test_the_page_says_what_was_run_on_what(own_data, tmp_path):
    call("evaluate", own_data, "--use", "colour", "--every", 12, "--report", tmp_path)
    run = json.loads((tmp_path / "report.json").read_text())["What was run"]
    assert run["Data"] == f"{own_data.name}: 3 pictures of 3 people, taking one in 12"
    assert "<dt>Shown</dt><dd>Colour alone</dd>" in (tmp_path / "report.html").read_text()


def test_experiments_name_their_paper_regressor_setting_and_protocols(experiments):
    text = experiments.read_text()
    for part in (
        "Figure 3 of Selim, Pagani and Stricker",
        "relevance vector machine",
        "<th>kernel width</th>",
        "<th>MAE (°)</th>",
        "<dt>within-person</dt><dd>A model for each person",
    ):
        assert part in text


def test_the_page_fits_a_phone_and_prints(experiments, tmp_path):
    with chromium() as browser, watched_page(browser, "file:") as page:
        page.goto(experiments.as_uri())
        check_layouts(page, tmp_path)


def test_a_grid_shows_large_errors_in_full():
    label = Label(np.eye(3))
    faces, answers = [(Sample("a", None, [label]), label)], from_euler([(80, 30, 40)])
    result = Evaluation(faces, answers, np.ones(1), "frame", "headwise")
    with plotting():
        assert ">40</text>" in next(PoseGrids("", "", result).pictures())


def test_a_worst_case_from_depth_shows_the_depth_and_both_axes():
    depth = np.tile(np.arange(700, 800, dtype=np.uint16), (100, 1))
    frame = Frame(np.zeros((100, 100), np.uint8), depth)
    picture = case_picture(frame, Label(np.eye(3), (30, 30, 40, 40)), from_euler((40, 20, 20)))
    assert np.median(picture) > 100
    for colour in (*AXIS_COLOURS, (255, 255, 255)):
        assert (picture == colour).all(axis=-1).any()
