"""What `.ci/run` checks in its smallest and its oldest environments."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from commands import call
from PIL import Image
from support import PORTRAIT, rows


def test_arrays_need_only_numpy_onnx_runtime_and_opencv(tmp_path):
    np.save(tmp_path / "picture.npy", PORTRAIT)
    script = Path(__file__).with_name("small_install.py")
    subprocess.run([sys.executable, script, tmp_path / "picture.npy"], check=True)


def test_a_cluster_does_one_photo(tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "study").mkdir()
    Image.fromarray(PORTRAIT).save(tmp_path / "study" / "a.jpg")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
        address = cluster.scheduler_address
        call("batch", tmp_path / "study", "-o", tmp_path / "all.csv", "--cluster", address)
    assert [row["reference"] for row in rows((tmp_path / "all.csv").read_text())] == [
        "line_of_sight"
    ]
