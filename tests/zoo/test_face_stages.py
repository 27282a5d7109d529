"""The paper's networks, its action-unit stage and its triplets."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from lightning import Trainer

from lightning_zoo.methods.hypomimia.triplet import triplet_loss
from lightning_zoo.nn.backbones import build_backbone
from lightning_zoo.nn.face_networks import caffe_resnet50
from zoo.clinics import SHORT, fit_stills, refused_stills, stills_arguments
from zoo.studies import checkpoint, edit, lightning, lightning_process, metrics, recipe_of, same_weights, table
from zoo_data.batch import Batch, Clips
from zoo_data.errors import InputError

TRIPLET, UNITS = "recipes/triplet.yaml", "recipes/action_units.yaml"
NO_DOWNLOAD = ("--model.weights", "random")


def loaded(*arguments):
    recipe = recipe_of(arguments)
    recipe.model.prepare(recipe.datamodule, Trainer(accelerator="cpu"))
    return recipe


def trainable(module):
    return sum(parameter.numel() for parameter in module.parameters() if parameter.requires_grad)


@pytest.mark.parametrize(
    ("backbone", "freeze", "outputs", "in_backbone", "in_all"),
    [
        ("resnet7", 0, 2, 366_112, 366_626),
        ("resnet7", 0, 8, 366_112, 368_168),
        ("vgg8", 0, 8, None, 295_448),
        ("vgg8_dense", 0, 8, None, 3_074_072),
        ("vgg8_wide", 0, 8, None, 23_146_264),
        ("vggface2", 75, 2, 16_081_920, 18_182_146),
        ("vggface2", 50, 2, 20_550_656, None),
        ("vggface2", 100, 2, 0, 2_100_226),
    ],
)
def test_parameter_counts(backbone, freeze, outputs, in_backbone, in_all, coded):
    options = [
        f"--model.backbone={backbone}",
        f"--model.freeze={freeze}",
        "--model.weights=random",
        f"--data.size={224 if 'vgg8' in backbone else 32}",
    ]
    method = loaded("--model=action_units", f"--data.target={coded}", *options).model
    assert in_backbone in (None, trainable(method.backbone))
    assert in_all in (None, trainable(method.backbone) + trainable(method.make_head(outputs)))
    if "vgg8_" in backbone:
        assert trainable(method.backbone.model.trunk) == 294_448


def test_vggface2_weights_load_and_see_blue_first_less_their_means(tmp_path):
    network = caffe_resnet50().eval()
    (tmp_path / "face.pkl").write_bytes(pickle.dumps({name: t.numpy() for name, t in network.state_dict().items()}, 2))
    rgb = torch.rand(1, 3, 1, 32, 32)
    by_hand = rgb[:, [2, 1, 0], 0] * 255 - torch.tensor([91.4953, 103.8827, 131.0912]).view(3, 1, 1)
    ours = build_backbone("vggface2", 32, tmp_path / "face.pkl").eval()
    torch.testing.assert_close(ours(rgb)[:, 0], network(by_hand), rtol=1e-3, atol=0.1)
    assert (ours.model.layer2[0].conv1.stride, ours.model.layer2[0].conv2.stride) == ((2, 2), (1, 1))
    (tmp_path / "face.pkl").write_bytes(pickle.dumps({"conv1.weight": tmp_path}))
    with pytest.raises(InputError, match="only arrays are read"):
        build_backbone("vggface2", 32, tmp_path / "face.pkl")


def test_uncoded_units_add_nothing_to_the_loss(coded):
    method = loaded("--model=action_units", f"--data.target={coded}", "--data.size=32", "--data.units=[4,12]").model
    faces, codes = (
        torch.randint(256, (2, 1, 32, 32, 3), dtype=torch.uint8),
        torch.tensor([[1, torch.nan], [0, torch.nan]]),
    )
    method.losses(Batch(Clips(faces, torch.ones(2, 1), codes), None))["units"].backward()
    assert (method.head[-1].bias.grad != 0).tolist() == [True, False]


def test_frozen_blocks_and_their_statistics_stay_as_they_were(coded, tmp_path):
    options = ("--data.target", coded, "--model.freeze", 75, "--trainer.max_epochs")
    runs = [fit_stills(tmp_path / str(epochs), *options, epochs, *NO_DOWNLOAD, recipe=UNITS) for epochs in (1, 2)]
    first, second = (checkpoint(run, "last")["state_dict"] for run in runs)
    changed = {
        ".".join(name.split(".")[2:4])
        for name in first
        if name.startswith("backbone") and not first[name].equal(second[name])
    }
    assert changed == {"layer2.1"}


def test_images_take_their_units_from_the_manifest(real_data, detector_weights, tmp_path):
    faces = [
        path for kind in ("neutral", "smiling") for path in sorted((real_data / "london_faces" / kind).iterdir())[:5]
    ]
    rows = {"video": faces, "subject": [path.stem for path in faces], "AU12": [0] * 5 + [1] * 5}
    pd.DataFrame(rows).to_csv(tmp_path / "faces.csv", index=False)
    run = fit_stills(tmp_path / "run", "--data.target", tmp_path / "faces.csv", *NO_DOWNLOAD, recipe=UNITS)
    assert table(run / "predictions.csv")[["unit", "label"]].values.tolist() == [["AU12", 0], ["AU12", 1]]


def test_a_code_that_is_no_intensity_is_refused(coded, tmp_path):
    manifest = shutil.copytree(coded.parent, tmp_path / "coded") / coded.name
    for path in manifest.parent.glob("u*.csv"):
        edit(path, lambda rows: rows.assign(AU4=9))
    assert "AU4 is 9" in refused_stills(tmp_path / "run", "--data.target", manifest, *NO_DOWNLOAD, recipe=UNITS)


def test_the_triplet_loss():
    triplets = torch.tensor([[[0.0], [1], [2]], [[0], [2], [1]]])
    assert triplet_loss(triplets, 0.1).item() == pytest.approx((0 + 4 - 1 + 0.1) / 2)


def test_triplets_follow_the_papers_rule_on_training_people_only(own_clinic):
    edit(own_clinic, lambda rows: rows[~rows["subject"].isin(["p0", "p1"])])
    data = loaded("--config", TRIPLET, f"--data.target={own_clinic}", "--data.size=32").datamodule
    sampler, rng = data.sampler, np.random.default_rng(0)
    triplets = [
        [sampler.recordings[sampler.owners[still]] for still in (anchor, *sampler.companions(anchor, rng))]
        for anchor, _ in sampler.draw(1000, rng)
    ]
    assert all(a.label == p.label != n.label and a.recording.task != p.recording.task for a, p, n in triplets)
    assert np.mean([anchor.label for anchor, *_ in triplets]) == pytest.approx(0.5, abs=0.05)
    assert {own.subject for triplet in triplets for own in triplet} == set(data.corpus.split["train"])


def test_the_stage_is_trained_once_and_its_people_are_remembered(clinic, coded, tmp_path):
    options = ("--data.target", clinic, "--data.source", coded, "--model.units_lr", 0.0123)
    first, second = (lightning(*stills_arguments(tmp_path / name, *options, recipe=TRIPLET)) for name in "ab")
    assert "First stage" in first.out and "Reusing" in second.out
    assert same_weights(tmp_path / "a", tmp_path / "b")
    record = checkpoint(tmp_path / "a")["lightning_zoo"]
    assert {"u0", "u4", "p0"} <= {*record["trained_on"], *record["chosen_on"]}
    assert "after action units" in metrics(tmp_path / "a")["variant"]


def test_a_test_person_may_not_be_in_the_source_or_an_earlier_stage(own_clinic, coded, tmp_path):
    edit(own_clinic, lambda rows: rows.replace({"subject": {"p5": "u0"}}))
    stage = fit_stills(tmp_path / "units", "--data.target", coded, "--data.test", "none", *NO_DOWNLOAD, recipe=UNITS)
    for start in [("--data.source", coded), ("--model.init_from", stage)]:
        assert "u0 would be held out" in refused_stills(
            tmp_path / "run", "--data.target", own_clinic, *start, recipe=TRIPLET
        )


def test_init_from_reuses_a_trained_stage(clinic, coded, tmp_path):
    stage = fit_stills(tmp_path / "units", "--data.target", coded, *NO_DOWNLOAD, recipe=UNITS)
    options = ("--data.target", clinic, "--model.init_from", stage)
    ours, theirs = (
        checkpoint(run)["state_dict"]
        for run in (fit_stills(tmp_path / "run", *options, recipe="recipes/face_svm.yaml"), stage)
    )
    assert checkpoint(tmp_path / "run")["lightning_zoo"]["arguments"]["standardise"], "as the stage, unlike the recipe"
    assert all(ours[name].equal(theirs[name]) for name in theirs if name.startswith("backbone"))


def test_all_stages_run_on_two_processes(clinic, coded, tmp_path):
    options = ("--data.target", clinic, "--data.source", coded, "--trainer.devices", 2, "--model.freeze", 50)
    outcome = lightning_process(*stills_arguments(tmp_path / "run", *options, recipe=TRIPLET))
    assert outcome.status == 0 and "Warning" not in outcome.err, outcome.err
    assert metrics(tmp_path / "run")["recordings"]["count"] == 8


def test_a_code_means_the_same_in_training_and_testing(coded, tmp_path):
    manifest = shutil.copytree(coded.parent, tmp_path / "coded") / coded.name
    edit(manifest.parent / "u0.csv", lambda rows: rows.assign(AU12=1))
    run = fit_stills(tmp_path / "run", "--data.target", manifest, "--data.test", "[u0]", *NO_DOWNLOAD, recipe=UNITS)
    assert lightning("test", run, "--out", tmp_path / "again").status == 0
    for folder in (run, tmp_path / "again"):
        assert set(table(folder / "predictions.csv").query("unit == 'AU12'")["label"]) == {0}


def test_a_study_starts_from_a_stage_with_another_backbone_and_resumes(clinic, coded, tmp_path):
    stage = fit_stills(tmp_path / "units", "--data.target", coded, "--model.backbone", "resnet7", recipe=UNITS)
    study = ("compare", "recipes/face_svm.yaml", "--data.target", clinic, "--model.init_from", stage, *SHORT)
    for _ in range(2):
        outcome = lightning(*study, "--folds", "split", "--out", "study")
        assert outcome.status == 0, outcome.err
        (run,) = tmp_path.glob("study/runs/*/*")
        assert metrics(run)["variant"].startswith("resnet7")
        (run / "metrics.json").unlink()
