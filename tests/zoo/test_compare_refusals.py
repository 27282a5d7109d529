"""Mistakes that stop a study before any job starts."""

import sys

import pytest

from zoo.comparing import EIGENIMAGE, WSDAOR, compare_arguments, study_file
from zoo.studies import edit, refusal


def refused(out, *options):
    message = refusal(*compare_arguments(out, *options))
    assert not (out / "runs").exists()
    return message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "Name recipes or a study file"),
        (("recipes/nope.yaml",), "There is no recipe recipes/nope.yaml"),
        ((EIGENIMAGE, EIGENIMAGE), "Two recipes are called"),
        ((EIGENIMAGE, "--folds", "many"), "folds cannot be many"),
        ((EIGENIMAGE, "--folds", 7), "6 people cannot make --folds 7"),
        ((EIGENIMAGE, "--jobs", 0), "--jobs cannot be 0"),
        ((EIGENIMAGE, "--seeds"), "--seeds: expected one argument"),
        ((EIGENIMAGE, "--folds", 2, "--data.test", "[w0]"), "chooses the people itself"),
        ((EIGENIMAGE, "--data.windw", 8), "Did you mean --data.window?"),
        ((EIGENIMAGE, "--data.supervision", "none"), "In the arm 'eigenimage': eigenimage cannot learn from"),
        ((WSDAOR, "--trainer.devices", 3), "must be a multiple of 3"),
        ((WSDAOR, "--trainer.devices", "auto"), "a count for each job"),
        ((WSDAOR, "--trainer.num_nodes", 2), "needs --slurm"),
        ((WSDAOR, "--early_stopping.monitor", "val/luck"), "must be one of"),
    ],
)
def test_bad_options(ward, tmp_path, options, cause):
    assert cause in refused(tmp_path / "out", "--data.target", ward, *options)


def wsdaor(**more):
    return {"recipe": WSDAOR, **more}


@pytest.mark.parametrize(
    ("arms", "cause"),
    [
        ({"a": wsdaor(option={})}, "there is no key arms.a.option. Did you mean options?"),
        ({"a": wsdaor(sweep={"model.lr": 1})}, "arms.a.sweep.model.lr is wrong"),
        ({"a": wsdaor(sweep={"data.window": [8, 16]})}, "Write `vary` for `sweep`"),
        ({"a": wsdaor(sweep={"model.lr": [1, 2]}), "b": wsdaor(sweep={"model.lr": [1, 2, 3]})}, "equally many"),
        ({"a": wsdaor(start_from="b")}, "starts from 'b', but the arms are: a"),
        ({"a": wsdaor(start_from="b"), "b": wsdaor(start_from="a")}, "start from each other"),
        ({"a": WSDAOR, "b": {"recipe": EIGENIMAGE, "start_from": "a"}}, "needs a method that takes --model.init_from"),
        ({"a": WSDAOR, "b": wsdaor(options={"data.split_seed": 1})}, "differ in --data.split_seed"),
        ({"a": WSDAOR, "b": wsdaor(options={"data.scale": "0:10"})}, "differ in --data.scale"),
        ({"a": WSDAOR, "b": "recipes/face_svm.yaml"}, "differ in what they predict"),
        (
            {"a": WSDAOR, "b": wsdaor(options={"data.label_map": {5: 1, 4: 1}})},
            "differ in the target's people or labels",
        ),
    ],
)
def test_bad_arms(ward, tmp_path, arms, cause):
    assert cause in refused(tmp_path / "out", *study_file(tmp_path / "study.yaml", arms=arms), "--data.target", ward)


def test_two_arms_of_one_name(tmp_path):
    (tmp_path / "study.yaml").write_text(f"arms:\n  a: {WSDAOR}\n  a: {EIGENIMAGE}\n")
    assert "duplicate key a" in refused(tmp_path / "out", "study.yaml")


def test_people_in_the_source_whichever_fold_tests_them(own_ward, studio, tmp_path):
    edit(own_ward, lambda rows: rows.replace({"subject": {"w0": "a", "w1": "s0", "w2": "s1", "w3": "s2"}}))
    message = refused(tmp_path / "out", WSDAOR, "--data.target", own_ward, "--data.source", studio, "--folds", "loso")
    assert "s0, s1, s2 would be held out for testing" in message


def test_a_studys_synthetic_source_is_not_mixed_into_a_users_target(ward, tmp_path):
    study = "recipes/studies/wsdaor_long_recordings.yaml"
    assert "Give a --data.source" in refused(tmp_path / "out", "--config", study, "--data.target", ward)


def test_a_run_folder_is_not_made_a_study(run):
    assert "never overwritten" in refused(run, EIGENIMAGE)


def test_a_users_own_file_in_a_studys_folder_is_kept(tmp_path):
    (tmp_path / "study.json").write_text('{"format": 1}')
    (tmp_path / "results.md").write_text("My notes")
    assert "already holds results.md" in refused(tmp_path, EIGENIMAGE)


def test_the_missing_extra_is_named(ward, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "submitit", None)
    assert 'pip install ".[slurm]"' in refused(tmp_path / "out", EIGENIMAGE, "--data.target", ward, "--slurm")
