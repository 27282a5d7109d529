"""A run that does not beat a constant on its validation people says so."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from lightning_zoo.methods.pain.mir import MIR
from lightning_zoo.runs.checkpoint import Trained, read_checkpoint
from zoo.clinics import fit_stills, write_features
from zoo.studies import SHORT, checkpoint, fit, fit_arguments, lightning, metrics, refusal, table

WORDS = "does not beat a constant answer"
FORMAT_1 = Path(__file__).parents[1] / "format1"
ONE_SETTING = ("--model.sharpness", "[5]", "--model.penalty", "[0.1]")


def fit_mir(ward, run, *options):
    outcome = lightning(*fit_arguments(run, "--data.target", ward, *ONE_SETTING, *options, recipe="recipes/mir.yaml"))
    assert outcome.status == 0, outcome.err
    return " ".join(outcome.out.split())


def report(run):
    return (run / "report.html").read_text(encoding="utf-8")


def always(label, monkeypatch):
    monkeypatch.setattr(MIR, "score", lambda self, _, rows: self.task.scale.to_levels(np.full(len(rows), label)))


def test_a_run_that_beats_the_constant_says_nothing(ward, tmp_path):
    said = lightning(*fit_arguments(run := tmp_path / "run", "--data.target", ward, recipe="recipes/refmil.yaml")).out
    validation = metrics(run)["validation"]
    assert validation["beats_constant"] and validation["score"] < validation["constant"]
    assert WORDS not in said + report(run) and Trained.open(run).record.validation.warning() is None


@pytest.mark.parametrize(("monitor", "mode"), [("macro_mae", "min"), ("accuracy", "max")])
def test_a_run_that_says_the_median_ties_and_warns(ward, tmp_path, monkeypatch, monitor, mode):
    always(table(ward).query("split == 'train'")["label"].median(), monkeypatch)
    options = ("--data.supervision", "interval", "--early_stopping.monitor", f"val/{monitor}")
    said = fit_mir(ward, run := tmp_path / "run", *options, "--early_stopping.mode", mode)
    validation = metrics(run)["validation"]
    assert validation["beats_constant"] is False and validation["score"] == pytest.approx(validation["constant"])
    assert Trained.open(run).record.validation.warning() in said and f"mir {WORDS}" in report(run)


def test_an_undefined_correlation_does_not_beat_chance(ward, tmp_path, monkeypatch):
    always(1, monkeypatch)
    said = fit_mir(ward, tmp_path / "run", "--early_stopping.monitor", "val/pcc", "--early_stopping.mode", "max")
    assert "PCC undefined, against 0.000" in said


def test_a_study_counts_such_runs(ward, tmp_path, monkeypatch, inline_jobs):
    always(table(ward).query("split == 'train'")["label"].median(), monkeypatch)
    options = ("--data.target", ward, "--data.supervision", "interval", *ONE_SETTING, "--folds", "split", "--seeds", 2)
    outcome = lightning("compare", "recipes/mir.yaml", *SHORT, *options, "--out", "study")
    assert outcome.status == 0, outcome.err
    assert f"{WORDS} on the validation people in 2 of its 2 runs" in report(tmp_path / "study")


def test_without_target_labels_the_constant_is_the_sources(ward, studio, tmp_path):
    options = ("--data.target", ward, "--data.source", studio, "--data.supervision", "none", "--data.scale", "0:5")
    run = fit(tmp_path / "run", *options, "--early_stopping.monitor", "val/mae")
    (chooser,), videos = checkpoint(run)["lightning_zoo"]["chosen_on"], table(studio)
    train, val = (
        np.concatenate([table(studio.parent / file)["label"] for file in videos[own]["frame_labels"]])
        for own in (videos["subject"] != chooser, videos["subject"] == chooser)
    )
    expected = np.abs(val - np.median(train)).mean() * 5 / (train.max() - train.min())
    assert metrics(run)["validation"]["constant"] == pytest.approx(expected, rel=0.15)


def test_a_classifier_without_evidence_is_held_against_chance(tmp_path):
    features = write_features(tmp_path / "features.csv")
    options = ("--data.target", "FeatureTable", "--data.target.path", features, "--data.label_column", "diagnosis")
    options += ("--data.target.columns", "[smile_a, smile_b]", "--model.c", "[1]", "--model.gamma", "[]")
    good = fit_stills(tmp_path / "good", *options, recipe="recipes/face_svm.yaml")
    table(features).assign(smile_a=0, smile_b=0).to_csv(features, index=False)
    blind = fit_stills(tmp_path / "blind", *options, recipe="recipes/face_svm.yaml")
    assert Trained.open(good).record.validation.warning() is None
    assert "AUC 0.500, against 0.500" in Trained.open(blind).record.validation.warning() and WORDS in report(blind)


@pytest.mark.parametrize(
    ("recipe", "options", "expected"),
    [
        ("face_classifier", ("--early_stopping.monitor", "val/accuracy", "--data.val", "[p3, p4, p11]"), 2 / 3),
        ("triplet", ("--model.margin", 0.3), 0.3),
    ],
)
def test_the_constant_of_a_classifier(clinic, tmp_path, recipe, options, expected):
    options = ("--data.target", clinic, "--data.test", "[p5, p12, p13]", *options)
    run = fit_stills(tmp_path / "run", *options, recipe=f"recipes/{recipe}.yaml")
    assert metrics(run)["validation"]["constant"] == pytest.approx(expected)


def test_the_constant_of_action_units_is_their_prevalence(coded, tmp_path):
    options = ("--data.target", coded, "--data.val", "[u3]", "--data.test", "[u4]", "--model.backbone", "resnet7")
    run = fit_stills(tmp_path / "run", *options, recipe="recipes/action_units.yaml")
    codes = [table(coded.parent / f"u{number}.csv").drop(columns="frame").to_numpy() for number in range(4)]
    lowest = np.where(np.concatenate(codes[:3]).max(axis=0) > 1, 2, 1)
    chances = (np.concatenate(codes[:3]) >= lowest).mean(axis=0).clip(1e-6, 1 - 1e-6)
    expected = -np.log(np.where(codes[3] >= lowest, chances, 1 - chances)).mean()
    assert metrics(run)["validation"]["constant"] == pytest.approx(expected, rel=1e-3)


def test_nothing_is_said_of_a_run_of_format_1(tmp_path):
    assert (
        Trained.open(FORMAT_1 / "wsda").record.validation.constant is None
        and Trained.open(FORMAT_1 / "wsda").record.validation.warning() is None
    )
    assert lightning("report", FORMAT_1 / "wsda", "--out", tmp_path / "page").status == 0
    assert WORDS not in report(tmp_path / "page")


def test_a_checkpoint_with_a_senseless_constant_is_refused(tmp_path):
    run = shutil.copytree(FORMAT_1 / "wsda", tmp_path / "run")
    saved = read_checkpoint(run / "checkpoints/best.ckpt")
    saved["lightning_zoo"]["validation"] = {"monitor": "val/mae", "constant": "low"}
    torch.save(saved, run / "checkpoints/best.ckpt")
    assert "is damaged" in refusal("test", run)
