"""Other programs' calibrations are read whole, or refused by the key that is not understood."""

import contextlib
import json

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from headwise import Camera, InputError
from headwise.geometry.calibration_keys import camera_fields

K, D = [600, 0, 320, 0, 610, 240, 0, 0, 1], [0.1, -0.2, 1e-05, 0, 0]
CAMERA = Camera(600, 610, 320, 240, 640, 480, D)
SIZE = {"width": 640, "height": 480}


def opencv(path, fields):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in fields.items():
        storage.write(key, np.array([value], float) if isinstance(value, list) else value)
    storage.release()


WRITERS = {
    "opencv.yml": opencv,
    "opencv.xml": opencv,
    "opencv.json": opencv,
    "block.yaml": lambda path, fields: path.write_text(yaml.dump(fields)),
    "echo.yaml": lambda path, fields: path.write_text(f"{json.dumps(fields)}\n---\n" * 2),
    "plain.json": lambda path, fields: path.write_text(json.dumps(fields)),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    "fields",
    [
        {"cameraMatrix": K, "dist_coeffs": D, "cameraResolution": [640, 480], "avg_error": 0.3},
        {"K": K, "D": D, "distortion_model": "plumb_bob", "R": [1, 0, 0, 0, 1, 0, 0, 0, 1]} | SIZE,
        {"k": K, "d": D, "binning_x": 0} | SIZE,
        {"camera_matrix": K, "distortion_coeffs": D, "image_size": [640, 480], "board_width": 9},
        {"mtx": K, "dist": D, "img_shape": [480, 640, 3], "tvecs": [1, 2, 3], "model": "C920"},
        {"Intrinsic_Matrix": K, "DistortionCoefficients": D, "imageWidth": 640, "imageHeight": 480},
        {"camera_matrix": K, "k1": 0.1, "k2": -0.2, "p1": 1e-05, "fisheye_model": 0} | SIZE,
        {"fx": 600, "fy": 610, "ppx": 320, "ppy": 240, "coeffs": D} | SIZE,
    ],
)
def test_spellings(tmp_path, name, fields):
    WRITERS[name](tmp_path / name, fields)
    assert Camera.load(tmp_path / name) == CAMERA


@pytest.mark.parametrize(
    "text",
    [
        f"cam0:\n camera_model: pinhole\n intrinsics: [600, 610, 320, 240]\n"
        f" distortion_model: radtan\n distortion_coeffs: {D}\n resolution: [640, 480]",
        "%YAML:1.0\nCamera.type: PinHole\nCamera.fx: 600\nCamera.fy: 610\nCamera.cx: 320\n"
        "Camera.cy: 240\nCamera.k1: 0.1\nCamera.k2: -0.2\nCamera.p1: 1e-05\nCamera.width: 640\n"
        "Camera.height: 480\n",
        f"K: {K}\nD: {D}\nwidth: 640\nheight: 480\nroi: {{x_offset: 0, width: 0, height: 0}}\n---",
        yaml.dump({"mtx": np.reshape(K, (3, 3)).tolist(), "dist": [D], "size": (640, 480)}),
        f"K: !!opencv-matrix {{data: {K}}}\nsize: {{width: 640, height: 480}}\n"
        "distortion: {k1: 0.1, k2: -0.2, p1: 1e-05}\nboard: {width: 9, height: 6}",
    ],
)
def test_layouts(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    assert Camera.load(tmp_path / "c.yaml") == CAMERA


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"camera_model": "fisheye"}, "camera_model"),
        ({"distortion_model": "equidistant"}, "distortion_model"),
        ({"lens_type": "ds"}, "lens_type"),
        ({"type": "KannalaBrandt8"}, "type"),
        ({"is_fisheye": True}, "is_fisheye"),
        ({"D": [0.1, -0.2, 0.01, 0.02], "DIM": [640, 480]}, "four terms of D"),
        ({"k1": 0.1, "k2": 0.1, "k3": 0.1, "k4": 0.1}, "fisheye"),
        ({"radial_distortion": [0.1, 0.2]}, "radial_distortion"),
        ({"distorsion": D}, "distorsion"),
        ({"distortion": {"a": 0.1}}, "distortion_a"),
        ({"xi": 1.2}, "xi"),
        ({"T": [25, 0, 0]}, "T may place"),
        ({"right": {"K": [500, *K[1:]]}}, "two cameras"),
        ({"roi": {"x_offset": 64}}, "roi"),
        ({"K": [600, 30, *K[2:]]}, "skew"),
        ({"K": np.reshape(K, (3, 3)).T.tolist()}, "ends in"),
        ({"width": 640}, "both"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(tmp_path, fields, cause):
    (tmp_path / "c.yaml").write_text(yaml.dump({"K": K} | fields))
    with pytest.raises(InputError, match=rf"c\.yaml: .*{cause}"):
        Camera.load(tmp_path / "c.yaml")


@pytest.mark.parametrize("size", [(1280, 960), (800, 600), (640, 360), (480, 640)])
def test_a_camera_without_a_size_must_be_centred_in_the_picture(size):
    camera = Camera(600, 600, 335, 228)
    assert camera.for_size(640, 480) == camera
    with pytest.raises(InputError, match="far from the middle"):
        Camera(600, 600, 320, 240).for_size(*size)


def test_aliases_cannot_make_a_small_file_endless(tmp_path):
    levels = [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 30)]
    (tmp_path / "c.yaml").write_text("\n".join(["a0: &a0 [1]", *levels, "K: *a29"]))
    with pytest.raises(InputError, match="too many"):
        Camera.load(tmp_path / "c.yaml")


keys = st.sampled_from(["K", "D", "size", "width", "k1", "roi", "model", "lens", "data", "x"])
leaves = st.none() | st.floats() | st.text("1a", max_size=2) | st.just(K) | st.just(D)


@given(st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner)))
def test_any_tree_is_a_camera_or_a_clear_error(tree):
    with contextlib.suppress(InputError):
        assert Camera(**camera_fields([{"mtx": K, "rest": tree}])).fy == 610
