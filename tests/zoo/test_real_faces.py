"""The recipes as they ship, on real people who act disgust, and on real speakers from other cameras."""

from pathlib import Path

import cv2
import pytest

import lightning_zoo
from data.clips import texture
from zoo.studies import lightning, metrics, refusal, table

pytestmark = pytest.mark.usefixtures("landmarker_weights")


def trained(recipe, manifest, *options):
    arguments = ("--config", f"recipes/{recipe}.yaml", "--data.target", manifest, "--logging.wandb=disabled")
    return lightning_zoo.fit(*arguments, *options, "--out", recipe)


def test_weak_labels_of_real_faces_teach_frame_levels(real_data, monkeypatch):
    manifest, weak = real_data / "acted_faces/recordings.csv", ("--data.supervision=interval", "--data.test=4")
    outcome = lightning("prepare", "--config", "recipes/wsdaor.yaml", "--data.target", manifest, "--out", "sheets")
    assert outcome.status == 0 and "Finding landmarks" in outcome.err
    monkeypatch.setenv("LIGHTNING_ZOO_LANDMARKER", "gone")  # the store has all that is needed now
    for recipe, least in {"wsdaor": 0.65, "wsda": 0.6, "refmil": 0.7}.items():
        scores = metrics(trained(recipe, manifest, *weak))
        assert "landmarks and texture" in scores["variant"]
        assert scores["coverage"]["faceless"] < 0.01 * scores["coverage"]["frames"]
        assert scores["frames"]["pooled"]["icc31"] > least and scores["frames"]["pooled"]["mae"] < 0.4, recipe
    assert metrics(trained("mir", manifest, *weak, "--model.features.kind=mesh"))["frames"]["pooled"]["pcc"] > 0.5
    video = real_data / "videos/bird.mkv"
    assert "LIGHTNING_ZOO_LANDMARKER" in refusal("predict", "refmil", video, "--out", "x", "--unfamiliar=score")


def test_a_picture_without_landmarks_is_scored_by_its_texture(real_data):
    run = trained("refmil", real_data / "acted_faces/recordings.csv", "--data.supervision=interval")
    cv2.imwrite("noise.png", texture(0))
    rows = lightning_zoo.predict(run, "noise.png", face="cropped", unfamiliar="score")
    assert rows["prediction"].between(0, 2).tolist() == [True]


def test_calm_speakers_are_calm_or_get_no_score(real_data):
    speakers = real_data / "speakers/manifest.csv"
    acted = trained("refmil", real_data / "acted_faces/clips.csv", "--data.test=none")
    means = lightning_zoo.predict(acted, speakers).groupby("video")["prediction"].mean()
    feelings = table(speakers).set_index("video")["acted"]
    calm = means[feelings == "neutral"]
    assert len(calm) == 25 and (calm >= 1).sum() <= 1 and (means[feelings == "disgust"] > calm.median()).all()

    run = lightning_zoo.fit("--config=recipes/wsdaor.yaml", "--logging.wandb=disabled", "--out=synthetic")
    assert lightning("predict", run, speakers, "--out", "drawn").status == 1
    for video in calm.index:
        file = Path("drawn", video).with_suffix(".csv")
        assert not file.exists() or table(file)["prediction"].mean() < 2
