import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headwise import Alignment, Camera, Head, InputError
from headwise.geometry import rotations
from headwise.geometry.crop import Region, crop
from headwise.geometry.face import box_of, region_from_box
from headwise.geometry.placement import Placement
from headwise.geometry.registration import register

matrices = st.integers(0, 10**6).map(lambda seed: Rotation.random(random_state=seed).as_matrix())
degrees = st.floats(-85, 85)
WIDE = Camera(400, 410, 318, 242, 640, 480, (-0.25, 0.07, 0.001, -0.002, 0.0))


@given(degrees, degrees, degrees)
def test_each_order_is_its_stated_product(yaw, pitch, roll):
    products = {
        "headwise": ("YXZ", (yaw, -pitch, roll)),
        "aflw": ("XYZ", (-pitch, yaw, roll)),
        "biwi": ("ZYX", (roll, yaw, pitch)),
        "openface": ("XYZ", (pitch, yaw, roll)),
    }
    for order, (axes, angles) in products.items():
        expected = Rotation.from_euler(axes, angles, degrees=True).as_matrix()
        assert rotations.from_euler((yaw, pitch, roll), order) == pytest.approx(expected)
        assert rotations.angles_of(expected, order) == pytest.approx((yaw, pitch, roll), abs=1e-6)


@pytest.mark.parametrize("order", rotations.ORDERS)
@pytest.mark.parametrize("angles", [(90, 20, 30), (-90, 20, 30), (20, 90, 30), (20, -90, 30)])
def test_singular_poses_keep_their_rotation(order, angles):
    matrix = rotations.from_euler(angles, order)
    assert rotations.from_euler(rotations.angles_of(matrix, order), order) == pytest.approx(
        matrix, abs=1e-7
    )


def test_signs():
    def nose(*angles):
        return -rotations.from_euler(angles)[:, 2]

    assert nose(20, 0, 0)[0] < 0
    assert nose(0, 20, 0)[1] < 0
    assert -rotations.from_euler((0, 0, 20))[0, 1] > 0  # the crown moves right: clockwise


@given(matrices, matrices)
def test_conversions_agree_with_scipy(a, b):
    reference = Rotation.from_matrix(a)
    assert rotations.to_quaternion(a) == pytest.approx(reference.as_quat(canonical=True))
    assert rotations.from_quaternion(reference.as_quat()) == pytest.approx(a)
    assert rotations.to_rotvec(a) == pytest.approx(reference.as_rotvec())
    assert rotations.from_rotvec(reference.as_rotvec()) == pytest.approx(a)
    between = np.degrees(Rotation.from_matrix(a @ b.T).magnitude())
    assert rotations.geodesic_deg(a, b) == pytest.approx(between, abs=1e-4)


@given(degrees, degrees, degrees)
def test_mirror_and_twist(yaw, pitch, roll):
    matrix = rotations.from_euler((yaw, pitch, roll))
    assert rotations.angles_of(rotations.mirrored(matrix)) == pytest.approx(
        (-yaw, pitch, -roll), abs=1e-6
    )
    turned = rotations.twist(rotations.about(2, 0.3) @ matrix) - rotations.twist(matrix)
    assert np.cos(turned - 0.3) == pytest.approx(1)
    region = Region(50, 60, 80, rotations.twist(matrix))
    assert region_from_box(box_of(region, matrix), matrix)[:4] == pytest.approx(region[:4])


@given(st.floats(20, 620), st.floats(20, 460))
def test_rays_undo_projection(x, y):
    pixel = np.array([[x, y]])
    assert WIDE.project(WIDE.rays(pixel) * 900) == pytest.approx(pixel, abs=0.01)


@given(st.floats(-400, 400), st.floats(-300, 300), degrees)
def test_a_view_gives_back_its_placement(x, y, yaw):
    placement = Placement(rotations.from_euler((yaw, 10, 5)), np.array((x, y, 900.0)))
    region = placement.region(WIDE)
    back = Placement.from_view(region, placement.relative_rotation(), WIDE.sight(*region[:2]))
    assert back.rotation == pytest.approx(placement.rotation, abs=1e-4)
    assert back.position_mm == pytest.approx(placement.position_mm, abs=0.1)


@given(st.floats(30, 900), st.floats(-3, 3), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3))
def test_a_crop_puts_each_point_where_the_region_says(side, angle, u, v):
    region = Region(500.3, 499.6, side, angle, (1.1, 0.05, 0.0, 0.91))
    x, y = region.to_picture(u, v)
    assert region.from_picture(x, y) == pytest.approx((u, v))
    steps = np.arange(1000, dtype=np.float32)
    spot = np.outer(*(np.exp(-(((steps - centre) / (0.04 * side)) ** 2)) for centre in (y, x)))
    moments = cv2.moments(crop(spot.astype(np.float32), region, 64))
    centre = np.array((moments["m10"], moments["m01"])) / moments["m00"]
    assert centre == pytest.approx(np.array((u, v)) * 64 + 31.5, abs=0.06)


@pytest.mark.parametrize("side", [150, 260, 400, 800])
def test_a_crop_does_not_alias(side):
    board = (np.indices((1000, 1000)).sum(0) % 2 * 255).astype(np.uint8)
    assert crop(board, Region(500, 500, side, 0.2), 64).std() < 25


def test_registration_moves_near_things_most():
    depth = np.full((120, 160), 2000, np.uint16)
    depth[40:80, 60:100] = 500
    colour = Camera(400, 400, 159.5, 119.5, translation_mm=(25, 0, 0))
    registered = register(depth, Camera(200, 200, 79.5, 59.5), colour, (320, 240))
    assert np.flatnonzero(registered[120] == 500)[[0, -1]] == pytest.approx((140, 219), abs=1)
    assert registered[120, 130] == 0  # hidden from the depth camera
    assert registered[120, 250] == 2000


def test_calibration_formats(tmp_path):
    WIDE.save(tmp_path / "ours.json")
    for name in ("opencv.yaml", "opencv.xml"):
        storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
        storage.write("image_width", 640)
        storage.write("image_height", 480)
        storage.write("camera_matrix", WIDE.matrix)
        storage.write("distortion_coefficients", np.array([WIDE.distortion]))
        storage.release()
    (tmp_path / "ros.YML").write_text(
        "image_width: 640\r\nimage_height: 480\r\ncamera_matrix:\r\n  rows: 3\r\n  cols: 3\r\n"
        "  data: [400, 0, 318, 0, 410, 242, 0, 0, 1]\r\ndistortion_coefficients:\r\n"
        "  data: [-0.25, 0.07, 0.001, -0.002, 0]\r\n",
        encoding="utf-8-sig",
    )
    assert [Camera.load(path) for path in tmp_path.iterdir()] == [WIDE] * 4
    (tmp_path / "rgb.cal").write_text(
        "500 0 320 0 510 240 0 0 1  0 0 0 0  1 0 0 0 1 0 0 0 1  -24 6 -13  640 480"
    )
    biwi = Camera.load(tmp_path / "rgb.cal")
    assert (biwi.fy, biwi.translation_mm, biwi.height) == (510, (-24, 6, -13), 480)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fx": -1}, "positive"),
        ({"fy": None}, "lacks fy"),
        ({"k1": 0.1}, "unknown keys"),
        ({"format_version": 9}, "newer"),
    ],
)
def test_bad_calibrations_say_why(tmp_path, change, cause):
    (tmp_path / "c.json").write_text(json.dumps({"fx": 1, "fy": 1, "cx": 1, "cy": 1} | change))
    with pytest.raises(InputError, match=rf"c\.json: .*{cause}"):
        Camera.load(tmp_path / "c.json")


def test_a_bad_opencv_matrix_is_named_as_in_the_file(tmp_path):
    (tmp_path / "c.yml").write_text("K: [500, 0, 320, 0, wide, 240, 0, 0, 1]\n")
    with pytest.raises(InputError, match=r"c\.yml: K holds 'wide'"):
        Camera.load(tmp_path / "c.yml")


def test_a_camera_scales_with_its_picture_or_refuses():
    assert WIDE.for_size(320, 240).fx == 200
    assert Camera.from_fov(90, 640, 480).fx == pytest.approx(320)
    with pytest.raises(InputError, match="does not scale"):
        WIDE.for_size(1280, 720)


def test_alignment():
    facing_the_lens = Head((0, 0, 1, 1), 1, np.eye(3), position_mm=np.array((0, 0, 1000.0)))
    from_below = Alignment(camera_tilt=(0, 30, 0)).apply(facing_the_lens)
    assert from_below.angles() == pytest.approx((0, -30, 0))
    assert from_below.position_mm[1] == pytest.approx(-500)
    rest = rotations.from_euler((40, -20, 10))
    alignment = Alignment((5, 10, 0)).centred_on(replace(facing_the_lens, matrix=rest))
    nodding = alignment.apply(
        replace(facing_the_lens, matrix=rest @ rotations.from_euler((0, 12, 0)))
    )
    assert nodding.angles() == pytest.approx((0, 12, 0), abs=1e-9)
    assert nodding.reference == "neutral"
