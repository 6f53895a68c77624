"""Merging and naming ids, and the names in every output."""

import os
from html import escape
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import pympi
import pytest
from acted import Actor, frames, hidden, recorded, turns
from commands import call
from support import rows, run

from headwise import InputError, Recording, UsageError

TIMES = np.arange(0, 12, 1 / 15)
STORED = Path(__file__).parent / "stored"
AWKWARD = ["007", "NA", "1e3", 'Ng, "Zoë" 李', "=1+1", "{=A1}", "-x", "'t Hooft", "<b>&amp;"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def talk():
    """Id 0 nods, and meets the look of id 1, who comes back as 2 and then as 3."""
    left, right = turns(TIMES, (0, 0), (4, 7, -70, 0)), turns(TIMES, (0, 0), (5, 8, 70, 0))
    left[:, 1] += 8 * np.sin(4 * np.pi * TIMES) * (abs(TIMES - 1.75) < 0.75)
    stays = (0, 9), (10, 11), (11, 12)
    parts = [hidden(hidden(right, TIMES, -1, start), TIMES, end, 99) for start, end in stays]
    actors = [Actor(left, (-400, 0, 1500)), *(Actor(part, (400, 0, 1500)) for part in parts)]
    return recorded(frames(TIMES, actors))


def listed(*arguments):
    return {int(r["track_id"]): r["name"] for r in rows(call("people", *arguments).stdout)}


def typed(talk, *cells):
    """Each (id, name) goes on one further row of that id, in a column added at the end."""
    frame = talk.to_pandas().assign(Name=None)
    for number, (who, name) in enumerate(cells):
        frame.loc[frame.index[frame.track_id == who][3 + number], "Name"] = name
    frame.to_csv("typed.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    return Recording.load("typed.csv")


def test_merging_makes_one_person_who_keeps_a_name(talk):
    before = list(talk.table.rows())
    named = talk.named({3: "Grace"})
    merged = named.merged(2, 1, 3)
    assert [(r.track_id, r.name, round(r.seen_s)) for r in merged.summary()] == [
        (0, None, 12),
        (2, "Grace", 11),
    ]
    assert set(merged.to_pandas().query("track_id == 2").name) == {"Grace"}
    assert (list(talk.table.rows()), len(named.summary())) == (before, 4)
    assert list(merged.table.columns)[-3:] == ["face_visible", "name", "made_with"]
    assert merged.provenance == talk.provenance
    assert list(merged.named({2: None}).table.columns) == list(talk.table.columns)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r.merged(1, 7), "nobody has the id 7; the ids are 0, 1, 2, 3"),
        (lambda r: r.named({-1: "Ada"}), "nobody has the id -1"),
        (lambda r: r.named({"0": "Ada"}), "nobody has the id '0'"),
        (lambda r: r.merged(1), "two or more"),
        (lambda r: r.merged(1, 1), "two or more different"),
        (lambda r: r.merged(2, 3, 0), "ids 0 and 2 are two people.* frame 150 at 10.00 s"),
        (lambda r: r.named({1: "A", 2: "B"}).merged(1, 2), "1 is 'A', 2 is 'B'"),
        (lambda r: r.named({1: "Ada"}).named({2: " ada"}), "ids 1, 2; .* merge"),
        (lambda r: r.named({0: "Person 1"}), "what id 1 is called"),
        (lambda r: r.named({0: "a\nb"}), "one line of text"),
        (lambda r: r.named({0: 7}), "one line of text"),
        (lambda r: r.named({0: "Ada"}, source="b.mp4"), "no video 'b.mp4', only talk.mp4"),
    ],
)
def test_what_is_refused(talk, change, message):
    with pytest.raises(UsageError, match=message):
        change(talk)


def test_ids_belong_to_one_video(talk):
    frame = talk.to_pandas()
    pandas.concat([frame, frame.assign(source="b.mp4")]).sort_values("yaw").to_csv("two.csv")
    refused = call("people", "two.csv", "--name", "0=Ada", "-o", "out.csv", status=2)
    assert "give the source" in refused.stderr
    change = ("--source", "b.mp4", "--merge", "1,2,3", "--name", "1=Ada")
    assert listed("two.csv", *change, "-o", "out.csv") == {0: "", 1: "Ada"}
    assert listed("out.csv", "--source", "talk.mp4") == dict.fromkeys(range(4), "")
    both = Recording.load("out.csv").named({0: "Ada"}, source="talk.mp4")
    assert {r[:2] for r in both.summary() if r.name} == {("talk.mp4", 0), ("b.mp4", 1)}


@pytest.mark.parametrize("name", ["poses.parquet", "frames.csv"])
def test_an_old_table_with_one_video_needs_no_source(name):
    assert listed(STORED / "tables-0.2.0" / name, "--name", "0=Ada", "-o", "a.csv")[0] == "Ada"
    assert Recording.load("a.csv").summary()[0].name == "Ada"


@pytest.mark.parametrize("name", AWKWARD)
def test_any_name_survives_every_format(talk, name):
    recording = named = talk.named({0: name})
    for suffix in ("csv", "jsonl", "parquet", "csv"):
        recording.save(f"a.{suffix}")
        recording = Recording.load(f"a.{suffix}")
        assert list(recording.table.rows()) == list(named.table.rows())
    assert not rows(Path("a.csv").read_text("utf-8"))[0]["name"].startswith(("=", "-"))


def test_a_name_typed_on_one_row_is_the_persons(talk):
    recording = typed(talk, (0, " Ada "), (1, "Grace\nHopper"))
    assert [row.name for row in recording.summary()] == ["Ada", "Grace Hopper", None, None]
    assert set(recording.to_pandas().query("track_id == 0").name) == {"Ada"}


def test_typed_names_that_clash_are_refused_and_can_be_mended(talk):
    recording = typed(talk, (0, "Ada"), (0, "Eda"), (1, "Grace"), (2, "Grace"))
    assert listed("typed.csv") == {0: "Ada / Eda", 1: "Grace", 2: "Grace", 3: ""}
    with pytest.raises(InputError, match=r"talk\.mp4: id 0 is named both 'Ada' and 'Eda'"):
        recording.gestures()
    with pytest.raises(InputError, match=r"'Grace' names the ids 1, 2; .* merge"):
        recording.named({0: "Ada"}).attention()
    assert recording.merged(1, 2).named({0: "Ada"}).pairs()[0][-2:] == ("Ada", "Grace")


def test_names_reach_every_table(talk):
    recording = talk.merged(1, 2, 3).named({0: "Ada", 1: "=Grace"})
    recording.save("a.csv")
    Path("zones.toml").write_text("0 = { yaw = [50, 90] }")
    events = recording.attention(zones="zones.toml")
    assert {(e.event, e.name, e.target, e.target_name) for e in events if e.track_id} == {
        *(("away", "=Grace", None, None), ("unseen", "=Grace", None, None)),
        *(("looks_at", "=Grace", 0, "Ada"), ("mutual", "=Grace", 0, "Ada")),
        ("zone", "=Grace", "0", None),
    }
    call("attention", "a.csv", "--zones", "zones.toml", "-o", "events.jsonl")
    written = pandas.read_json("events.jsonl", lines=True)
    assert written.iloc[:, -2:].equals(pandas.DataFrame(events).iloc[:, -2:])
    assert [gesture.name for gesture in recording.gestures()] == ["Ada"]
    assert [row["name"] for row in rows(call("gestures", "a.csv").stdout)] == ["Ada"]
    people = rows(call("summary", "a.csv", "--pairs", "pairs.parquet").stdout)
    assert [row["name"] for row in people] == ["Ada", "'=Grace"]
    (pair,) = pandas.read_parquet("pairs.parquet").itertuples()
    assert (pair.name, pair.other_name) == ("Ada", "=Grace")


@pytest.mark.parametrize("name", AWKWARD)
def test_names_reach_elan_boris_and_the_report_as_text(talk, name):
    talk.named({0: name}).save("a.csv")
    call("attention", "a.csv", "-o", "a.eaf")
    document = pympi.Eaf("a.eaf")
    assert document.get_parameters_for_tier(f"{name} away")["PARTICIPANT"] == name
    assert document.get_annotation_data_for_tier("person 1 looks_at")[0][2] == name
    call("gestures", "a.csv", "-o", "a.xlsx")
    subject = f"name {name}" if name in ("007", "NA", "1e3") else name
    assert set(pandas.read_excel("a.xlsx").subject) == {subject}  # as BORIS reads it
    cells = openpyxl.load_workbook("a.xlsx").active.iter_rows()
    assert "f" not in {cell.data_type for row in cells for cell in row}
    call("report", "a.csv", "-o", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert f"<h4>{escape(name)}</h4>" in page
    assert f"<td>looks at {escape(name)}</td>" in page
    assert "Person 0" not in page


def test_the_command_lists_people(talk):
    talk.named({2: "Ada"}).save("a.csv")
    assert call("people", "a.csv").stdout.splitlines()[::3] == [
        "source,track_id,name,first_s,last_s,seen_s",
        "talk.mp4,2,Ada,10.0,10.933,1.0",
    ]


def test_names_are_printed_whatever_the_locale(talk):
    talk.named({0: "李"}).save("a.csv")
    western = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "李" in run("people", "a.csv", env=western, encoding="utf-8").stdout


def test_options_take_the_inputs_ids_in_any_order(talk):
    talk.named({0: "Ada", 1: "A", 2: "B"}).save("a.csv")
    before = Path("a.csv").read_bytes()
    change = ("--name", "2=Grace", "--merge", "3,2", "--merge", "1,2", "--name", "1=")
    assert listed("a.csv", *change, "-o", "b.parquet") == {0: "Ada", 1: "Grace"}
    assert Path("a.csv").read_bytes() == before
    assert listed("a.csv", *change, "-o", "a.csv") == listed("a.csv") == listed("b.parquet")


@pytest.mark.parametrize(
    "options",
    [
        "-o a.csv",
        "--name 0=Ada",
        "--name Ada -o a.csv",
        "--name 0=Ada -o a.txt",
        "--name 0=Ada --name 0=Eda -o a.csv",
        "--name 1=Ada --name 2=Ada -o a.csv",
        "--name 0=Ada --merge 0,1 -o a.csv",
        "--merge 1 -o a.csv",
        "--merge 1,x -o a.csv",
        "--merge 1,2 --name 1=Ada --name 2=Eda -o a.csv",
    ],
)
def test_a_refused_command_changes_nothing(talk, options):
    talk.save("a.csv")
    before = Path("a.csv").read_bytes()
    assert call("people", "a.csv", *options.split(), status=2).stdout == ""
    assert (os.listdir(), Path("a.csv").read_bytes()) == (["a.csv"], before)
