"""Hypomimia through the command line: fusion, explanations, and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from data.clips import write_video
from zoo.clinics import film, fit_stills, refused_stills, write_features
from zoo.studies import edit, lightning, metrics, recipe_of, refusal, table
from zoo_data.corpora import FeatureTable, SyntheticFaces
from zoo_data.video import read_frames

FACE_SVM = ("--model.backbone", "resnet7", "--model.weights", "random")


@pytest.fixture(scope="module")
def classified(clinic, tmp_path_factory):
    return fit_stills(tmp_path_factory.mktemp("runs") / "run", "--data.target", clinic, "--data.covariates", "age,sex")


def test_scores_are_fused_over_tasks_and_agree_with_scikit_learn(classified):
    videos, people = table(classified / "predictions.csv"), table(classified / "subjects.csv")
    assert list(videos)[:6] == ["subject", "video", "task", "label", "prediction", "score"]
    assert people["score"].tolist() == pytest.approx(videos.groupby("subject", sort=False)["score"].mean(), abs=1e-5)
    assert (videos["prediction"] == (videos["score"] > 0)).all()
    for unit, rows in [("recordings", videos), ("subjects", people)]:
        scores = metrics(classified)[unit]["pooled"]
        assert scores["auc"] == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
        assert scores["f1"] == pytest.approx(f1_score(rows["label"], rows["prediction"]))
        assert scores["specificity"] == 1 - rows.query("label == 0")["prediction"].mean()
        assert metrics(classified)[unit]["baseline"]["pooled"]["accuracy"] == 0.5
    assert {"roc.png", "pca.png", "report.html"} <= {path.name for path in classified.iterdir()}
    assert not (classified / "activations").exists()


def test_the_drivers_add_up_to_each_persons_score(classified):
    sums = table(classified / "drivers.csv").groupby("subject", sort=False)["contribution"].sum()
    assert sums.tolist() == pytest.approx(table(classified / "subjects.csv")["score"], abs=1e-4)


def test_a_covariate_that_gives_the_class_away_is_exposed(own_clinic, tmp_path):
    edit(own_clinic, lambda rows: rows.assign(age=50 + 20 * rows["label"], sex="female"))
    found = metrics(fit_stills(tmp_path / "run", "--data.target", own_clinic, "--data.covariates", "age,sex"))
    assert found["covariates"]["subjects"]["auc"] == 1
    assert found["covariates"]["balance"]["age"]["1"] == "mean 70, SD 0 (7 of 7 people)"
    assert found["covariates"]["balance"]["sex"]["0"] == "7 female (7 of 7 people)"


def test_predict_weighs_tasks_equally_and_notes_a_missing_one(classified, own_clinic, tmp_path):
    videos = ["p5_smile", "p0_smile", "p5_surprise", "p6_smile"]
    rows = {"video": [f"{video}.mp4" for video in videos], "subject": list("AAAB"), "face": "cropped"}
    pd.DataFrame(rows | {"task": ["Smile", "smile", "surprise", "smile"]}).to_csv(own_clinic, index=False)
    outcome = lightning("predict", classified, own_clinic, "--out", tmp_path / "out")
    assert "B is scored without: surprise" in outcome.out
    first, second, third, fourth = table(tmp_path / "out/predictions.csv")["score"]
    people = table(tmp_path / "out/subjects.csv")
    assert people["score"].tolist() == pytest.approx([((first + second) / 2 + third) / 2, fourth], abs=1e-5)
    assert "never overwritten" in refusal("predict", classified, own_clinic, "--out", tmp_path / "out")


def test_a_video_without_its_task_is_not_judged_against_the_wrong_one(classified, clinic, tmp_path):
    video = clinic.parent / "p5_smile.mp4"
    assert "name one of: smile, surprise" in refusal("predict", classified, video, "--face=cropped", "--out", tmp_path)


def test_severity_classes_go_one_against_all(own_clinic, tmp_path):
    edit(own_clinic, lambda rows: rows.assign(severity=rows.index // 2 % 3).drop(columns="split"))
    options = ("--data.target", own_clinic, "--data.label_column", "severity", "--data.test", 3, *FACE_SVM)
    run = fit_stills(tmp_path / "run", *options, "--activation_maps", "true", recipe="recipes/face_svm.yaml")
    videos, columns = table(run / "predictions.csv"), ["score_0", "score_1", "score_2"]
    assert sorted(set(videos["label"])) == [0, 1, 2], "the split is stratified"
    assert (videos["prediction"] == videos[columns].to_numpy().argmax(axis=1)).all()
    areas = [roc_auc_score(videos["label"] == label, videos[column]) for label, column in enumerate(columns)]
    assert metrics(run)["recordings"]["pooled"]["auc"] == pytest.approx(np.mean(areas))
    assert len(list((run / "activations").glob("*.png"))) == 3


@pytest.mark.parametrize(
    ("frames", "seen"),
    [("apex", [20]), ("NOnA", [1, 9, 20]), ("AOffN", [20, 33, 40]), ("NOnAOffN", [1, 9, 20, 33, 40])],
)
def test_a_manifest_may_give_the_key_frames(frames, seen, own_clinic):
    edit(own_clinic, lambda rows: rows.assign(key_frames="1 9 20; 33, 40"))
    recipe = recipe_of(["--model=triplet", f"--data.target={own_clinic}", f"--data.frames={frames}", "--data.size=32"])
    recipe.datamodule.prepare(recipe.model)
    assert {tuple(own.frames.ravel()) for own in recipe.datamodule.train_set} == {tuple(seen)}


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"label": 1}, (), "are all of class 1"),
        ({"label": lambda rows: (rows.index < 4) * 1}, (), "class 1: 2"),
        ({"label": lambda rows: rows.index}, (), "different labels"),
        ({"label": lambda rows: rows["label"].where(rows["subject"] != "p5", 2)}, (), "class 2: 0"),
        (
            {"label": lambda rows: np.array(["PD", "HC", "unsure"])[rows.index % 3]},
            ("--data.positive", "PD"),
            "hc, unsure",
        ),
        ({"start": 0, "end": 1}, (), "one video for each task"),
        ({"key_frames": "1 2 3"}, (), "five frame numbers"),
        ({"key_frames": "1 2 3 4 999"}, (), "key frame 999"),
        ({}, ("--data.covariates", "height"), "no column 'height'"),
        ({}, ("--data.frames", "neutral"), "never differs"),
        ({}, ("--data.window", 8), "but not of face_svm"),
    ],
)
def test_what_a_classifier_refuses(change, options, words, own_clinic, tmp_path):
    edit(own_clinic, lambda rows: rows.assign(**change))
    options = ("--data.target", own_clinic, *FACE_SVM, *options)
    assert words in refused_stills(tmp_path / "run", *options, recipe="recipes/face_svm.yaml")


def test_a_final_model_holds_nobody_out(clinic, tmp_path):
    run = fit_stills(tmp_path / "run", "--data.target", clinic, "--data.test", "none")
    assert "subjects" not in metrics(run) and (run / "report.html").exists()


def test_people_without_a_label_are_not_drawn_for_testing(own_clinic, tmp_path):
    edit(own_clinic, lambda rows: rows.assign(label=rows["label"].where(rows.index // 2 % 7 > 0)).drop(columns="split"))
    run = fit_stills(tmp_path / "run", "--data.target", own_clinic, "--data.test", 2)
    assert sorted(table(run / "subjects.csv")["label"]) == [0, 1]


def test_a_cohort_of_controls_can_be_tested(own_clinic, tmp_path):
    edit(own_clinic, lambda rows: rows.assign(label=rows["label"].map({0: "HC", 1: "PD"})))
    run = fit_stills(tmp_path / "run", "--data.target", own_clinic, "--data.positive", "PD")
    edit(own_clinic, lambda rows: rows.query("label == 'HC'"))
    assert lightning("test", run, "--data.target", own_clinic, "--out", tmp_path / "out").status == 0
    assert table(tmp_path / "out/subjects.csv")["label"].tolist() == [0, 0]
    assert metrics(tmp_path / "out")["subjects"]["pooled"]["auc"] is None


def test_a_slow_video_is_refused_for_its_frame_rate(classified, clinic, tmp_path):
    images = [frame.image for frame in read_frames(clinic.with_name("p5_smile.mp4"))]
    write_video(tmp_path / "slow.mp4", images[::8], ticks=range(0, len(images), 8))
    message = refusal("predict", classified, "slow.mp4", "--face", "cropped", "--out", "out")
    assert "slow.mp4 has 3.1 frames a second" in message and "at least 4" in message


def test_one_short_video_does_not_cost_the_others_their_scores(classified, own_clinic, tmp_path):
    film(SyntheticFaces("tasks", people=1).describe().recordings[0], own_clinic.parent / "p5_smile.mp4", 9)
    assert "too briefly" in refused_stills(tmp_path / "run", "--data.target", own_clinic)
    run = fit_stills(tmp_path / "run", "--data.target", own_clinic, "--data.skip_unusable", "true")
    assert metrics(run)["notes"] == ["p5 is scored without: smile"]
    assert "p5_smile.mp4" in refusal("predict", classified, own_clinic, "--out", tmp_path / "out")
    assert len(table(tmp_path / "out/predictions.csv")) == 27


@pytest.mark.parametrize(
    ("columns", "found"),
    [("smile_*", ("smile_a",)), ("d_*", ("d_11_1", "d_1_11")), ("Smile A, d_1_11", ("d_1_11", "smile_a"))],
)
def test_feature_columns_as_people_name_them(columns, found, tmp_path):
    (tmp_path / "features.csv").write_text("subject,Smile A,d_1_11,d_11_1\n007,1,2,3\n")
    assert FeatureTable(tmp_path / "features.csv", columns).describe_stills(()).columns == found


def fit_features(out, path, columns, *options):
    target = ("--data.target", "FeatureTable", "--data.target.path", path, "--data.target.columns", columns)
    return fit_stills(out, *target, "--data.label_column", "diagnosis", *options, recipe="recipes/face_svm.yaml")


def test_ready_made_features_fit_test_and_predict_in_any_column_order(tmp_path):
    run = fit_features(tmp_path / "run", features := write_features(tmp_path / "features.csv"), "*")
    assert metrics(run)["variant"].startswith("3 ready-made features"), "the label is never a feature"
    assert metrics(run)["recordings"]["pooled"]["auc"] > 0.9
    assert len(json.loads((run / "split.json").read_text())["test"]) == 20
    assert lightning("test", run, "--data.target", features, "--out", tmp_path / "again").status == 0
    assert metrics(tmp_path / "again")["subjects"] == metrics(run)["subjects"]
    edit(features, lambda rows: rows.query("split == 'test'")[["smile_c", "smile_b", "subject", "smile_a"]])
    assert lightning("predict", run, features, "--out", tmp_path / "out").status == 0
    assert table(tmp_path / "out/predictions.csv")["score"].equals(table(run / "predictions.csv")["score"])
    edit(features, lambda rows: rows.drop(columns="smile_a"))
    assert "smile_a" in refusal("predict", run, features, "--out", tmp_path / "other")


def test_real_parkinsons_features_are_told_apart(real_data, tmp_path):
    run = fit_features(tmp_path / "run", real_data / "park_smile/smile_features.csv", "smile_*")
    assert metrics(run)["recordings"]["pooled"]["auc"] >= 0.84


def test_five_tasks_give_more_drivers_than_the_report_shows_one_by_one(tmp_path):
    run = fit_stills(
        tmp_path / "run", "--data.target=SyntheticFaces", "--data.target.domain=tasks", "--data.target.people=8"
    )
    assert table(run / "drivers.csv").groupby("subject").size().unique().tolist() == [25]
    assert (run / "report.html").exists()
