import json

import numpy as np
import onnx
import onnxruntime
import pytest

from zoo.clinics import fit_stills
from zoo.studies import fit, lightning, recipe_of, refusal, table
from zoo_data.sampling.clips import load_clips, tiles


def exported(run, tmp_path):
    """The model as a function, its metadata and the run's data."""
    outcome = lightning("export", run, "--out", tmp_path / "model.onnx")
    assert outcome.status == 0, outcome.err
    assert b"lightning_zoo/" not in (tmp_path / "model.onnx").read_bytes()
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    recipe = recipe_of(["--config", run / "config.yaml"])
    recipe.datamodule.prepare(recipe.model)
    metadata = {entry.key: entry.value for entry in onnx.load(tmp_path / "model.onnx").metadata_props}
    return lambda faces: session.run(None, {"faces": faces})[0], metadata, recipe.datamodule


@pytest.mark.parametrize(("name", "backbone"), [("wsdaor", "i3d"), ("cnn_lstm", "test_resnet"), ("scn", "pixels")])
def test_exported_levels_match_the_runs_predictions(name, backbone, ward, tmp_path):
    options = ("--model.backbone", backbone, *["--model.weights=random"] * (name == "cnn_lstm"))
    run = fit(tmp_path / "run", "--data.target", ward, "--data.scale=-1:5", *options, recipe=f"recipes/{name}.yaml")
    model, metadata, data = exported(run, tmp_path)
    video = data.test_set.recordings[0]
    clips = load_clips(tiles(video, range(len(video.timeline)), 16), 16)
    expected = table(run / "predictions.csv").query("video == @video.name")["prediction"]
    np.testing.assert_allclose(model(clips.frames.numpy())[clips.mask], expected, atol=1e-4)
    assert metadata["input"].startswith("uint8 (batch, 16, 32, 32, 3)") and "from -1 to 5" in metadata["output"]
    assert np.shape(json.loads(metadata["landmark_template"])) == (5, 2)
    assert "never overwritten" in refusal("export", run, "--out", tmp_path / "model.onnx")


@pytest.mark.parametrize("name", ["action_units", "face_classifier", "face_svm", "triplet"])
def test_exported_scores_of_stills_match_the_runs(name, clinic, coded, tmp_path):
    options = ("--data.target", coded if name == "action_units" else clinic, "--model.weights=random")
    options += ("--model.linear=false", "--model.gamma=[0.001]") * (name == "triplet")
    options += ("--model.gamma=[]", "--model.backbone=test_resnet") * (name == "face_svm")
    options += ("--model.backbone=resnet7",) * (name == "face_classifier")
    run = fit_stills(tmp_path / "run", *options, recipe=f"recipes/{name}.yaml")
    model, _, data = exported(run, tmp_path)
    faces = np.concatenate([own.pictures() for own in data.test_set.recordings])
    np.testing.assert_allclose(model(faces).ravel(), table(run / "predictions.csv")["score"], atol=2e-3)


def test_other_methods_are_refused(run, ward, tmp_path):
    assert "--model.backbone on pixels" in refusal("export", run, "--out", tmp_path / "model.onnx")
    run = fit(tmp_path / "run", "--data.target", ward, recipe="recipes/mir.yaml")
    assert "not a neural network" in refusal("export", run, "--out", tmp_path / "model.onnx")
    assert not (tmp_path / "model.onnx").exists()
