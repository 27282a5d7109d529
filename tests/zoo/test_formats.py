"""Run folders of format 1 open for good, and what has a newer or unknown format is refused by name."""

import shutil
from pathlib import Path

import pytest
import torch

from zoo.comparing import WSDAOR, compare_arguments
from zoo.studies import checkpoint, fit_arguments, lightning, metrics, refusal, table

KEPT = Path(__file__).parents[1] / "format1"


@pytest.mark.parametrize(
    ("name", "data", "column", "unit"),
    [
        ("wsdaor", "ward/manifest.csv", "prediction", "frames"),
        ("mir", "ward/manifest.csv", "prediction", "frames"),
        ("face_svm", "features.csv", "score", "recordings"),
    ],
)
def test_a_run_of_format_1_gives_its_stored_predictions(tmp_path, name, data, column, unit):
    shutil.copytree(KEPT, tmp_path, dirs_exist_ok=True)
    stored = table(KEPT / name / "predictions.csv")
    assert stored[column].std() > 0.1
    for command in (("test", name), ("predict", name, data), ("report", name)):
        outcome = lightning(*command, "--out", command[0])
        assert outcome.status == 0, outcome.err

    if unit == "frames":
        predicted = [
            value for video in stored["video"].unique() for value in table(f"predict/{video[:-4]}.csv")[column]
        ]
    else:
        predicted = table("predict/predictions.csv").set_index("video")[column][stored["video"]].tolist()
    # Crops are JPEGs, which another build of OpenCV may round differently.
    expected = pytest.approx(stored[column].tolist(), abs=0.02, nan_ok=True)
    assert predicted == expected and table("test/predictions.csv")[column].tolist() == expected
    level, score = ("frames", "mae") if unit == "frames" else ("subjects", "auc")
    reported = table("report/results.csv").set_index("arm")[score][name]
    assert reported == pytest.approx(metrics(KEPT / name)[level]["pooled"][score], abs=1e-3)


@pytest.mark.parametrize("version", [2, "one"])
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
        assert f"has format {version!r}, and this lightning-zoo reads format 1" in refusal(*command)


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
