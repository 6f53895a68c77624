"""What `.ci/run` also checks in an environment with nothing else."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from support import PORTRAIT


def test_arrays_need_only_numpy_onnx_runtime_and_opencv(tmp_path):
    np.save(tmp_path / "picture.npy", PORTRAIT)
    script = Path(__file__).with_name("small_install.py")
    subprocess.run([sys.executable, script, tmp_path / "picture.npy"], check=True)
