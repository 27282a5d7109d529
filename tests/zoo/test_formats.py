"""Run folders of format 1 open for good, and what has a newer or unknown format is refused by name."""

import shutil
from pathlib import Path

import pytest
import torch
import yaml

import lightning_zoo
from lightning_zoo.registry import BACKBONES
from lightning_zoo.runs.checkpoint import Trained
from zoo.comparing import WSDAOR, compare_arguments
from zoo.studies import checkpoint, fit_arguments, lightning, metrics, refusal, table
from zoo_data.corpora import Manifest
from zoo_data.faces import CropSettings
from zoo_data.store.cropped import crop_recordings

KEPT = Path(__file__).parents[1] / "format1"
RUNS = sorted(file.parent.name for file in KEPT.glob("*/metrics.json"))
HEADLINES = {"intensity": ("frames", "mae"), "classes": ("subjects", "auc"), "units": ("frames", "auc")}


def restore_crops(manifest, settings):
    """Put the stored crop files into the store. Their five points differ by a pixel with another OpenCV or tracker."""
    for recording, crops in crop_recordings(Manifest(manifest).describe().recordings, settings).crops.items():
        shutil.copy(recording.footage.with_suffix(".crops"), crops.path)


def predicted_like(stored, run, data):
    """What `predict` gives for the rows of a run's stored predictions."""
    rows = lightning_zoo.predict(run, data)
    if "unit" in stored:
        rows = rows.melt(["video", "frame"], stored["unit"].unique(), "unit", "score")
    keys = [key for key in ("video", "frame", "unit") if key in stored]
    return stored[keys].merge(rows, "left", keys)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_of_format_1_gives_its_stored_predictions(tmp_path, name, request, monkeypatch):
    shutil.copytree(KEPT, tmp_path, dirs_exist_ok=True)
    config, stored = yaml.safe_load(Path(name, "config.yaml").read_bytes()), table(KEPT / name / "predictions.csv")
    data = target["init_args"]["path"] if isinstance(target := config["data"]["target"], dict) else target
    if data.startswith("scenes/"):
        request.getfixturevalue("detector_weights")
        restore_crops(Path(data), CropSettings(size=config["data"]["size"]))
    monkeypatch.setattr(BACKBONES, "members", BACKBONES.all())  # a copy, so that other tests never meet the plug-in
    lightning_zoo.load_plugins(*config["plugin"] or [])
    for command in ("test", "report"):
        outcome = lightning(command, name, "--out", command)
        assert outcome.status == 0, outcome.err

    column = "score" if "score" in stored else "prediction"
    assert stored[column].std() > 0.1
    tested = table("test/predictions.csv")[column]
    assert predicted_like(stored, name, data)[column].tolist() == pytest.approx(tested.tolist(), abs=1e-4, nan_ok=True)
    if Trained.open(Path(name)).weights.get("_extra_state", {}).get("encoding", {}).get("calm.rise") is not None:
        # The calm face is found in another way now, which moves the scores of these tiny runs a little.
        assert (tested - stored[column]).abs().mean() < 0.35 and tested.corr(stored[column]) > 0.6
    else:  # Crops are JPEGs, which another build of OpenCV may round differently.
        assert tested.tolist() == pytest.approx(stored[column].tolist(), abs=0.02, nan_ok=True)
    scores = metrics(KEPT / name)
    level, score = HEADLINES[scores["kind"]]
    level = level if level in scores else "bags"
    reported = table("report/results.csv").set_index("method")[score][scores["method"]]
    assert reported == pytest.approx(scores[level]["pooled"][score], abs=1e-3)


@pytest.mark.parametrize("version", [3, "one"])
def test_a_checkpoint_of_another_format_is_refused_by_every_command(run, ward, studio, tmp_path, version):
    newer = shutil.copytree(run, tmp_path / "newer", ignore=shutil.ignore_patterns("metrics.json"))
    for name in ("best", "last"):
        torch.save(checkpoint(run, name) | {"lightning_zoo": {"format": version}}, newer / f"checkpoints/{name}.ckpt")
    for command in (
        ("test", newer),
        ("predict", newer, ward, "--out", "out"),
        ("export", newer, "--out", "out"),
        fit_arguments("out", "--data.target", ward, "--model.init_from", newer),
        fit_arguments(newer, "--data.target", ward, "--data.source", studio),
    ):
        assert f"has format {version!r}, and this lightning-zoo reads format 2" in refusal(*command)


def test_a_crop_store_of_another_format_is_refused_and_left_alone(run, ward, tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path))
    (store := tmp_path / "crops").mkdir()
    (store / "format").write_text("2\n")
    for command in (
        ("prepare", ward),
        fit_arguments("out", "--data.target", ward),
        ("test", run),
        ("predict", run, ward, "--out", "out"),
        compare_arguments("study", WSDAOR, "--data.target", ward),
    ):
        assert f"The crop store {store} has format '2'" in refusal(*command)
    assert [file.name for file in store.iterdir()] == ["format"]
