import contextlib
import csv
import io

import numpy as np
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pyarrow import parquet
from scipy.io import savemat

from headwise import Camera, InputError
from headwise.geometry import rotations
from headwise.research.datasets import load_dataset
from headwise.research.datasets.spreadsheet import Numbers, read_rows
from headwise.research.training.folds import split


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pics").mkdir()
    Image.new("L", (8, 8)).save(tmp_path / "pics" / "a, é.png")
    return tmp_path


def angles(sample, order="headwise"):
    return rotations.angles_of(sample.labels[0].rotation, order)


@pytest.mark.parametrize(
    "text",
    [
        'image,yaw,pitch,roll\n"pics/a, é.png",10.5,-2,0.25\n',
        "\ufeffStudy 7;;;\r\n;;;\r\nImage;YAW;Pitch (deg);Roll °\r\n\r\n"
        "pics\\a, é.png;10,5;\u22122;,25\r\n;;;\r\n",
        "sep=;\nroll;pitch;yaw;File name;notes\n0,25 ; -2 ; +10,5 ; pics/a, é.png\n",
        "image\tyaw\tpitch\troll\rpics/a, e\u0301.png\t1.05E+01\t-2°\t0.25\r",
        'image,yaw,pitch,roll,\n"pics/a, é.png","10,5",-2,"0,25",\n',
    ],
)
def test_labels_as_spreadsheets_save_them(folder, text):
    (folder / "Labels.CSV").write_bytes(text.encode())
    (sample,) = load_dataset(folder)
    assert angles(sample) == pytest.approx((10.5, -2, 0.25))
    assert sample.load().image.shape == (8, 8)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("PIC;ten;0;0", "yaw is 'ten'"),
        ("PIC;nan;0;0", "not a number"),
        ("PIC;1;;0", "pitch is empty"),
        ("PIC;1;2;3;4", "more cells"),
        ("PIC;1.234;0;0", "decimal mark is ambiguous"),
        ("PIC;1234;0;0", "beyond 360"),
        ("gone.png;1;2;3", "no file 'gone.png'"),
    ],
)
def test_a_bad_row_is_named_by_its_line(folder, row, cause):
    text = f"title\nimage;yaw;pitch;roll\nPIC;1,5;2;3\n\n{row}\n".replace("PIC", "pics/a, é.png")
    (folder / "labels.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=rf"labels\.csv: line 5: .*{cause}"):
        load_dataset(folder)


@pytest.mark.parametrize("later", ["", '"fine"', 'a 5" screen', 'is 70"'])
def test_an_unclosed_quote_is_named_by_its_line(folder, later):
    def load(note):
        notes = ["", "", "", note, "", "", later, ""]
        lines = [f"pics/a, é.png;10;2;3;{note}\n" for note in notes]
        (folder / "labels.csv").write_text("image;yaw;pitch;roll;notes\n" + "".join(lines), "utf-8")
        return load_dataset(folder)

    assert len(load('"blurred;\nsee 2; 3"')) == len(load('"odd" smile')) == 8
    with pytest.raises(InputError, match=r"labels\.csv: line 5: a quote"):
        load('"blurred')


@pytest.mark.parametrize("name", ["camera.yaml", "Camera.YML"])
def test_a_calibration_beside_the_labels_is_used(folder, name):
    (folder / "labels.csv").write_text("image;yaw;pitch;roll\npics/a, é.png;10;2;3\n", "utf-8")
    (folder / name).write_text("K: [9, 0, 4, 0, 9, 4, 0, 0, 1]")
    assert load_dataset(folder)[0].load().camera.fx == 9
    Camera(7, 7, 4, 4).save(folder / "camera.json")
    with pytest.raises(InputError, match="different cameras"):
        load_dataset(folder)


def test_quaternions_other_orders_and_radians(folder):
    table, picture = folder / "labels.csv", "pics/a, é.png"
    table.write_text(f"image;qx;qy;qz;qw\n{picture};0;0.2588;0;0.9659\n", encoding="utf-8")
    assert angles(load_dataset(table)[0]) == pytest.approx((30, 0, 0), abs=0.01)
    table.write_text(f"image;yaw;pitch;roll\n{picture};50;20;10\n", encoding="utf-8")
    assert angles(load_dataset(table, "aflw")[0], "aflw") == pytest.approx((50, 20, 10))
    table.write_text("image;yaw;pitch;roll\n" + f"{picture};0.5;0.2;0.1\n" * 12, encoding="utf-8")
    with pytest.raises(InputError, match="radians"):
        load_dataset(table)


@given(
    st.lists(st.floats(-999, 999), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
)
def test_numbers_round_trip(values, separator, mark):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [("a", "b"), *(("x", f"{v:.3f}".replace(".", mark)) for v in values)]
    )
    numbers, table = Numbers(), read_rows(text.getvalue(), lambda names: "b" in names)
    assert [numbers.read(row, "b") for row in table] == pytest.approx(values, abs=6e-4)


@given(st.text(alphabet='ab,;"\n\r\t 1.-e\0', max_size=40))
def test_junk_gives_finite_numbers_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        for row in read_rows("a;b\n" + text, lambda names: "b" in names):
            assert np.isfinite(Numbers().read(row, "b"))


def test_aflw2000_and_300w_lp(tmp_path):
    for folder in ("AFLW2000", "AFW", "AFW_Flip", "landmarks/AFW"):
        (tmp_path / folder).mkdir(parents=True)
    points, unturned = np.array([[2, 6, 4, -1], [1, 3, 7, -1]]), [[90, 95, 99], [90, 99, 95]]
    yaws = {"AFLW2000/image1": 5, "AFW/AFW_13_1_0": 60, "AFW/AFW_13_1_7": 30}
    for name, yaw in (yaws | {"AFW/AFW_14_1_0": 100, "AFW_Flip/AFW_13_1_7": -30}).items():
        Image.new("L", (8, 8)).save(tmp_path / f"{name}.jpg")
        fields = {"Pose_Para": np.radians([[20, yaw, -10, 0, 0, 0, 0]]), "pt2d": unturned}
        savemat(tmp_path / f"{name}.mat", fields | ({"pt3d_68": points} if yaw == 5 else {}))
    savemat(tmp_path / "landmarks/AFW/AFW_13_1_7_pts.mat", {"pts_2d": points.T})
    aflw, bare, turned, flipped = load_dataset(tmp_path)
    assert angles(bare, "aflw") == pytest.approx((60, 20, -10))
    assert aflw.labels[0].box == turned.labels[0].box == (2, 1, 4, 6)
    assert (bare.labels[0].box, flipped.labels[0].box) == (None, (444, 1, 4, 6))
    assert bare.subject == turned.subject == flipped.subject


def test_youtube_faces(tmp_path):
    frames = tmp_path / "frame_images_DB" / "A_B" / "3"
    frames.mkdir(parents=True)
    (tmp_path / "headpose_DB").mkdir()
    for number in (9, 10, 11):
        Image.new("L", (8, 8)).save(frames / f"3.{number}.jpg")
    savemat(
        tmp_path / "headpose_DB/headorient_apirun_A_B_3.mat",
        {"headpose": [[10, 1000, 30], [0, 1000, 0], [0, 1000, 0]]},
    )
    (frames.parent.parent / "A_B.labeled_faces.txt").write_text(
        "A_B\\3\\3.11.jpg,0,50,60,20,30,0.0,1\r\n"
    )
    first, last = load_dataset(tmp_path)
    assert (angles(first)[0], angles(last)[0]) == pytest.approx((-10, -30))
    assert (last.subject, last.labels[0].box) == ("A_B", (40, 45, 20, 30))


def test_biwi_people_who_sat_twice_are_one_subject(tmp_path):
    for sequence in ("03", "15", "04"):
        (tmp_path / "hpdb" / sequence).mkdir(parents=True)
        (tmp_path / "hpdb" / sequence / "frame_00003_pose.txt").write_text(
            "1 0 0\n0 1 0\n0 0 1\n\n5 6 900\n"
        )
    assert [(s.subject, s.video) for s in load_dataset(tmp_path)] == [
        ("03", "03"),
        ("04", "04"),
        ("03", "15"),
    ]


def test_parquet(folder):
    row = {
        "image": (folder / "pics/a, é.png").read_bytes(),
        "qx": 0.0,
        "qy": 0.0,
        "qz": 0.2588,
        "qw": 0.9659,
    }
    parquet.write_table(pyarrow.Table.from_pylist([row]), folder / "set.parquet")
    (sample,) = load_dataset(folder)
    assert angles(sample) == pytest.approx((0, 0, 30), abs=0.01)
    assert sample.load().image.shape == (8, 8)
    with pytest.raises(InputError, match="no subject"):
        split([sample], "subject")


@pytest.mark.parametrize(
    "protocol", ["subject", "leave-two-out", "video", "frame", "within-person", "unseen-video"]
)
def test_folds_test_everything_once_and_keep_apart_what_they_say(own_data, protocol):
    samples = load_dataset(own_data)
    folds = split(samples, protocol)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(samples)))
    for fold in folds:
        people = [{samples[n].subject for n in part} for part in fold]
        videos = [{(samples[n].subject, samples[n].video) for n in part} for part in fold]
        assert not set(fold[0]) & set(fold[1])
        if protocol in ("subject", "leave-two-out"):
            assert not people[0] & people[1]
        if "video" in protocol:
            assert not videos[0] & videos[1]
        if protocol in ("within-person", "unseen-video"):
            assert len(people[0] | people[1]) == 1
