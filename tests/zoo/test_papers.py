"""Options that follow the papers, and scores that compare with theirs."""

import numpy as np
import pytest
import torch
from lightning import Trainer

from lightning_zoo.solvers.svm_search import COPY, search_svm
from zoo.clinics import fit_stills
from zoo.studies import checkpoint, lightning, metrics, recipe_of, table
from zoo_data.batch import Batch, Clips


def test_summed_losses_are_the_papers_equations(ward, studio, monkeypatch):
    options = ("--data.size=32", "--data.window=8", "--model.backbone=resnet7", "--model.weights=random")
    data = (f"--data.target={ward}", f"--data.source={studio}", "--data.supervision=none")
    recipe = recipe_of(("--model=wsdaor", "--model.frame_losses=sum", *options, *data))
    recipe.model.prepare(recipe.datamodule, Trainer(accelerator="cpu"))
    method = recipe.model.eval()
    monkeypatch.setattr(type(method), "epochs_done", 1)
    source, target = (
        Clips(torch.randint(256, (n, 8, 32, 32, 3), dtype=torch.uint8), torch.ones(n, 8) > 0, torch.rand(n, 8))
        for n in (4, 2)
    )
    losses = method.losses(Batch(target, source))

    features = torch.cat([method.backbone(clips.pixels()) for clips in (source, target)])
    errors = (method.source_head(features[:4])[..., 0] - source.frame_labels).square()
    signs = torch.tensor([[1, -1]] * 4 + [[-1, 1]] * 2)[:, None]
    confusion = -(signs * method.domain_head(features)).sigmoid().log().mean(dim=2)
    assert losses["source"].item() == pytest.approx(errors.sum().item() / 4, rel=1e-4)
    assert losses["domain"].item() == pytest.approx(confusion.sum().item() / 6, rel=1e-4)


def test_frames_are_scored_within_each_video_and_bag(run):
    frames = table(run / "predictions.csv").dropna(subset=["label", "prediction"])
    found, errors = metrics(run)["frames"]["sequences"], (frames["label"] - frames["prediction"]).abs()
    for kind, keys in {"videos": [frames["video"]], "bags": [frames["video"], frames["frame"] // 16]}.items():
        groups = [rows for _, rows in frames.groupby(keys)]
        varied = [own["label"].corr(own["prediction"]) for own in groups if own["label"].nunique() > 1]
        assert (found[kind]["count"], found[kind]["undefined"]["pcc"]) == (len(groups), len(groups) - len(varied))
        assert found[kind]["mean"]["mae"] == pytest.approx(errors.groupby(keys).mean().mean())
        assert found[kind]["mean"]["pcc"] == pytest.approx(np.mean(varied), abs=1e-4)


def test_the_papers_svm_also_learns_from_rotated_copies_of_its_own_people(clinic, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "lightning_zoo.methods.stills.search_svm", lambda *given: calls.append(given) or search_svm(*given)
    )
    small = ("--model.backbone", "resnet7", "--model.weights", "random", "--model.c", "[1]", "--model.gamma", "[]")
    run = fit_stills(tmp_path / "run", "--data.target", clinic, *small, recipe="recipes/paper/face_svm.yaml")
    ((rows, classes, people, recordings, *_),) = calls
    copy = recordings == COPY
    assert (people[copy] == people[~copy]).all() and (classes[copy] == classes[~copy]).all()
    assert (rows[copy] != rows[~copy]).any(axis=1).all()
    assert not set(people) & set(table(run / "subjects.csv")["subject"])
    assert "rotated copies" in metrics(run)["variant"]


def test_the_vgg8_of_format_1_opens_as_vgg8_dense(coded, tmp_path):
    small = ("--data.target", coded, "--model.backbone", "vgg8_dense", "--model.freeze", 0)
    run = fit_stills(tmp_path / "run", *small, recipe="recipes/action_units.yaml")
    for name in ("best", "last"):
        saved = checkpoint(run, name)
        saved["lightning_zoo"]["format"], saved["lightning_zoo"]["arguments"]["backbone"] = 1, "vgg8"
        saved["score"] = 0.5
        torch.save(saved, run / f"checkpoints/{name}.ckpt")
    config = (run / "config.yaml").read_text("utf-8")
    (run / "config.yaml").write_text(config.replace("vgg8_dense", "vgg8"), "utf-8")
    before = table(run / "predictions.csv")
    (run / "metrics.json").unlink()

    resumed = lightning("fit", "--config", run / "config.yaml", "--out", run)
    assert resumed.status == 0, resumed.err
    assert table(run / "predictions.csv").equals(before)
