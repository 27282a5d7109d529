import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml
from lightning import Callback

from zoo.studies import (
    FEW_SYNTHETIC,
    SHORT,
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


@pytest.mark.parametrize("name", ["lightning", "lightning-zoo", "module"])
def test_three_spellings_of_the_command(name):
    start = [sys.executable, "-m", "lightning_zoo"] if name == "module" else [Path(sys.executable).with_name(name)]
    assert "predict" in subprocess.run([*start, "--help"], capture_output=True, text=True, check=True).stdout


def test_list_shows_methods_readers_and_recipes():
    listing = lightning("list").out
    assert all(word in listing for word in ("wsdaor", "UNBC", "recipes/paper/wsda.yaml"))


def test_the_run_folder(run):
    assert json.loads((run / "split.json").read_text()) == {
        "train": ["w0", "w1", "w2"],
        "val": ["w3"],
        "test": ["w4", "w5"],
    }
    assert ",".join(table(run / "predictions.csv")) == "subject,video,frame,time,face,label,prediction"
    bags = table(run / "bags.csv")
    assert ",".join(bags) == "subject,video,start,end,label,prediction,coverage"
    assert bags[["start", "end"]][:3].to_numpy().tolist() == [[0, 0.64], [0.64, 1.28], [1.28, 1.8]]
    assert bags["coverage"].iloc[-1] == pytest.approx(8 / 11)
    frames = table(run / "predictions.csv").dropna()
    scores = metrics(run)["frames"]
    assert scores["pooled"]["mae"] == pytest.approx((frames["label"] - frames["prediction"]).abs().mean())
    assert scores["baseline"]["pooled"]["mae"] == pytest.approx(frames["label"].mean())
    for name in ("best", "last"):
        record = checkpoint(run, name)["lightning_zoo"]
        assert list(record["trained_on"]) == ["s0", "s1", "s2", "w0", "w1", "w2"]
        assert list(record["chosen_on"]) == ["w3"]


def test_the_config_repeats_the_run_from_another_folder(own_ward, tmp_path, monkeypatch):
    first = fit(tmp_path / "first", "--data.target", "ward/manifest.csv")
    config = yaml.safe_load((first / "config.yaml").read_text())
    assert (config["model"]["class_path"], config["data"]["target"]) == ("wsdaor", str(own_ward))
    assert "out" not in config
    monkeypatch.chdir(first)
    assert lightning("fit", "--config", "config.yaml").status == 0
    (second,) = (first / "runs").iterdir()
    assert (first / "predictions.csv").read_text() == (second / "predictions.csv").read_text()


def test_without_data_a_recipe_trains_on_both_synthetic_domains(tmp_path):
    outcome = lightning(*fit_arguments(tmp_path / "run", "--data.val", 1, "--data.test", 1))
    assert "synthetic: no evidence about real faces" in outcome.out
    assert metrics(tmp_path / "run")["source"] == "synthetic studio faces"


def test_a_manifest_of_simulated_faces_says_so_beside_its_scores(ward, tmp_path):
    simulated = ("--data.target", "Manifest", "--data.target.path", ward, "--data.target.synthetic", "true")
    assert "no evidence about real faces" in lightning(*fit_arguments(tmp_path / "run", *simulated)).out


def test_a_target_alone_gets_no_source(ward, tmp_path):
    assert "no adaptation" in lightning(*fit_arguments(tmp_path / "run", "--data.target", ward)).out
    assert metrics(tmp_path / "run")["source"] is None


@pytest.mark.parametrize("recipe", ["recipes/wsdaor.yaml", "recipes/wsda.yaml"])
@pytest.mark.parametrize(
    ("options", "with_source", "parts"),
    [
        ("--data.supervision none --model.adapt false", True, "source_head"),
        ("--data.supervision frame", False, "target_head"),
        ("--data.supervision frame --model.adapt false", True, "source_head target_head"),
        ("--data.supervision none", True, "domain_head source_head"),
        ("--data.supervision frame", True, "domain_head source_head target_head"),
        ("--data.supervision interval --model.pooling attention", False, "attention target_head"),
        ("--data.label_means overall --model.pooling attention", False, "target_head"),
        ("--model.pooling max --trainer.precision bf16-mixed --trainer.gradient_clip_val 1", False, "target_head"),
        ("--model.pooling adaptive --model.backbone resnet10t --model.weights random", False, "target_head"),
    ],
)
def test_each_scenario_trains_all_of_its_parts_and_has_no_others(
    ward, studio, tmp_path, recipe, options, with_source, parts
):
    data = ("--data.target", ward, *(("--data.source", studio) if with_source else ()))
    run = fit(tmp_path / "run", *data, *options.split(), "--trainer.max_epochs", 1, recipe=recipe)
    last = checkpoint(run, "last")
    assert (
        sorted({name.split(".")[0] for name in last["state_dict"]} - {"backbone", "familiarity", "_extra_state"})
        == parts.split()
    )
    (optimizer,) = last["optimizer_states"]
    assert len(optimizer["state"]) == len(optimizer["param_groups"][0]["params"]), "DDP needs every gradient"
    assert table(run / "predictions.csv")["prediction"].dropna().between(0, 5).all()


@pytest.mark.parametrize(
    ("backbone", "stem", "other"),
    [("i3d", "layers.1a.conv.weight", "--model.i3d_width=0.125"), ("face", "layers.0.weight", "--model.backbone=hog")],
)
def test_source_pretraining_then_weak_fine_tuning(ward, studio, tmp_path, backbone, stem, other):
    target = ("--data.target", ward, "--model.backbone", backbone)
    first = fit(tmp_path / "first", *target, "--data.source", studio, "--data.supervision=none", "--model.adapt=false")
    record = checkpoint(first)["lightning_zoo"]
    assert all(name.startswith("s") for name in record["trained_on"] | record["chosen_on"])
    start = (*target, "--model.init_from", first)
    second = fit(tmp_path / "second", *start, "--model.lr", 1e-12, "--data.test", "[w0]")
    torch.testing.assert_close(*(checkpoint(run)["state_dict"][f"backbone.{stem}"] for run in (first, second)))
    assert "another backbone" in refused_fit(tmp_path / "third", *start, other)


@pytest.mark.parametrize("backbone", ["face", "i3d"])
def test_a_source_only_run_takes_nothing_from_the_target(ward, studio, tmp_path, backbone):
    options = ("--data.target", ward, "--data.source", studio, "--data.supervision=none", "--model.adapt=false")
    options += ("--model.backbone", backbone, "--data.scale=0:5")
    runs = [fit(tmp_path / name, *options, "--data.test", f"[{name}]") for name in ("w0", "w1")]
    assert same_weights(*runs)


def test_unsupervised_adaptation_scores_with_the_targets_statistics(own_ward, studio, tmp_path):
    """With no step to speak of, the statistics cannot depend on the source unless it is blended in."""
    options = ("--data.target", own_ward, "--data.supervision=none", "--model.backbone=i3d", "--model.lr=1e-12")
    sources = studio, write_corpus(tmp_path / "other", "o", "source", ("train",) * 3, seed=1)
    runs = [fit(tmp_path / str(number), *options, "--data.source", own) for number, own in enumerate(sources)]
    first, second = (checkpoint(run, "last") for run in runs)
    name = "layers.1a.bn.running_mean"
    torch.testing.assert_close(first["state_dict"][f"backbone.{name}"], second["state_dict"][f"backbone.{name}"])
    assert not torch.allclose(first["source_statistics"][name], second["source_statistics"][name])


def test_video_labels_alone_are_scored_by_bag(own_ward, tmp_path):
    edit(own_ward, lambda rows: rows.drop(columns="frame_labels").assign(label=rows["label"] * 2 + 10))
    run = fit(tmp_path / "run", "--data.target", own_ward, "--data.scale", "10:20:2")
    assert metrics(run)["bags"]["count"] == 6
    assert "frames" not in metrics(run)
    assert table(run / "predictions.csv")["prediction"].dropna().between(10, 20).all()


def test_long_intervals_are_seen_through_short_clips(tmp_path):
    periodic = ("--data.target.videos", 1, "--data.target.seconds", 24, "--data.target.rated_every", 12)
    run = fit(tmp_path / "run", *FEW_SYNTHETIC, *periodic, "--data.supervision", "interval", "--data.span", 48)
    assert checkpoint(run)["lightning_zoo"]["task"]["clip_length"] == 32
    assert table(run / "bags.csv")["start"].tolist() == [0, 12]


def test_a_final_model_trains_on_the_test_people_too(ward, tmp_path):
    run = fit(tmp_path / "run", "--data.target", ward, "--data.test", "none")
    assert list(checkpoint(run)["lightning_zoo"]["trained_on"]) == ["w0", "w1", "w2", "w3", "w4", "w5"]
    assert not {"frames", "bags"} & metrics(run).keys()


def test_the_best_checkpoint_and_early_stopping_follow_validation(ward, tmp_path):
    options = ("--trainer.max_epochs", 30, "--early_stopping.patience", 2, "--model.lr", 0.1)
    run = fit(tmp_path / "run", "--data.target", ward, *options)
    errors = table(run / "logs/version_0/metrics.csv")["val/macro_mae"].dropna().to_numpy()
    assert checkpoint(run)["epoch"] == errors.argmin() == len(errors) - 3


def test_a_run_of_a_few_steps_is_complete(tmp_path):
    assert metrics(fit(tmp_path / "run", *FEW_SYNTHETIC, "--trainer.max_steps", 1))["frames"]["count"] > 0


class Crash(Callback):
    def on_train_batch_start(self, trainer, *_):
        if os.environ.get("CRASH") == str(trainer.global_step):
            raise InterruptedError


def test_a_resumed_run_equals_an_unbroken_one(ward, studio, tmp_path, monkeypatch):
    options = (
        "--data.target",
        ward,
        "--data.source",
        studio,
        "--trainer.max_epochs",
        4,
        "--trainer.callbacks",
        "Crash",
    )
    options += ("--data.supervision", "interval", "--data.clips_per_interval", 2, "--data.rescan_every", 1)
    unbroken = fit(tmp_path / "unbroken", *options)
    monkeypatch.setenv("CRASH", "5")
    assert lightning(*fit_arguments(tmp_path / "run", *options)).status == 1
    monkeypatch.delenv("CRASH")
    assert "model.init_args.lr" in refusal(*fit_arguments(tmp_path / "run", *options, "--model.lr", 0.5))
    resumed = fit((tmp_path / "run").rename(tmp_path / "moved"), *options)
    assert same_weights(unbroken, resumed, "last") and same_weights(unbroken, resumed, "best")
    assert checkpoint(resumed)["epoch"] < 2, "the best epoch should predate the move"
    suspects = checkpoint(resumed, "last")["BagDataModule"]["suspects"]
    assert max(map(len, suspects.values())) > 2, "the model's peaks should have joined the scout's two"
    assert len(list(resumed.glob("logs/version_*/metrics.csv"))) == 2


def test_a_finished_run_is_never_overwritten(run, ward, studio):
    before = (run / "checkpoints/last.ckpt").stat().st_mtime_ns
    assert "finished" in refusal(*fit_arguments(run, "--data.target", ward, "--data.source", studio))
    assert (run / "checkpoints/last.ckpt").stat().st_mtime_ns == before


def test_a_run_does_not_resume_on_other_people(own_ward, tmp_path):
    run = fit(tmp_path / "run", "--data.target", own_ward)
    (run / "metrics.json").unlink()
    edit(own_ward, lambda rows: rows.replace({"split": {"test": "train", "train": "test"}}))
    assert "data has changed" in refusal(*fit_arguments(run, "--data.target", own_ward))


def test_names_that_look_like_formulas_or_markup_stay_text(own_ward, tmp_path):
    edit(own_ward, lambda rows: rows.replace({"subject": {"w4": "=1+1", "w5": "007"}}))
    manifest = shutil.move(own_ward.parent, tmp_path / "[red]") / own_ward.name
    assert "[red]/manifest.csv" in lightning(*fit_arguments(tmp_path / "run", "--data.target", manifest)).out
    assert set(table(tmp_path / "run/predictions.csv")["subject"]) == {"'=1+1", "007"}


def test_wandb_gets_scores_offline_but_no_names_or_paths(own_ward, tmp_path):
    edit(own_ward, lambda rows: rows.assign(subject="Patient" + rows["subject"]))
    options = ("--data.target", own_ward, "--data.test", "[Patientw4]", "--logging.wandb", "null")
    outcome = lightning_process(*fit_arguments(tmp_path / "run", *options), stdin=subprocess.DEVNULL)
    assert outcome.status == 0, outcome.err
    assert "warn" not in outcome.err.lower() and "site-packages" not in outcome.err
    (log,) = (tmp_path / "run/logs").glob("wandb/offline-run-*/*.wandb")
    sent = log.read_bytes()
    assert all(word in sent for word in (b"wsdaor", b"train/loss", b"val/icc31", b"test/frames/mae"))
    assert not any(word.encode() in sent for word in ("Patient", "manifest", tmp_path.name, sys.prefix))


def test_a_run_does_not_resume_on_other_labels(own_ward, tmp_path):
    run = fit(tmp_path / "run", "--data.target", own_ward)
    (run / "metrics.json").unlink()
    edit(own_ward.parent / "w0_0.csv", lambda rows: rows.assign(label=rows["label"].to_numpy()[::-1]))
    assert "The data has changed" in refusal(*fit_arguments(run, "--data.target", own_ward))


def test_names_that_yaml_would_misread_survive_config_yaml(own_ward, tmp_path):
    edit(own_ward, lambda rows: rows.replace({"subject": {"w4": "1e3", "w5": "${x}"}}))
    assert (
        lightning(
            "compare", "recipes/mir.yaml", *SHORT, "--data.target", own_ward, "--folds=split", "--out=study"
        ).status
        == 0
    )
    assert lightning("fit", "--config", next(tmp_path.glob("study/runs/*/*/config.yaml")), "--out=again").status == 0
    assert set(table(tmp_path / "again/predictions.csv")["subject"]) == {"1e3", "${x}"}
