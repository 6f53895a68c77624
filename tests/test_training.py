import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from commands import call
from support import PORTRAIT, apart, rows, run, scene

import headwise
from headwise import Estimator, Recipe, UsageError
from headwise.classical.features import Hog
from headwise.classical.model import Pipeline
from headwise.geometry import rotations
from headwise.io.archive import open_archive
from headwise.neural.runtime import Runtime
from headwise.research.datasets import Label, Sample, load_dataset
from headwise.research.evaluation.report import write_report
from headwise.research.evaluation.result import Evaluation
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
    # A copy's answer in its face's place would be off by the copy's roll, 8 degrees RMS.
    summary = headwise.cross_validate(own_data, recipe).summary()
    assert (summary["faces"], summary["roll"]["mean"] < 3) == (36, True)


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
    result = Evaluation.blank(
        [(Sample("", None, [label]), label) for label in labels], "made up", "aflw"
    )
    result.predicted[:2] = rotations.from_euler([(0, 0, -179), (0, 0, 180)])
    summary = result.summary()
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
    assert page.count('src="data:image') == page.count("src=") == 10
    assert page.count("<svg") == 7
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
    assert "pose step 15/15" in run(*arguments, "0.0003").stderr
    resumed = run(*arguments, "0.0003").stderr
    assert "step" not in resumed
    (tmp_path / "labels.csv").write_text("\n".join(table).replace("10.5", "20.5"))
    assert "other data" in run(*arguments, "0.0003", status=2).stderr
    Image.fromarray(PORTRAIT).save(tmp_path / "p.png")
    assert rows(
        run("estimate", tmp_path / "p.png", "--model", tmp_path / "out/accurate.headwise").stdout
    )


def test_a_model_carries_the_terms_of_the_networks_in_it(own_data):
    theirs = open_archive("default").description["training"]["terms"]
    for features, detector in (("grid", "none"), ("grid", "network"), ("embedding", "none")):
        recipe = Recipe(features, "rvm", detector)
        model = headwise.train(load_dataset(own_data)[:6], recipe=recipe, terms="Ours.")
        terms = model.description["training"]["terms"]
        assert terms.startswith("Ours.")
        assert (theirs in terms) == any(name.endswith(".onnx") for name in model.members)


@pytest.mark.parametrize("regressor", ["rvm", "svr"])
def test_a_correction_to_the_network_ends_outside_the_poses_it_saw(tmp_path, own_data, regressor):
    level = [
        s for s in load_dataset(own_data) if abs(rotations.angles_of(s.labels[0].rotation)[2]) < 7
    ]
    headwise.train(level, tmp_path / "m", Recipe("embedding", regressor))
    pipeline = Pipeline.from_archive(open_archive(tmp_path / "m"))
    changes = []
    for roll in (0, 45):
        patch = scene((48, 48, 96, roll), size=(96, 96))
        block = pipeline.features["embedding"].describe(patch)[None]
        changes.append(apart(pipeline.predict([block])[0][0], block[0, :9].reshape(3, 3)))
    assert changes[0] > 5
    assert changes[1] < 0.01


def test_within_sigmas_is_that_of_normal_errors_in_each_angle():
    label = Label(np.eye(3))
    result = Evaluation.blank([(Sample("", None, [label]), label)] * 2000, "made up", "aflw")
    result.predicted[1:] = rotations.from_euler(np.random.default_rng(0).normal(0, 2, (1999, 3)))
    result.sigma_deg[1:] = 2
    expected = {"1": 0.683, "2": 0.954, "3": 0.997}
    assert result.summary()["within_sigmas"] == pytest.approx(expected, abs=0.015)


def test_experiments_are_aligned_and_an_impossible_split_costs_only_itself(own_data):
    command = ("evaluate", own_data, "--experiments", "saeed,selim", "--detector", "none", "--json")
    report = json.loads(call(*command, "--every", 12, "--align").stdout)
    assert "4 folds" in report["Skipped"]["Selim, by protocol: frame"]
    assert list(report["Selim, by protocol"]) == ["video", "subject"]
    (saeed,) = (rows for title, rows in report.items() if "Tables 2 and 3" in title)
    assert saeed["hog"]["aligned"]


def test_a_fold_with_nothing_to_train_on_is_left_out_and_counted(own_data):
    samples = load_dataset(own_data)[:13]
    summary = headwise.cross_validate(samples, Recipe("grid", detector="none")).summary()
    assert (summary["faces"], summary["found"], summary["skipped_folds"]) == (1, 1, 1)


@pytest.mark.parametrize("name", ["report.html", "report.json"])
def test_an_evaluation_replaces_only_its_own_report(tmp_path, name):
    for _ in range(2):
        write_report(tmp_path, "title", [])
    (tmp_path / name).write_text("mine")
    assert name in call("evaluate", "never read", "--report", tmp_path, status=2).stderr
    assert (tmp_path / name).read_text() == "mine"


def test_the_papers_models_predict_without_scikit_learn_or_scipy():
    code = (
        "import sys, numpy, headwise\n"
        "for name in ('svr', 'rvm', 'rvm-cascade', 'svr-rgbd'): headwise.Estimator(name)\n"
        "print(*{'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_a_shipped_pose_network_is_restored_for_tuning():
    torch = pytest.importorskip("torch")
    from headwise.research.training.networks.architectures import PoseNetwork
    from headwise.research.training.networks.restore import restored

    content = open_archive("default").network("pose")
    faces = (scene((32, 32, 60, roll, n), size=(64, 64)) for roll in (-9, 0, 9) for n in (0, 1))
    crops = np.array([face[None, ..., 1] for face in faces])
    expected, network = Runtime().load(content).run(crops), restored(PoseNetwork, content, crops)
    for mode in (network.eval, network.train):
        outputs = mode()(torch.from_numpy(crops))[0].detach().numpy()
        assert abs(outputs - expected).mean() < 0.03 * expected.std()
