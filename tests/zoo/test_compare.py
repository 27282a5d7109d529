"""Folds, sweeps, ancestors and failures, through `lightning compare`."""

import pandas as pd
import pytest
import yaml

from lightning_zoo.registry import FEATURES
from zoo.comparing import EIGENIMAGE, WSDAOR, compare, finished, jobs, read_json, study_file
from zoo.pages import words
from zoo.studies import edit, lightning, metrics, table

NAMES = ["007", "Smith, J. 李", "${oc.env:HOME}", "1e3", "null", "\\${x}"]


def test_arms_share_their_folds_and_any_name_reaches_the_job_as_text(own_ward, tmp_path):
    edit(own_ward, lambda rows: rows.assign(subject=[NAMES[int(name[1])] for name in rows["subject"]]))
    out = tmp_path / "study"
    outcome = compare(out, EIGENIMAGE, WSDAOR, "--data.target", own_ward, "--folds", 2, "--jobs", 2, "--model.lr", 0.01)

    ours, theirs = (
        [read_json(job["folder"] / "split.json") for job in jobs(out, arm)] for arm in ("eigenimage", "wsdaor")
    )
    assert ours == theirs
    held_out = [split["val"] + split["test"] for split in ours]
    assert any("1e3" in names and "${" in str(names) for names in held_out)
    assert sorted(name for split in ours for name in split["test"]) == sorted(NAMES)
    assert {job["status"] for job in jobs(out)} == {"finished"}
    assert "eigenimage has no --model.lr" in outcome.out
    ignored = "ignores the corpus's own split, and trains or validates on 2 of its test people"
    assert ignored in " ".join(outcome.out.partition("Tested on")[0].split())
    assert lightning("report", out, "--out", tmp_path / "later").status == 0
    assert ignored in words(tmp_path / "later") and ignored in (out / "results.md").read_text(encoding="utf-8")
    assert "lr: 0.01\n" in (jobs(out, "wsdaor")[0]["folder"] / "config.yaml").read_text(encoding="utf-8")
    assert "[1/4]" in outcome.err and " left." in outcome.err

    results = pd.read_csv(out / "results.csv").set_index("arm")
    pooled = pd.concat(table(job["folder"] / "predictions.csv") for job in jobs(out, "eigenimage"))
    pcc = pooled["label"].corr(pooled["prediction"])
    assert results.loc["eigenimage", "pcc"] == pytest.approx(pcc)
    assert f"{results.loc['eigenimage', results['ranked_by'].iloc[0]]:.3f} (" in outcome.out
    assert (out / "report.html").exists() and f"Files: {out}" in outcome.out


@pytest.mark.usefixtures("inline_jobs")
def test_validation_picks_in_a_sweep_and_another_arm_starts_from_that_run(ward, studio, tmp_path):
    arms = {
        "tuned": {"recipe": WSDAOR, "start_from": "first", "options": {"data.source": None}},
        "first": {"recipe": WSDAOR, "sweep": {"model.lr": [1e-9, 0.02]}},
    }
    out, data = tmp_path / "study", ("--data.target", ward, "--data.source", studio)
    arguments = (*study_file(tmp_path / "study.yaml", arms=arms), *data)
    compare(out, *arguments)

    scores = {job["chosen"]: metrics(job["folder"])["validation"]["score"] for job in jobs(out, "first")}
    assert scores[True] < scores[False]
    assert [job["sweep"] for job in jobs(out, "first")] == [{"option": "model.lr", "value": v} for v in (1e-9, 0.02)]
    (tuned,) = jobs(out, "tuned")
    picked, other = (job["folder"] for job in sorted(jobs(out, "first"), key=lambda job: not job["chosen"]))
    config = yaml.safe_load((tuned["folder"] / "config.yaml").read_text())
    assert config["model"]["init_args"]["init_from"] == str(picked)
    assert metrics(picked)["source"] and not metrics(tuned["folder"])["source"]
    assert read_json(picked / "split.json")["test"] == ["w4", "w5"]  # the manifest's own split
    assert "own split" not in words(out)

    before = finished(out)
    (picked / "checkpoints/best.ckpt").write_bytes((other / "checkpoints/best.ckpt").read_bytes())
    compare(out, *arguments)
    assert finished(out).keys() - before.keys() == {jobs(out, "tuned")[0]["folder"]}


PLUGIN = """

from pathlib import Path

from lightning_zoo import register_features

@register_features("moody")
def moody(frames):
    if Path("broken").exists():
        raise ZeroDivisionError("not today")
    return frames.images[:, ::4, ::4, 0]
"""


def test_a_failure_is_shown_while_the_rest_finish_and_is_tried_again(ward, tmp_path, monkeypatch):
    monkeypatch.setattr(FEATURES, "members", FEATURES.all())
    (tmp_path / "moody.py").write_text(PLUGIN)
    (tmp_path / "broken").touch()
    arms = {
        "moody": {"recipe": EIGENIMAGE, "options": {"plugin": "moody.py", "model.features.kind": "moody"}},
        "sound": EIGENIMAGE,
        "twin": EIGENIMAGE,
    }
    out, arguments = tmp_path / "study", (*study_file(tmp_path / "study.yaml", arms=arms), "--data.target", ward)
    outcome = compare(out, *arguments, status=1)
    assert [job["status"] for job in jobs(out)] == ["failed", "finished", "finished"]
    message = outcome.err.partition("Error: 1 of 3 jobs failed")[2]
    assert "ZeroDivisionError: not today" in message and str(jobs(out)[0]["folder"] / "job.log") in message
    assert (out / "report.html").exists()

    before = finished(out)
    assert len(before) == 1  # the twins are one job
    (tmp_path / "broken").unlink()
    compare(out, *arguments)
    assert len(finished(out)) == 2 and before.items() <= finished(out).items()


@pytest.mark.usefixtures("inline_jobs")
def test_an_arm_fails_with_its_ancestor(ward, tmp_path):
    arms = {
        "first": {"recipe": WSDAOR, "options": {"model.lr": 1e30}},
        "second": {"recipe": WSDAOR, "start_from": "first"},
    }
    outcome = compare(
        tmp_path / "out", *study_file(tmp_path / "study.yaml", arms=arms), "--data.target", ward, status=1
    )
    assert "try a lower --model.lr" in outcome.err and "It starts from 'first', which failed" in outcome.err
