import tracemalloc
from copy import copy
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model

import lightning_zoo
from lightning_zoo import predict
from lightning_zoo.solvers.frame_levels import FrameLevels
from lightning_zoo.solvers.intervals import level_interval, score_ranges
from lightning_zoo.solvers.ridge import Ridge
from zoo.studies import edit, fit, lightning, metrics, predicted, refusal, same_weights, table
from zoo.test_features import only, videos_of
from zoo_data.corpora import SyntheticFaces
from zoo_data.examples import Example

RECIPE = "recipes/refmil.yaml"
FACES = ("--data.target", "SyntheticFaces", "--data.target.people", 12, "--data.target.seconds", 3)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("refmil") / "run", *FACES, "--data.val", 1, "--data.test", 3, recipe=RECIPE)


@pytest.fixture(scope="module")
def strangers():
    return videos_of(SyntheticFaces(people=4, seconds=3, seed=1))


@pytest.fixture(scope="module")
def painful(strangers):
    return [video for video in strangers if (video.labels >= 4).sum() >= 5]


def write_clip(folder, video, frames):
    folder.mkdir()
    for number, crop in enumerate(video.crops.read(np.flatnonzero(frames))):
        cv2.imwrite(str(folder / f"{number}.png"), crop[..., ::-1])
    return folder


def test_unseen_people_are_scored_with_intervals_that_cover_them(trained):
    rows, scores = table(trained / "predictions.csv"), metrics(trained)
    assert list(rows)[-3:] == ["prediction", "lower", "upper"]
    assert rows["prediction"].between(rows["lower"], rows["upper"]).all()
    assert scores["frames"]["pooled"]["icc31"] > 0.9
    for name, own in {"all": rows, "painful": rows.query("label > 0")}.items():
        covered = own["label"].between(own["lower"], own["upper"]).mean()
        assert scores["intervals"][name]["covered"] == pytest.approx(covered)
        assert covered > 0.8 and scores["intervals"][name]["width"] < 3


def test_the_summary_says_how_often_the_intervals_cover(trained, own_ward):
    outcome = lightning("test", trained, "--data.target", own_ward, "--out", "tested")
    every, painful = metrics(Path("tested"))["intervals"].values()
    assert f"cover {every['covered']:.0%} of all frames and {painful['covered']:.0%} of painful frames" in outcome.out

    for labels in own_ward.parent.glob("w*.csv"):
        edit(labels, lambda rows: rows.assign(label=0))
    outcome = lightning("test", trained, "--data.target", own_ward, "--out", "calm")
    assert "of all frames (mean width" in outcome.out


def test_solving_copies_the_features_only_once(trained, strangers):
    method, rng = lightning_zoo.load(trained), np.random.default_rng(0)
    videos = [video.under("window", 64, 64) for video in strangers] * 30
    examples = [Example(v, rng.random((len(v.face_frames), 128), np.float32), method.task.scale) for v in videos]
    tracemalloc.start()
    next(method.solutions(examples))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * sum(example.features.nbytes for example in examples)


def test_a_clip_of_nothing_but_pain_scores_as_pain(trained, strangers, painful):
    method = lightning_zoo.load(trained)
    scores = [np.nanmean(predicted(method, [only(video, video.labels >= 4)])) for video in painful]
    assert np.mean(scores) > 3 and min(scores) > 1.5
    assert np.mean([predicted(method, [video])[0].mean() for video in strangers if not video.labels.any()]) < 0.7


def test_a_reference_overrules_looks_and_narrows_the_interval(trained, painful, tmp_path):
    video = painful[0]
    clip, calm = (
        write_clip(tmp_path / "a", video, video.labels >= 4),
        write_clip(tmp_path / "b", video, video.labels == 0),
    )
    alone, referenced = (predict(trained, calm, face="cropped", reference=given) for given in (None, calm))
    assert referenced["upper"].mean() < alone["upper"].mean() - 0.2
    assert predict(trained, clip, face="cropped", reference=clip)["prediction"].mean() < 1

    outcome = lightning("predict", trained, clip, "--face", "cropped", "--reference", calm, "--out", "scores")
    assert outcome.status == 0, outcome.err
    assert sorted(path.name for path in (tmp_path / "scores").iterdir()) == ["a.csv", "a.trace.png", "episodes.csv"]
    rows = table("scores/a.csv")
    assert list(rows)[-3:] == ["prediction", "lower", "upper"] and rows["prediction"].mean() > 3


@pytest.mark.parametrize("rows", ["a,ann,cropped", "a,ann,cropped\nb,ann,cropped\nabsent.mp4,ann,left"])
def test_a_reference_takes_its_face_from_the_manifest(rows, trained, painful, tmp_path):
    video = painful[0]
    clip = write_clip(tmp_path / "a", video, video.labels >= 4)
    calm = write_clip(tmp_path / "b", video, video.labels == 0)
    Path("ann.csv").write_text(f"video,subject,face\n{rows}\n")
    for name, given in {"listed": ["ann.csv"], "told": [clip, "--face", "cropped"]}.items():
        lightning("predict", trained, *given, "--reference", calm, "--out", name)
    assert table("listed/a.csv").equals(table("told/a.csv"))


@pytest.mark.parametrize("fps", [1, 25, 120])
def test_single_images_and_faceless_stretches_are_scored_at_any_rate(fps, trained, painful, tmp_path):
    clip = write_clip(tmp_path / "a", painful[0], np.arange(5) >= 0)
    for number in (0, 2):
        cv2.imwrite(str(clip / f"{number}.png"), np.zeros((32, 32, 3), np.uint8))
    rows = predict(trained, clip, clip / "1.png", face="cropped", fps=fps, reference=clip / "3.png")
    assert rows["face"].tolist() == [0, 1, 0, 1, 1, 1]
    assert rows["prediction"].between(rows["lower"], rows["upper"]).equals(rows["face"] == 1)


@pytest.mark.parametrize("name", ["mir", "plsa"])
def test_other_methods_with_a_calm_face_take_a_reference(name, painful, tmp_path):
    method = lightning_zoo.load(fit(tmp_path / "run", *FACES, "--data.test", "none", recipe=f"recipes/{name}.yaml"))
    gains = []
    for video in painful:  # one face would be too few, since pLSA misses some people's pain altogether
        pain, calm = (only(video, frames) for frames in (video.labels >= 4, video.labels == 0))
        right, wrong = (predicted(method, [pain, replace(own, known_calm=True)])[0] for own in (calm, pain))
        gains.append(np.nanmean(right - wrong))
    assert method.takes_reference and np.mean(gains) > 1


def test_references_that_cannot_serve_are_refused(trained, ward):
    run = fit(Path("i3d"), "--data.target", ward, "--model.backbone", "i3d")
    video = ward.with_name("w4_0.mp4")
    cv2.imwrite("black.png", np.zeros((32, 32, 3), np.uint8))
    for model, scored, reference, words in [
        (run, video, video, "cannot use --reference"),
        (trained, ward, video, "videos are of 6"),
        (trained, video, ward, "not a table"),
        (trained, video, "absent.mp4", "reference cannot be used"),
        (trained, video, "black.png", "no face"),
    ]:
        assert words in refusal("predict", model, scored, "--face", "cropped", "--reference", reference, "--out", "x")


def test_a_source_of_smiles_does_not_raise_pain_scores_on_smiles(ward, tmp_path):
    rows = []
    for number, recording in enumerate(SyntheticFaces("source", people=2, seconds=6).describe().recordings):
        (folder := tmp_path / f"smiles{number}").mkdir()
        for frame, crop in enumerate(recording.footage.crops(32)):
            cv2.imwrite(str(folder / f"{frame}.png"), crop[..., ::-1])
        smile = recording.action_units.values[:, SyntheticFaces().describe().action_units.index(12)]
        pd.DataFrame({"frame": range(len(smile)), "label": smile}).to_csv(f"{folder}.csv", index=False)
        rows.append((folder.name, folder.name, f"{folder.name}.csv", "cropped"))
    pd.DataFrame(rows, columns=["video", "subject", "frame_labels", "face"]).to_csv("smiles.csv", index=False)
    assert max(table(row[2])["label"].max() for row in rows) > 0
    plain = fit(tmp_path / "plain", "--data.target", ward, recipe=RECIPE)
    sourced = fit(tmp_path / "sourced", "--data.target", ward, "--data.source", "smiles.csv", recipe=RECIPE)
    assert same_weights(plain, sourced)
    assert predict(plain, "smiles.csv").equals(predict(sourced, "smiles.csv"))


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda rows: rows, "--data.label_means overall"),
        (lambda rows: rows.assign(label=rows["label"] * 20), "--data.supervision interval --data.scale 0:100"),
        (lambda rows: rows.assign(label=0), "--data.supervision interval --data.scale 0:5"),
        (lambda rows: rows[~rows["subject"].isin(["w1", "w2"])], "--model.flow false --model.bounds false"),
    ],
    ids=["overall", "0 to 100", "nobody in pain", "one training person"],
)
def test_awkward_corpora_give_every_face_an_interval(change, options, own_ward, tmp_path):
    run = fit(tmp_path / "run", "--data.target", edit(own_ward, change), *options.split(), recipe=RECIPE)
    rows = table(run / "predictions.csv")
    assert rows["prediction"].between(rows["lower"], rows["upper"]).equals(rows["face"] == 1)
    assert metrics(run)["intervals"]["all"]["covered"] > 0.8


def test_stills_saved_as_clips_do_not_blow_up_scores(trained, strangers, painful):
    def still(video):
        timeline = copy(video.timeline)
        timeline.shown = np.zeros_like(timeline.shown)
        return replace(video, timeline=timeline).under("window", 16, 16)

    encoder = lightning_zoo.load(trained).encoder
    (rows,) = encoder.encode(encoder.fit([still(video) for video in strangers]), painful[:1])
    assert np.abs(rows).max() < 100


def test_intervals_cover_every_level_alike():
    rng = np.random.default_rng(0)
    levels = rng.integers(1, 9, 20_000)
    scores = 0.8 * levels - 0.5 + rng.normal(size=len(levels)) * (0.2 + 0.1 * levels)
    lower, upper = level_interval(score_ranges(levels, scores, scores[:0], 10), scores, np.zeros(2), 10)
    for level in range(1, 9):
        assert 0.88 < ((lower <= level) & (level <= upper))[levels == level].mean() < 0.96


def test_guessed_levels_keep_under_every_bag_and_reach_its_label():
    guess = FrameLevels([slice(0, 6), slice(4, 9), slice(9, 11)], np.array([2.0, 0, 5]), 12, by_mean=False)
    assert guess.labelled.tolist() == [True] * 11 + [False]
    assert guess.inherited().tolist() == [2] * 4 + [0] * 5 + [5] * 2
    levels = guess.shaped_by(np.array([0, 3, 1.5, 0, 0, 0, 9, 0, 0, 1, 1]))
    assert levels == pytest.approx([0, 2, 1.15, 0, 0, 0, 0, 0, 0, 5, 5], abs=0.1)


def test_ridge_agrees_with_scikit_learn_without_each_fold():
    rng = np.random.default_rng(0)
    rows, targets, folds = rng.normal(2, size=(5000, 4)), rng.normal(3, size=5000), rng.integers(3, size=5000)
    expected = linear_model.Ridge(0.5 * (folds != 1).sum()).fit(rows[folds != 1], targets[folds != 1])
    assert Ridge(rows, folds).solve(targets, 0.5, 1) == pytest.approx([*expected.coef_, expected.intercept_])
