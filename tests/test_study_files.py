"""A study replaces or moves only what it published itself, and leaves only current tables."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support import rows, scene, write_video

from headwise import UsageError
from headwise.batch import parts
from headwise.batch.parts import Analysis
from headwise.batch.study import Study
from headwise.errors import reading
from headwise.io.rows import Layout
from headwise.poses import openface
from headwise.recording.settings import Settings

STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for study, roll in (("s1", 0), ("s2", 9)):
        os.makedirs(f"{study}/day")
        Image.fromarray(scene((160, 120, 100, roll))).save(f"{study}/a.png")
        frames = [scene((160, 120, 100, roll + n)) for n in range(12)]
        write_video(f"{study}/day/v.mp4", frames, movflags="faststart")
    Path("s1/bad.png").write_text("no")


def batch(root="s1", output="res", **options):
    def here(work, jobs):
        for job in jobs:
            computed.append(job)
            yield job, work(job)

    computed = []
    summary = Study(Path(root), Path(output), Settings(), **options).run(here, lambda *_: None)
    summary.computed = sorted(name for job in computed for name in job.names)
    return summary


def contents(folder="res"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def tables(folder="res"):
    return sorted(name for name in contents(folder) if name.endswith((".csv", ".jsonl")))


def set_aside(folder="res"):
    return [content for name, content in contents(folder).items() if "set-aside" in name]


@pytest.mark.parametrize("first_is_gone", [False, True])
def test_another_study_is_refused(first_is_gone):
    batch()
    before = contents()
    if first_is_gone:
        shutil.rmtree("s1")
    with pytest.raises(UsageError, match=r"results of .*s1"):
        batch("s2")
    assert contents() == before


def test_another_card_at_the_same_place_loses_nothing():
    batch()
    before = contents()
    shutil.rmtree("s1")
    os.rename("s2", "s1")
    batch()
    assert {before["photos.csv"], before["day/v.mp4.csv"]} == set(set_aside())


def test_a_study_and_its_results_may_be_moved_and_the_parts_deleted():
    batch()
    os.rename("s1", "moved")
    shutil.copytree("res", "copy", copy_function=shutil.copy)
    assert batch("moved", "copy").computed == []
    shutil.rmtree("copy/.headwise-parts")
    assert batch("moved", "copy", layout=Layout(raw=True)).set_aside == []
    assert "raw_yaw" in Path("copy/photos.csv").read_text()


@pytest.mark.parametrize(
    ("output", "own"),
    [
        ("s1", "s1/photos.csv"),
        ("s1", "s1/failures.csv"),
        ("s1", "s1/day/v.mp4.csv"),
        ("s1", "s1/day/v.mp4.partial.csv"),
        ("s1/all.csv", "s1/all.failures.csv"),
    ],
)
def test_the_users_own_files_are_refused_before_any_work(output, own):
    Path(own).write_text("source,cause\nmine,mine\n")
    before = contents("s1")
    with pytest.raises(UsageError, match=own):
        batch("s1", output)
    assert contents("s1") == before


def test_results_inside_the_study_are_not_counted_as_passed_over():
    for name in ("notes.txt", "b.TXT", "c.xyz"):
        Path("s1", name).touch()
    batch("s1", "s1")
    assert batch("s1", "s1").passed_over == {".txt": 2, ".xyz": 1}


def test_a_table_with_the_users_notes_is_never_replaced_or_moved():
    batch()
    table = Path("res/day/v.mp4.csv")
    table.write_text(noted := table.read_text() + "my note\n")
    batch()
    with pytest.raises(UsageError, match=r"v\.mp4\.csv"):
        batch(layout=Layout(raw=True))
    os.remove("s1/day/v.mp4")
    assert batch().left_changed == ["day/v.mp4.csv"]
    assert table.read_text() == noted


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda path: path.rename(path.with_stem("w")), ["day/w.mp4.csv"]),
        (Path.unlink, []),
        (lambda path: path.write_text("no"), []),
        (lambda path: os.truncate(path, path.stat().st_size - 900), ["day/v.mp4.partial.csv"]),
    ],
)
def test_a_stale_table_is_set_aside(change, left):
    batch()
    old = contents()["day/v.mp4.csv"]
    change(Path("s1/day/v.mp4"))
    assert batch().set_aside == ["day/v.mp4.csv"]
    assert tables() == [*left, "failures.csv", "photos.csv"]
    assert set_aside() == [old]


def test_a_table_in_another_format_stays_only_while_it_is_current():
    batch()
    batch(suffix=".jsonl")
    assert {"day/v.mp4.csv", "day/v.mp4.jsonl"} <= set(tables())
    shutil.copy("s2/day/v.mp4", "s1/day")
    batch(suffix=".jsonl")
    assert tables() == ["day/v.mp4.jsonl", "failures.csv", "photos.csv", "photos.jsonl"]


def test_one_table_in_two_formats():
    batch("s1", "res/all.csv")
    batch("s1", "res/all.jsonl")
    batch("s2", "res/all.jsonl")
    assert tables() == ["all.csv", "all.jsonl"]
    assert [b"bad.png" in content for content in set_aside()] == [True]


@pytest.mark.parametrize("code", [errno.ENOENT, errno.EIO, errno.ESTALE, errno.EACCES])
def test_read_errors_are_tried_again_and_damage_is_not(monkeypatch, code):
    def away(clip, estimator, settings, on_error):
        try:
            with reading(clip.name, "a video"):
                raise OSError(code, os.strerror(code))
        except ValueError as error:
            on_error(error)
        return []

    with monkeypatch.context() as patch:
        patch.setattr(parts, "process", away)
        assert len(batch().failures) == 3
    assert [name for name, _ in batch().failures] == ["bad.png"]
    assert len(rows(Path("res/day/v.mp4.csv").read_text())) == 12
    assert batch().computed == []


def test_a_pipe_in_a_study_is_a_failure():
    os.mkfifo("s2/pipe.mp4")
    assert batch("s2").failures == [("pipe.mp4", "is not a plain file")]


def count_heads(poses):
    return [[poses["source"][0], poses.heads["frame"].max() + 1]]


@pytest.mark.parametrize(
    ("output", "whole", "each"),
    [
        ("res", "heads.csv", "day/v.mp4.openface.csv"),
        ("res/all.csv", "all.heads.csv", "all.openface/day/v.mp4.csv"),
    ],
)
def test_analyses_are_published_and_retired_like_poses(monkeypatch, output, whole, each):
    analyses = [
        Analysis("heads", {"source": str, "heads": int}, count_heads),
        Analysis("openface", openface.VIDEO_COLUMNS, openface.video_rows, per_video=True),
    ]
    shutil.copy("s2/day/v.mp4", "s1/w.mp4")
    batch("s1", output)
    monkeypatch.setattr(parts, "process", None)  # the poses are not made again
    assert batch("s1", output, analyses=analyses).computed == ["v.mp4", "w.mp4"]
    assert contents()[whole] == b"source,heads\nw.mp4,12\nday/v.mp4,12\n"
    assert [row["success"] for row in rows(contents()[each].decode())] == ["1"] * 12
    assert batch("s1", output, analyses=analyses).computed == []
    os.remove("s1/day/v.mp4")
    batch("s1", output, analyses=analyses)
    assert (each in tables(), contents()[whole]) == (False, b"source,heads\nw.mp4,12\n")


def test_a_folder_from_0_2_0_loses_nothing():
    shutil.copytree(STORED / "study-0.2.0", "res", copy_function=shutil.copy)
    Path("res/mine.csv").write_text("mine")
    old = [contents()[name] for name in ("photos.csv", "day/v.mp4.csv", "failures.csv")]
    batch("s2")
    assert sorted(set_aside()) == sorted(old)
    assert tables() == ["day/v.mp4.csv", "mine.csv", "photos.csv"]
