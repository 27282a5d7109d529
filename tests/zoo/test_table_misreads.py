"""What a table's codes, unread columns and order of rows must not do to a run."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from lightning_zoo import predict
from lightning_zoo.study.identity import inputs_identity
from zoo.clinics import fit_stills, refused_stills, write_features
from zoo.studies import checkpoint, edit, fit, lightning, recipe_of, refusal, refused_fit, same_weights, table

FEATURES = ("--data.target", "FeatureTable", "--data.target.path", "features.csv", "--data.target.columns", "smile_*")
SVM = "recipes/face_svm.yaml"


def shuffle(path):
    pd.read_csv(path, dtype=str).sample(frac=1, random_state=0).to_csv(path, index=False)


def assert_order_changes_nothing(path, train):
    first = train(Path("first"))
    before = predict(first, path)
    shuffle(path)
    second = train(Path("second"))
    assert same_weights(first, second)
    assert checkpoint(first)["lightning_zoo"] == checkpoint(second)["lightning_zoo"]
    ours, theirs = (sorted((run / "predictions.csv").read_text().splitlines()) for run in (first, second))
    assert ours == theirs

    after, listed = predict(first, path), table(path)
    for _, own in listed.groupby("subject"):
        assert [video for video in after["video"].unique() if video in set(own["video"])] == own["video"].tolist()
    by_video = [rows.sort_values("video", kind="stable", ignore_index=True) for rows in (before, after)]
    pd.testing.assert_frame_equal(*by_video, check_exact=True)


def test_the_order_of_a_manifest_changes_no_level(own_ward):
    assert_order_changes_nothing(own_ward, lambda out: fit(out, "--data.target", own_ward))


def test_the_order_of_a_manifest_changes_no_class(own_clinic):
    assert_order_changes_nothing(own_clinic, lambda out: fit_stills(out, "--data.target", own_clinic))


def test_the_order_of_a_feature_table_changes_nothing():
    path = edit(write_features(Path("features.csv")), lambda rows: rows.assign(video=rows.index.map("v{}".format)))
    options = (*FEATURES, "--data.label_column", "diagnosis")
    assert_order_changes_nothing(path, lambda out: fit_stills(out, *options, recipe=SVM))


def test_a_study_takes_a_reordered_manifest_for_the_same(own_ward):
    def identity():
        recipe = recipe_of(["--config", "recipes/wsdaor.yaml", "--data.target", own_ward])
        return inputs_identity(recipe, recipe.resolved())

    before = identity()
    shuffle(own_ward)
    assert identity() == before


def test_a_code_among_ratings_is_refused_until_it_is_dropped_or_confirmed(own_ward, run):
    edit(own_ward, lambda rows: rows.drop(columns="frame_labels").assign(label=[99, 1, 2, *[0, 1, 2] * 4, 0, 1, 88]))
    message = refused_fit(Path("run"), "--data.target", own_ward)
    assert "row 2: the label 99" in message and "'{88: null, 99: null}'" in message and "--data.scale=0:99" in message
    assert refusal("prepare", own_ward) == message
    assert "the label 88" in refusal("test", run, "--data.target", own_ward)
    for remedy, high in [(("--data.label_map", "{88: null, 99: null}"), 2), (("--data.scale=0:99",), 99)]:
        trained = fit(Path(f"to{high}"), "--data.target", own_ward, *remedy, recipe="recipes/mir.yaml")
        assert checkpoint(trained)["lightning_zoo"]["task"]["scale"]["high"] == high


def test_a_code_in_a_source_is_refused_until_its_scale_is_confirmed(ward, studio):
    source = shutil.copytree(studio.parent, Path("studio").absolute()) / studio.name
    edit(source.with_name("s0_0.csv"), lambda rows: rows.assign(label=[*rows["label"][:-1], 99]))
    assert "s0_0.csv, frame 44: the label 99" in refused_fit(
        Path("run"), "--data.target", ward, "--data.source", source
    )
    confirmed = ("--data.source", "Manifest", "--data.source.path", source, "--data.source.scale=0:99")
    assert lightning("prepare", ward, *confirmed).status == 0


@pytest.mark.parametrize("code", [-1, 9])
def test_a_code_is_no_class(code):
    path = write_features(Path("features.csv"))
    edit(path, lambda rows: rows.assign(diagnosis=rows["diagnosis"].mask(rows.index < 30, code)))
    options = (*FEATURES, "--data.label_column", "diagnosis")
    for more in [(), ("--data.positive", "1")]:
        assert f"--data.label_map '{{{code}: null}}'" in refused_stills(Path("run"), *options, *more, recipe=SVM)
    to, classes = {-1: ("null", [0, 1]), 9: (9, [0, 1, 9])}[code]
    run = fit_stills(Path("run"), *options, "--data.label_map", f"{{{code}: {to}}}", recipe=SVM)
    assert checkpoint(run)["lightning_zoo"]["task"]["classes"] == classes


def test_a_table_without_labels_points_to_the_likely_column(own_ward):
    edit(own_ward, lambda rows: rows.drop(columns="frame_labels").rename(columns={"label": "Pain score"}))
    edit(own_ward, lambda rows: rows.assign(bed=rows.index % 2))
    hint = "--data.label_column 'Pain score'"
    assert hint in " ".join(lightning("prepare", own_ward).out.split())
    assert hint in refused_fit(Path("run"), "--data.target", own_ward)
    write_features(Path("features.csv"))
    assert "--data.label_column diagnosis" in refused_stills(Path("run"), *FEATURES, recipe=SVM)


def two_intervals(ward, start, end):
    rows = [f"{ward.with_name('w0_0.mp4')}\tp\tcropped\t{first}\t{first + 0.4}\t5" for first in (0.2, 1.0)]
    Path("export.tsv").write_text("\n".join([f"video\tsubject\tface\t{start}\t{end}\tlabel", *rows]))
    return "export.tsv"


@pytest.mark.parametrize("headers", [("Begin Time - ss.msec", "End Time - ss.msec"), ("Start (s)", "Stop (s)")])
def test_elan_and_boris_columns_give_intervals(ward, headers):
    assert "Ratings: 2" in lightning("prepare", two_intervals(ward, *headers)).out


def test_rows_that_differ_in_unknown_columns_are_refused(ward):
    assert "differ in 'Anfang', 'Ende'" in refusal("prepare", two_intervals(ward, "Anfang", "Ende"))
