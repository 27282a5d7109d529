"""What holds for every recipe and every registered method."""

import re
from pathlib import Path

import pytest
import torch
import yaml

from lightning_zoo import check_method
from lightning_zoo.methods.pain.cnn_lstm import balanced_draw
from lightning_zoo.registry import METHODS
from lightning_zoo.runs.recipe_files import RECIPES
from lightning_zoo.tasks.intensity import IntensityTask
from zoo.clinics import fit_stills
from zoo.studies import checkpoint, edit, fit, fit_arguments, lightning_process, metrics, refused_fit, table

INTENSITY = [name for name, method in METHODS.all().items() if method.task_type is IntensityTask]


def offline(recipe):
    return ("--model.weights", "random") if re.search("weights: |backbone: resnet18", recipe.read_text()) else ()


@pytest.mark.parametrize("name", METHODS.all())
def test_every_method_has_a_recipe_and_a_section_in_the_docs(name):
    assert yaml.safe_load((RECIPES / f"{name}.yaml").read_text())["model"]["class_path"] == name
    assert re.search(rf"^#+ .*`{name}`", (Path(__file__).parents[2] / "docs/methods.md").read_text("utf-8"), re.M)


@pytest.mark.parametrize("recipe", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_recipe_fits_reloads_predicts_and_does_not_leak(recipe):
    check_method(recipe, *offline(recipe), processes=1)
    data = yaml.safe_load(recipe.read_text()).get("data", {})
    assert data.get("batch_size", 2) % 2 == data.get("source_batch_size", 2) % 2 == 0, "two devices must share it"


@pytest.mark.parametrize("recipe", sorted(RECIPES.glob("paper/*.yaml")), ids=lambda path: path.stem)
def test_every_paper_recipe_runs(recipe, ward, studio, clinic, coded, tmp_path):
    if recipe.stem in INTENSITY:
        run = fit(tmp_path / "run", "--data.target", ward, "--data.source", studio, *offline(recipe), recipe=recipe)
    else:
        data = (coded,) if recipe.stem == "action_units" else (clinic, "--data.source", coded)
        run = fit_stills(tmp_path / "run", "--data.target", *data, *offline(recipe), recipe=recipe)
    assert metrics(run)["frames"]["count"] > 0


@pytest.mark.parametrize("name", INTENSITY)
def test_video_labels_alone_are_used_or_clearly_refused(name, own_ward, tmp_path):
    edit(own_ward, lambda rows: rows.drop(columns="frame_labels"))
    options, recipe = (tmp_path / "run", "--data.target", own_ward), f"recipes/{name}.yaml"
    if "interval" in METHODS.named(name).entry.supervision:
        assert metrics(fit(*options, recipe=recipe))["supervision"] == "interval"
    else:
        assert re.match(f"{name} .* needs frame labels", refused_fit(*options, recipe=recipe))


def test_the_cnn_is_frozen_under_the_lstm(ward, tmp_path):
    options = ("--data.target", ward, "--model.schedule", "late_steps", "--model.cnn_share")
    # Both freeze the CNN after three steps.
    runs = [
        fit(tmp_path / str(epochs), *options, share, "--trainer.max_epochs", epochs, recipe="recipes/cnn_lstm.yaml")
        for share, epochs in [(0.75, 2), (0.5, 3)]
    ]
    assert all(checkpoint(run)["global_step"] > 3 for run in runs)
    first, second = (checkpoint(run, "last")["state_dict"] for run in runs)
    changed = [name for name, own in first.items() if isinstance(own, torch.Tensor) and not own.equal(second[name])]
    assert {name.split(".")[0] for name in changed} == {"lstm", "head"}


def test_frames_with_and_without_pain_are_drawn_equally():
    torch.manual_seed(0)
    levels = torch.tensor([0.0] * 90 + [3.0] * 5 + [torch.nan] * 5)
    assert levels[balanced_draw(levels, 4000)].mean().item() == pytest.approx(1.5, abs=0.1)


def test_scn_transfers_and_then_regresses_on_two_processes(ward, tmp_path):
    transfer = ("--model.transfer_epochs", 1, "--model.teacher", "test_resnet", "--model.teacher_weights", "random")
    options = (
        "--data.target",
        ward,
        "--model.backbone=pixels",
        *transfer,
        "--data.batch_size",
        4,
        "--trainer.devices",
        2,
    )
    outcome = lightning_process(*fit_arguments(tmp_path / "run", *options, recipe="recipes/scn.yaml"))
    assert outcome.status == 0, outcome.err
    losses = table(tmp_path / "run/logs/version_0/metrics.csv").dropna(subset="train/loss")
    assert losses["train/transfer"].notna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("cnn_lstm", "--model.backbone i3d --model.weights random", "features for every frame"),
        ("scn", "--model.transfer_epochs 1", "--model.backbone pixels"),
        ("wsdaor", "--model.weights pretrained", "no weights to load"),
        ("refmil", "--model.features.reference false", "refmil needs"),
        ("mir", "--model.penalty []", "--model.penalty needs"),
        ("mir", "--data.supervision frame", "Choose from: window, interval"),
    ],
)
def test_options_that_a_method_cannot_use(name, options, words, ward, tmp_path):
    assert words in refused_fit(
        tmp_path / "run", "--data.target", ward, *options.split(), recipe=f"recipes/{name}.yaml"
    )


def test_fractions_on_a_scale_from_0_to_1_get_levels_of_their_own(studio, tmp_path):
    options = ("--data.target", studio, "--data.scale", "0:1", "--data.val", 1, "--data.test", 1)
    run = fit(tmp_path / "run", *options, recipe="recipes/midorf.yaml")
    assert table(run / "predictions.csv")["prediction"].nunique() > 2


@pytest.mark.parametrize(
    ("name", "backbone"),
    [("wsdaor", "i3d"), ("scn", "pixels"), ("cnn_lstm", "resnet7"), ("face_classifier", "resnet7")],
)
def test_the_networks_pass_the_checks_on_pixels_too(name, backbone):
    weights = {} if name == "scn" else {"weights": "random"}
    check_method(f"recipes/{name}.yaml", backbone=backbone, **weights, processes=1)
