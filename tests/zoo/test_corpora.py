"""Each reader's recipe through `prepare` and `fit`, on a generated tree in the data set's layout."""

from functools import cache

import cv2
import pytest
import yaml

from data.layouts import LAYOUTS
from lightning_zoo.runs.recipe_files import RECIPES
from zoo.studies import edit, fit, lightning, metrics, refusal, table
from zoo_data.corpora import SyntheticFaces


@cache
def faces(person):
    footage = SyntheticFaces("source", people=50, seconds=2).describe().recordings[person].footage
    return [cv2.copyMakeBorder(crop[..., ::-1], *[24] * 4, cv2.BORDER_REPLICATE) for crop in footage.crops(80)]


def portrait(person, frame):
    """Each of another person."""
    return faces(10 * person + frame)[0]


@pytest.mark.parametrize("recipe", sorted(RECIPES.glob("data/*.yaml")), ids=lambda path: path.stem)
def test_every_data_recipe(recipe, ward, tmp_path, detector_weights):
    draw = portrait if recipe.stem == "emotionet" else lambda person, frame: faces(person)[frame]
    LAYOUTS[recipe.stem](tmp_path / "tree", draw)
    ((domain, reader),) = yaml.safe_load(recipe.read_text())["data"].items()
    layered = ("--config", recipe, f"--data.{domain}.root", "tree")
    if domain == "source":
        assert metrics(fit(tmp_path / "adapted", *layered, "--data.target", ward))["source"]
        layered = ("--data.target", reader["class_path"], "--data.target.root", "tree")
    prepared = lightning("prepare", *layered)
    assert prepared.status == 0, prepared.err
    run = fit(tmp_path / "run", *layered, "--data.split_seed", 1)
    assert metrics(run)["bags"]["count"] > 0
    assert yaml.safe_load((run / "config.yaml").read_text())["data"]["target"]["class_path"] == reader["class_path"]
    assert lightning("test", run, "--out", "again").status == 0
    assert metrics(tmp_path / "again")["bags"] == metrics(run)["bags"]


def test_a_picture_that_the_web_repeats_is_not_held_out(tmp_path, detector_weights):
    LAYOUTS["emotionet"](tmp_path / "tree", lambda person, frame: portrait(person * (frame != 1), frame))
    repeats = [f"EmotioNet-N_{person:010}_00001.jpg" for person in range(3)]
    options = ("--data.val", f"[{repeats[1]}, EmotioNet-N_0000000001_00002.jpg]")
    options += ("--data.test", f"[{repeats[2]}, EmotioNet-N_0000000002_00002.jpg]")
    run = fit(tmp_path / "run", "--data.target", "EmotioNet", "--data.target.root", "tree", *options)
    assert sum("are the same footage" in line for line in metrics(run)["skipped"]) == 2
    assert lightning("test", run, "--out", "again").status == 0
    for scored in (run, tmp_path / "again"):
        assert set(table(scored / "predictions.csv")["subject"]) == {"EmotioNet-N_0000000002_00002.jpg"}


def test_prepare_describes_a_corpus_and_draws_each_video(ward, tmp_path):
    outcome = lightning("prepare", ward, "--out", "sheets")
    zeros = sum((table(ward.parent / name)["label"] == 0).sum() for name in table(ward)["frame_labels"])
    for words in ("6 people, 18 videos, 558 frames", "99.5%", "w5_2.mp4: 73%", f"0 {zeros:>9} ###", "Ratings: 18"):
        assert words in outcome.out
    assert cv2.imread(str(tmp_path / "sheets/target-1.png")).shape[0] > 18 * 56


def test_prepare_names_all_that_is_wrong_and_prepares_the_rest(own_ward, tmp_path):
    (own_ward.parent / "w0_0.mp4").unlink()
    edit(own_ward.parent / "w1_2.csv", lambda rows: rows.assign(frame=rows["frame"] * 2))
    message = refusal("prepare", own_ward, "--out", "sheets")
    assert "w0_0.mp4" in message and "w1_2.csv" in message
    assert (tmp_path / "sheets/target-1.png").exists()


def test_spot_ratings_train_like_the_intervals_that_they_speak_for(own_ward, tmp_path):
    rows = table(own_ward).query("video.str.endswith('_0.mp4')").drop(columns="frame_labels")
    rows = rows.loc[rows.index.repeat(2)].assign(label=[0, 7, 10, 2] * 3)
    rows.assign(start=["0:00", "0:01"] * 6, end=[1, 1.8] * 6).to_csv(own_ward, index=False)
    rows.assign(time=[1, 1.8] * 6).to_csv(spots := own_ward.with_name("spots.csv"), index=False)
    intervals = fit(tmp_path / "intervals", "--data.target", own_ward)
    assert "--data.rating_covers" in refusal("prepare", spots)
    spotted = fit(tmp_path / "spots", "--data.target", spots, "--data.rating_covers", "before")
    assert (intervals / "bags.csv").read_text() == (spotted / "bags.csv").read_text()
    assert (metrics(spotted)["scale"], metrics(spotted)["bags"]["count"]) == ("0:10", 4)
