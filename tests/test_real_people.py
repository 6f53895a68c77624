"""Ids and turned heads in real recordings, and the training of their networks."""

import numpy as np
import pytest

import headwise
from benchmarks import people as measures
from headwise.arrays import silent
from headwise.neural.likeness import LikenessOdds
from headwise.research.datasets import load_dataset


@pytest.fixture(scope="module")
def scores(data):
    return measures.scored_recordings(data)


def test_recordings(scores):
    pooled = scores["all"]
    print(pooled)
    assert pooled["idf1"] >= 0.92
    assert pooled["recall"] >= 0.95
    assert pooled["merges"] <= 0.01
    assert pooled["false_per_frame"] <= 0.005
    assert pooled["ids"] <= 52


def test_a_speaker_view_has_two_people_and_backs_have_no_face(scores):
    assert scores["edited_speaker_view_news"]["ids"] == 2
    assert scores["backs_one_by_one"]["ids"] == 0


def test_same_person(data):
    assert measures.same_person(data)["right, %"] >= 94.5


def test_turned_away(data):
    assert measures.turned_away(data)["within 45 degrees, %"] >= 85


def test_an_avatar_turns_right_round(data):
    figures = measures.turning_round(data)
    assert figures["most ids"] == 1
    assert figures["within 25 degrees, %"] >= 90
    assert figures["largest step"] < 12


def test_training_makes_both_networks(data, tmp_path):
    pytest.importorskip("torch")
    from headwise.research.training.networks.likeness_batches import load_portraits
    from headwise.research.training.networks.people import build_people_model
    from headwise.research.training.networks.run import Run

    (tmp_path / "faces_named.npz").symlink_to(data / "likeness/faces_named.npz")
    portraits = load_portraits(data / "train", tmp_path, silent)[:400]
    samples = load_dataset(data / "train/scenes_worksites.parquet")[:90]
    run = Run(tmp_path / "run", 0.001, silent)
    model = build_people_model(samples, portraits, data / "heads", run, "Ours.")
    assert model.description["steps"] == {"likeness": 15, "whole_head": 7}
    assert LikenessOdds(**model.description["likeness"]).clear_length > 0
    assert model.arrays("likeness")["whitening"].shape == (128, 128)
    assert 0.5 <= model.description["whole_head"]["min_score"] < 1


def test_a_head_that_turns_out_of_the_picture_does_not_seem_to_turn_back(data):
    table = headwise.track(data / "test/recordings/close_turning_away.mp4").table
    yaws = table["yaw"][(table.times > 8) & (table.times < 9.7)]
    assert yaws.min() < -30
    assert (yaws - np.minimum.accumulate(yaws)).max() < 5
