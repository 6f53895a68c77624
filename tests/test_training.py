import json
from dataclasses import replace

import numpy as np
import pytest
from support import PORTRAIT, rows, run, scene

import headwise
from headwise import Estimator, Recipe, UsageError
from headwise.classical.features import Hog
from headwise.geometry import rotations
from headwise.research.datasets import Label, Sample, load_dataset
from headwise.research.evaluation.outcome import Outcome
from headwise.research.training.examples import Examples
from headwise.research.training.search import grid_search


@pytest.mark.parametrize(
    ("features", "regressor", "detector"),
    [
        ("hog", "svr", "viola-jones"),
        ("lbp,gabor", "svr", "network"),
        ("grid", "rvm-cascade", "none"),
        ("embedding", "rvm", "network"),
    ],
)
def test_train_then_estimate(tmp_path, own_data, features, regressor, detector):
    model = tmp_path / "own.model"
    run(
        "train",
        own_data,
        "--features",
        features,
        "--regressor",
        regressor,
        "--detector",
        detector,
        "-o",
        model,
    )
    (head,) = Estimator(model).estimate(scene((80, 80, 96, 12), size=(160, 160)))
    assert head.angles() == pytest.approx((10.5, -5, 12), abs=4.5)


def test_search_prefers_what_works_and_extracts_each_feature_once(own_data, monkeypatch):
    recipe = Recipe(detector="none", search={"C": (1e-3, 50), "spread": (1, 2), "hog.bins": (4, 8)})
    examples, calls, transform = Examples(load_dataset(own_data), recipe), [], Hog.transform
    monkeypatch.setattr(
        Hog, "transform", lambda self, patches: calls.append(self.bins) or transform(self, patches)
    )
    results = grid_search(examples, np.arange(36), recipe)
    assert len(results) == 8
    assert (results[0][1]["C"], results[-1][1]["C"]) == (50, 1e-3)
    assert calls == [4, 8]
    direct = headwise.cross_validate(
        own_data, replace(recipe, search={}, settings=results[0][1]), folds=3
    )
    assert direct.geodesic().mean() == pytest.approx(results[0][0], abs=0.01)


def test_copies_carry_their_roll_and_are_never_tested_on(own_data):
    recipe = Recipe("embedding", detector="none", copies=3, mirror=True)
    examples = Examples(load_dataset(own_data), recipe)
    seen = examples.blocks(recipe.descriptors().values(), np.arange(144))[0][:, :9].reshape(
        -1, 3, 3
    )
    assert abs(rotations.to_euler(seen.astype(float))[:, 2] - examples.angles[:, 2]).max() < 9
    assert headwise.cross_validate(own_data, recipe).summary()["faces"] == 36


@pytest.mark.parametrize(
    "fields",
    [
        {"features": "sift"},
        {"regressor": "tree"},
        {"settings": {"hog.colour": 1}},
        {"mirror": True},
    ],
)
def test_bad_recipes(fields):
    with pytest.raises(UsageError):
        Recipe(**fields)


def test_one_gabor_wavelength_needs_no_tuple():
    patch = np.random.default_rng(0).uniform(0, 255, (100, 100)).astype(np.float32)
    bare, listed = (
        Recipe("gabor", settings={"gabor.wavelengths": value}).descriptors()["gabor"]
        for value in (8, (8,))
    )
    assert np.allclose(bare.responses(patch), listed.responses(patch), atol=1e-3)


def test_bad_settings_and_outputs(tmp_path, own_data):
    for setting in ("C=-1", "hog.cell=7", "hog.bins=many", "width=0"):
        run(
            "train",
            own_data,
            "--detector",
            "none",
            "--set",
            setting,
            "-o",
            tmp_path / "m",
            status=2,
        )
    assert "not a model" in run("train", own_data, "-o", own_data / "labels.csv", status=2).stderr
    assert (
        "needs depth"
        in run("train", own_data, "--features", "hpc", "-o", tmp_path / "m", status=1).stderr
    )


def test_the_metric_wraps_and_forgives_nothing():
    labels = [Label(rotations.from_euler((0, 0, roll))) for roll in (179, 0, 0)]
    outcome = Outcome.blank(
        [(Sample("", None, [label]), label) for label in labels], "made up", "aflw"
    )
    outcome.predicted[:2] = rotations.from_euler([(0, 0, -179), (0, 0, 180)])
    summary = outcome.summary()
    assert summary["found"] == pytest.approx(2 / 3)
    assert summary["roll"] == pytest.approx({"mean": 91, "deviation": 89})
    assert summary["geodesic"]["mean"] == pytest.approx(91)


def test_evaluate_with_a_report(tmp_path, own_data):
    result = json.loads(run("evaluate", own_data, "--align", "--json", "--report", tmp_path).stdout)
    summary = result["Result"]["default"]
    assert (summary["found"], summary["order"], summary["aligned"]) == (1, "aflw", True)
    assert summary["mae"] < 1.5
    assert json.loads((tmp_path / "report.json").read_text()) == result
    page = (tmp_path / "report.html").read_text()
    assert page.count('src="data:image') == page.count("src=") == 12
    assert "across data sets" in run("evaluate", own_data, "--test", own_data).stdout
    assert "subject" in run("evaluate", own_data, "--features", "grid", "--regressor", "rvm").stdout


def test_the_papers_experiments(tmp_path, own_data):
    run(
        "evaluate",
        own_data,
        "--experiments",
        "all",
        "--detector",
        "viola-jones",
        "--report",
        tmp_path,
    )
    report = json.loads((tmp_path / "report.json").read_text())
    for part in (
        "Table 2",
        "Table 3",
        "Table 4",
        "Saeed, detection",
        "Figure 3",
        "Figure 4",
        "Light",
        "Cascades",
        "Worst",
    ):
        assert any(part in title for title in report), part
    widths = report["Selim, Figure 3: kernel width"]
    assert widths["13"]["roll"]["mean"] < widths["1"]["roll"]["mean"]


def test_networks_train_resume_and_export_on_a_users_data(tmp_path, own_data):
    pytest.importorskip("torch")
    from PIL import Image

    lines = (own_data / "labels.csv").read_text().splitlines()
    Image.fromarray(scene((160, 120, 70, 0))).save(tmp_path / "whole.png")
    table = [lines[0], *(f"{own_data}/{line}" for line in lines[1:]), "whole.png,p9,v0,0,0,0"]
    (tmp_path / "labels.csv").write_text("\n".join(table))
    arguments = ("train-networks", tmp_path, "-o", tmp_path / "out", "--effort")
    assert "pose step 14/14" in run(*arguments, "0.0003").stderr
    resumed = run(*arguments, "0.0003").stderr
    assert "step" not in resumed
    assert "int8 differs" in resumed
    Image.fromarray(PORTRAIT).save(tmp_path / "p.png")
    assert rows(
        run("estimate", tmp_path / "p.png", "--model", tmp_path / "out/accurate.headwise").stdout
    )
