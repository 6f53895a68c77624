import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PORTRAIT

from headwise import Camera, Estimator, ModelError
from headwise.io.archive import SHIPPED, model_path, open_archive

STORED = Path(__file__).parent / "stored"


def test_shipped_sizes_and_credit():
    sizes = {name: model_path(name).stat().st_size for name in SHIPPED}
    assert sum(sizes.values()) < 30e6
    assert max(sizes[name] for name in ("svr", "svr-rgbd", "rvm")) < 6e6
    assert all(
        "FairFace" in open_archive(name).description["training"]["terms"] for name in SHIPPED
    )


def test_files_of_format_1_still_open():
    """These files stand for what users have stored. Never regenerate them."""
    for name, angles in json.loads((STORED / "answers.json").read_text()).items():
        (head,) = Estimator(STORED / name).estimate(PORTRAIT[100:340, 145:385])
        assert head.angles() == pytest.approx(angles, abs=0.1)
    assert Camera.load(STORED / "camera.json") == Camera(
        500, 510, 320, 240, 640, 480, (0.1, 0, 0, 0)
    )


def test_unknown_newer_and_foreign_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.headwise", "w") as file:
        file.writestr("model.json", '{"format_version": 99}')
    (tmp_path / "old.pkl").write_bytes(pickle.dumps({}))
    for model, cause in (
        ("best", "default, accurate"),
        (tmp_path / "new.headwise", "newer"),
        (tmp_path / "old.pkl", "not a zip"),
    ):
        with pytest.raises(ModelError, match=f"{model}: .*{cause}"):
            Estimator(model)


@given(st.floats(0, 1), st.booleans())
def test_damage_is_refused_or_harmless(tmp_path_factory, where, cut):
    original, path = STORED / "svr.headwise", tmp_path_factory.getbasetemp() / "damaged.headwise"
    content = bytearray(original.read_bytes())
    at = int(where * (len(content) - 1))
    content[at] ^= 0x55
    path.write_bytes(content[:at] if cut else content)
    try:
        outcome = Estimator(path).estimate(PORTRAIT)[0].angles()
    except ModelError as error:
        outcome = str(error)
    assert outcome == Estimator(original).estimate(PORTRAIT)[0].angles() or str(path) in outcome


def test_parts_that_do_not_fit_fail_at_loading():
    classical, neural = open_archive("rvm"), open_archive("default")
    classical.description["features"]["grid"]["cells"] = 14
    neural.members["pose.onnx"] = neural.members["detector.onnx"]
    for archive in (classical, neural):
        with pytest.raises(ModelError):
            Estimator(archive)


def test_loading_runs_no_code(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    archive, buffer = open_archive("rvm"), io.BytesIO()
    np.save(buffer, np.array([Marker()]), allow_pickle=True)
    archive.members["regressor/weights.npy"] = buffer.getvalue()
    with pytest.raises(ModelError):
        Estimator(archive)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("absolute", [False, True])
def test_loading_reads_no_other_file(tmp_path, monkeypatch, absolute):
    monkeypatch.chdir(tmp_path)
    archive = open_archive("default")
    network = onnx.load_from_string(archive.network("pose"))
    tensor = max(network.graph.initializer, key=lambda t: len(t.raw_data))
    Path("weights.bin").write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(
        tensor, str(tmp_path / "weights.bin") if absolute else "weights.bin"
    )
    tensor.ClearField("raw_data")
    archive.members["pose.onnx"] = network.SerializeToString()
    with pytest.raises(ModelError, match="cannot be loaded"):
        Estimator(archive)
