"""The rules that make a score worth publishing."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from lightning_zoo import predict
from zoo.studies import (
    LENGTHS,
    checkpoint,
    edit,
    fit,
    fit_arguments,
    lightning,
    lightning_process,
    metrics,
    refusal,
    refused_fit,
    same_weights,
    table,
    write_corpus,
)


def relabel_frames(manifest, subjects, change):
    for row in table(manifest).itertuples():
        if row.subject in subjects:
            edit(manifest.parent / row.frame_labels, lambda rows: rows.assign(label=change(rows["label"])))


class TestNobodyIsOnTwoSides:
    def test_in_the_target(self, own_ward, tmp_path):
        edit(own_ward, lambda rows: rows.assign(split=["test", *rows["split"][1:]]))
        assert "w0" in refused_fit(tmp_path / "run", "--data.target", own_ward)

    @pytest.mark.parametrize("person", ["w3", "w4"])
    def test_in_the_source(self, ward, tmp_path, person):
        source = write_corpus(tmp_path / "source", "s", "source", ("train",) * 2)
        edit(source, lambda rows: rows.replace({"subject": {"s1": person}}))
        options = ("--data.target", ward, "--data.source", source)
        assert person in refused_fit(tmp_path / "run", *options)
        fit(tmp_path / "run", *options, "--data.distinct_people", "true")

    def test_as_a_copy_of_a_training_video(self, own_ward, tmp_path):
        shutil.copy(own_ward.with_name("w0_0.mp4"), own_ward.with_name("w4_0.mp4"))
        assert "w4_0.mp4 (w4, test)" in refused_fit(tmp_path / "run", "--data.target", own_ward)

    @pytest.mark.parametrize("distinct", ["true", "false"])
    def test_under_another_name(self, run, ward, own_ward, tmp_path, distinct):
        edit(own_ward, lambda rows: rows.assign(subject="x" + rows["subject"], split="train"))
        options = ("--data.target", ward, "--data.source", own_ward, "--data.distinct_people", distinct)
        assert "w4" in refused_fit(tmp_path / "run", *options)
        assert "xw0" in refusal("test", run, "--data.target", own_ward, "--data.distinct_people", distinct)

    @pytest.mark.parametrize(("option", "person"), [("test", "w0"), ("test", "w3"), ("val", "w0")])
    def test_in_the_run_that_the_weights_start_from(self, run, ward, tmp_path, option, person):
        options = (
            "--data.target",
            ward,
            "--model.init_from",
            run,
            "--data.val",
            "[w5]",
            f"--data.{option}",
            f"[{person}]",
        )
        assert person in refused_fit(tmp_path / "run", *options)

    def test_in_that_runs_ancestors(self, run, ward, tmp_path):
        others = write_corpus(tmp_path / "others", "o", seed=1)
        child = fit(tmp_path / "child", "--data.target", others, "--model.init_from", run)
        assert {"w0", "s0", "o0"} <= checkpoint(child)["lightning_zoo"]["trained_on"].keys()
        assert "w0" in refusal("test", child, "--data.target", ward, "--data.test", "[w0]")

    def test_when_a_run_is_tested(self, run, own_ward):
        edit(own_ward, lambda rows: rows[rows["subject"].isin(["w3", "w4"])].drop(columns="split"))
        assert "w3" in refusal("test", run, "--data.target", own_ward)


def test_test_labels_influence_nothing(run, own_ward, studio, tmp_path):
    relabel_frames(own_ward, {"w4", "w5"}, lambda labels: 9 - labels)
    edit(own_ward, lambda rows: rows.assign(label=rows["label"].where(rows["split"] != "test", 9)))
    other = fit(tmp_path / "run", "--data.target", own_ward, "--data.source", studio)
    ours, theirs = table(run / "predictions.csv"), table(other / "predictions.csv")
    assert (ours["label"] != theirs["label"]).all()
    assert ours["prediction"].equals(theirs["prediction"])
    assert same_weights(run, other)


@pytest.mark.parametrize("supervision", ["window", "interval", "frame"])
def test_weak_means_weak(ward, own_ward, tmp_path, supervision):
    # Windows start every 8 frames, so raising each block of 8 to its highest label changes no bag.
    relabel_frames(
        own_ward, {"w0", "w1", "w2", "w3"}, lambda labels: labels.groupby(labels.index // 8).transform("max")
    )
    first, second = (
        fit(tmp_path / name, "--data.target", manifest, "--data.supervision", supervision)
        for name, manifest in [("first", ward), ("second", own_ward)]
    )
    curves = [table(run / "logs/version_0/metrics.csv").filter(like="val/") for run in (first, second)]
    weak = supervision != "frame"
    assert same_weights(first, second) == weak
    assert curves[0].equals(curves[1]) == weak


def assert_each_frame_is_scored_once(run):
    rows = table(run / "predictions.csv")
    expected = [(f"w{p}_{take}.mp4", frame) for p in (4, 5) for take, n in enumerate(LENGTHS) for frame in range(n)]
    assert list(zip(rows["video"], rows["frame"], strict=True)) == expected
    faceless = (rows["video"] == "w5_2.mp4") & rows["frame"].between(3, 5)
    assert rows["face"].equals((~faceless).astype(int))
    assert rows["prediction"].isna().equals(faceless)
    by_level = metrics(run)["coverage"]["by_level"]
    counted = {float(level): counts["faceless"] for level, counts in by_level.items() if counts["faceless"]}
    assert counted == rows["label"][faceless].value_counts().to_dict()


def test_every_frame_with_a_face_is_scored_once(run):
    assert_each_frame_is_scored_once(run)


@pytest.mark.parametrize("validation", ["[w3]", "[w1, w2, w3]"])
def test_two_processes_validate_and_score_as_one_does(ward, studio, tmp_path, validation):
    run = tmp_path / "run"
    options = ("--data.target", ward, "--data.source", studio, "--data.val", validation, "--trainer.devices", 2)
    outcome = lightning_process(*fit_arguments(run, *options, "--model.backbone", "i3d", "--trainer.max_epochs", 1))
    assert outcome.status == 0, outcome.err
    assert outcome.out.count("Scored on") == 1
    assert_each_frame_is_scored_once(run)

    assert lightning("test", run, "--out", tmp_path / "again").status == 0
    pd.testing.assert_frame_equal(table(run / "predictions.csv"), table(tmp_path / "again/predictions.csv"))
    logged = table(run / "logs/version_0/metrics.csv")["val/mae"].dropna().item()
    assert logged == pytest.approx(window_mae(run, ward, json.loads((run / "split.json").read_text())["val"]), abs=1e-4)


def window_mae(run, manifest, subjects):
    errors = []
    for row in table(manifest).query("subject in @subjects").itertuples():
        predictions = predict(run, manifest.parent / row.video, face="cropped")["prediction"]
        labels = table(manifest.parent / row.frame_labels)["label"]
        for start in range(0, max(len(labels) - 16, 0) + 8, 8):
            errors.append(abs(labels[start : start + 16].max() - predictions[start : start + 16].max()))
    return np.mean(errors)


def test_an_undefined_score_is_counted_and_never_zero(run, own_ward, tmp_path):
    relabel_frames(own_ward, {"w5"}, lambda labels: 0)
    outcome = lightning("test", run, "--data.target", own_ward, "--out", tmp_path / "scores")
    frames = metrics(tmp_path / "scores")["frames"]
    assert frames["subjects"]["w5"]["pcc"] is None
    assert frames["undefined_subjects"]["pcc"] == 1
    assert frames["subject_mean"]["pcc"] == frames["subjects"]["w4"]["pcc"]
    assert frames["baseline"]["pooled"]["pcc"] is None
    assert "PCC by frame is undefined for 1 of 2 people" in outcome.out
