import sys
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
import timm
import torch

import lightning_zoo
from lightning_zoo.features.appearance import SIDE, gradient_histograms, grey, mirrored_histograms
from lightning_zoo.features.frame_encoder import FrameEncoder
from lightning_zoo.features.kinds import upright_shapes
from lightning_zoo.features.options import Features
from lightning_zoo.features.projection import Projection
from lightning_zoo.features.raw import RawFeatures
from lightning_zoo.registry import FEATURES, register_features
from lightning_zoo.runs.checkpoint import Trained
from zoo.studies import fit, lightning, predicted, refusal, table
from zoo_data.corpora import SyntheticFaces
from zoo_data.corpora.openface import COLUMNS
from zoo_data.corpus import FrameTable
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings, FaceCrop
from zoo_data.faces.template import TEMPLATE
from zoo_data.labels.videos import Video
from zoo_data.store.crops import Crops, write_crops
from zoo_data.store.filling import prepare_crops
from zoo_data.video.timeline import Timeline

SIZE = 32


def videos_of(faces):
    recordings = faces.describe().recordings
    return [Video.of(*pair, 25) for pair in zip(recordings, prepare_crops(recordings, CropSettings(SIZE)), strict=True)]


def only(video, frames):
    return replace(video, timeline=Timeline(video.times, frames, 25))


@pytest.fixture(scope="module")
def videos():
    return videos_of(SyntheticFaces(people=2, videos=1, seconds=1))


@pytest.fixture
def own_cache(tmp_path, monkeypatch, videos):
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/features"


@pytest.fixture
def plug_in(monkeypatch, own_cache):
    FEATURES.all()
    monkeypatch.setattr(FEATURES, "members", dict(FEATURES.members))

    def add(extract):
        register_features("own")(extract)
        return Projection(Features("own", components=0), SIZE)

    return add


def encoded(projection, train, videos=None):
    return projection.encode(projection.fit(train), videos or train)


@pytest.mark.parametrize("recipe", ["mir", "plsa"])
def test_a_clip_of_nothing_but_pain_scores_as_pain(recipe, tmp_path):
    faces = ("--data.target", "SyntheticFaces", "--data.target.people", 12, "--data.target.seconds", 3)
    run = fit(tmp_path / "run", *faces, "--data.val", 1, "--data.test", "none", recipe=f"recipes/{recipe}.yaml")
    method, strangers = lightning_zoo.load(run), videos_of(SyntheticFaces(people=4, seconds=3, seed=1))

    def alone(frames):
        clips = [only(video, frames(video.labels)) for video in strangers if frames(video.labels).sum() >= 5]
        return [np.nanmean(predicted(method, [clip])) for clip in clips]

    painful = alone(lambda labels: labels >= 4)
    assert np.mean(painful) > 2.5 and min(painful) > 1.5
    assert np.mean(alone(lambda labels: labels == 0)) < 1
    for other_frames in (
        lambda labels: (labels >= 2) & (labels < 4),
        lambda labels: (labels == 0) & ((labels == 0).cumsum() <= 5),
    ):
        clips = [only(v, other_frames(v.labels) | (v.labels >= 4)) for v in strangers if (v.labels >= 4).sum() >= 5]
        assert np.mean([predicted(method, [clip])[0][clip.labels >= 4].mean() for clip in clips]) > 2.5


@pytest.mark.parametrize("recipe", ["mir", "plsa"])
def test_single_images_train_and_score(recipe, tmp_path, videos):
    rows = []
    for person, split in enumerate(["train", "train", "val", "test"]):
        cv2.imwrite(f"{person}.png", videos[0].crops.read(np.array([5 * person]))[0])
        pd.DataFrame({"frame": [0], "label": [person % 2]}).to_csv(f"{person}.csv", index=False)
        rows.append((f"{person}.png", person, split, f"{person}.csv", "cropped"))
    pd.DataFrame(rows, columns=["video", "subject", "split", "frame_labels", "face"]).to_csv("all.csv", index=False)
    run = fit(tmp_path / "run", "--data.target", "all.csv", recipe=f"recipes/{recipe}.yaml")
    assert table(run / "predictions.csv")["prediction"].notna().all()


@pytest.mark.parametrize("supervision", ["window", "peaks", "frame"])
def test_rows_hold_the_change_from_calm_beside_the_face_and_ignore_labels(supervision, run):
    task = Trained.open(run).record.task
    *train, stranger = videos_of(SyntheticFaces(people=3, videos=1, seconds=3))
    encoder = FrameEncoder(Features(components=8), task)
    fitted = encoder.fit([video.under(supervision, 16, 8) for video in train])
    (rows,) = encoder.encode(fitted, [stranger])
    assert rows.shape == (75, 16) and rows.dtype == np.float32
    assert np.diag(np.corrcoef(rows.T), 8) == pytest.approx(1, abs=1e-4)
    assert np.array_equal(encoder.encode(fitted, [stranger.under("none", 16, 8)])[0], rows)


def test_histograms_follow_the_slope_and_not_the_light():
    ramp = np.tile(np.arange(SIDE, dtype=np.float32), (SIDE, 1))
    right, down, left, bright = gradient_histograms(np.array([ramp, ramp.T, -ramp, 3 * ramp + 50]))
    assert [np.flatnonzero(cells[4, 4] > 0.1).tolist() for cells in (right, down, left)] == [[0, 8], [2, 10], [4, 8]]
    assert bright == pytest.approx(right, abs=0.01)


def test_mirrored_histograms_are_those_of_the_mirrored_picture(videos):
    faces = grey(videos[0].crops.read(np.arange(3)), SIDE)
    plain, mirrored = (gradient_histograms(own).reshape(3, -1) for own in (faces, faces[:, :, ::-1]))
    assert mirrored_histograms(plain) == pytest.approx(mirrored, abs=0.01)


def test_features_are_cached_for_their_owner_and_renewed_when_damaged(videos, plug_in, own_cache):
    calls = []
    raw = plug_in(lambda frames: calls.append(1) or frames.images.mean(axis=(1, 2))).raw
    rows = np.array(raw.of(videos[0]))
    assert np.array_equal(raw.of(videos[0]), rows) and len(calls) == 1
    (file,) = own_cache.glob("*.features")
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0
    content = file.read_bytes()
    for damaged in (b"", content[:-20], b"flip" + content[4:]):
        file.write_bytes(damaged)
        assert np.array_equal(raw.of(videos[0]), rows)
    assert len(calls) == 4
    assert len(raw.of(only(videos[0], np.arange(25) < 9))) == 9


def test_a_plug_in_with_the_wrong_shape_is_named(videos, plug_in):
    with pytest.raises(InputError, match=r"'own' have shape \(3,\)"):
        plug_in(lambda frames: np.zeros(3)).collect(videos)


def test_scaling_comes_from_the_training_videos(videos):
    train, stranger = encoded(Projection(Features("pixels", components=4), SIZE), videos[:1], videos)
    assert train.mean(axis=0) == pytest.approx(0, abs=1e-3) and train.var() == pytest.approx(1, abs=1e-3)
    assert np.abs(stranger.mean(axis=0)).max() > 0.1


def test_a_run_refuses_other_embedding_weights(ward, tmp_path):
    def save(seed):
        torch.manual_seed(seed)
        torch.save(timm.create_model("test_resnet").state_dict(), "weights.pt")

    save(0)
    features = "{kind: embedding, backbone: test_resnet, weights: weights.pt}"
    run = fit(tmp_path / "run", "--data.target", ward, "--model.features", features, recipe="recipes/mir.yaml")
    assert lightning("test", run, "--out", "same").status == 0
    save(1)
    assert "not those that the run was trained with" in refusal("test", run, "--out", "changed")
    (tmp_path / "weights.pt").unlink()
    assert "weights.pt is not a file" in refusal("test", run, "--out", "gone")


def test_shapes_lose_their_place_size_and_tilt():
    points = np.random.default_rng(0).normal(size=(3, 66, 2))
    moved = 7 * points @ np.array([[0.8, 0.6], [-0.6, 0.8]]) + [100, 50]
    assert upright_shapes(moved) == pytest.approx(upright_shapes(points), abs=1e-5)
    assert np.isnan(upright_shapes(np.zeros((1, 66, 2)))).all()


def test_landmarks_are_the_corpus_own_or_else_the_detectors(videos, tmp_path):
    rng, cropped = np.random.default_rng(0), videos[0]
    image, box = np.zeros((SIZE, SIZE, 3), np.uint8), np.array([0, 0, 99, 99])
    write_crops(tmp_path / "c", (FaceCrop(t, image, box, 99 * TEMPLATE + rng.random((5, 2))) for t in cropped.times))
    detected = replace(cropped, crops=Crops.open(tmp_path / "c", SIZE))
    own = replace(detected, landmarks=FrameTable(rng.random((25, 66, 2)), np.arange(25), "frame", "points"))
    projection = Projection(Features("landmarks", components=0), SIZE)
    assert encoded(projection, [own])[0].shape == (25, 132)
    assert encoded(projection, [detected], [own])[0].shape == (25, 10)
    with pytest.raises(InputError, match="corpus's own landmarks"):
        encoded(projection, [own], [detected])
    with pytest.raises(InputError, match="cropped already"):
        projection.collect([cropped])


def write_openface(path, rows):
    lines = [["frame", "face_id", "success", "x_0", "X_0", *COLUMNS]]
    lines += [[frame, 0, success, 1, 2, *[value] * len(COLUMNS)] for frame, success, value in rows]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(", ".join(map(str, line)) for line in lines))


def test_failed_openface_rows_are_bridged_and_an_edited_file_is_read_again(videos, tmp_path):
    video, projection = replace(videos[0], path=tmp_path / "a.mp4"), Projection(Features("openface", 0), SIZE)
    write_openface(tmp_path / "a.csv", [(1, 1, 0), (2, 0, 5), (3, 1, 2)])
    fitted = projection.fit([video])
    assert projection.encode(fitted, [video])[0][:4, 0].tolist() == [-1, 0, 1, 1]
    write_openface(tmp_path / "a.csv", [(1, 0, 3)])
    with pytest.raises(InputError, match="No frame of"):
        projection.encode(fitted, [video])


@pytest.mark.parametrize(
    ("rows", "message"),
    [([(1, 1, 0), (1, 1, 2)], "several faces"), ([(0, 1, 0)], "counts from 1"), ([(90, 1, 0)], "past the end")],
)
def test_a_wrong_openface_file_is_refused(videos, tmp_path, rows, message):
    write_openface(tmp_path / "a.csv", rows)
    with pytest.raises(InputError, match=message):
        RawFeatures(Features("openface"), SIZE).of(replace(videos[0], path=tmp_path / "a.mp4"))


def test_openface_files_are_found_by_stem_and_never_shared(videos, tmp_path):
    projection = Projection(Features("openface", folder="units"), SIZE)
    twins = [replace(video, path=tmp_path / video.subject / "a.mp4") for video in videos]
    with pytest.raises(InputError, match="no OpenFace file"):
        projection.collect(twins)
    write_openface(tmp_path / "units/a.csv", [(1, 1, 0), (2, 1, 1)])
    assert len(encoded(projection, twins[:1])[0]) == 25
    with pytest.raises(InputError, match="would share"):
        projection.fit(twins)
