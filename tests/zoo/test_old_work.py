"""Runs and studies that an earlier release left unfinished carry on, though options and fields have been added."""

import shutil
from pathlib import Path

import pytest
import torch
import yaml

from zoo.comparing import jobs
from zoo.studies import checkpoint, lightning, refusal, table

UNFINISHED = Path(__file__).parents[1] / "format1/unfinished"
FIT = ("fit", "--config", "recipe.yaml", "--out", "run")
COMPARE = ("compare", "recipe.yaml", "--folds", "split", "--seeds", 2, "--out", "study")


@pytest.fixture(autouse=True)
def stored_work(tmp_path, monkeypatch):
    shutil.copytree(UNFINISHED, tmp_path, dirs_exist_ok=True)
    recipe = yaml.safe_load(Path("recipe.yaml").read_bytes())
    recipe["model"]["init_args"]["decoding"] = "expected"  # the changelog's step for a default that has changed
    Path("recipe.yaml").write_text(yaml.safe_dump(recipe), encoding="utf-8")
    # Users' recipes hold full paths. These hold relative paths, to fit any machine.
    monkeypatch.setattr("lightning_zoo.training.recipe._absolute", lambda config: config)


def succeed(*arguments):
    outcome = lightning(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def drop(file, *options):
    """Make a stored recipe older than these options."""
    recipe = yaml.safe_load(file.read_bytes())
    for option in options:
        *sections, name = option.split(".")
        section = recipe
        for key in sections:
            section = section[key]
        del section[name]
    file.write_text(yaml.safe_dump(recipe), encoding="utf-8")


def assert_ends_as_if_never_stopped():
    assert table("run/logs/version_1/metrics.csv")["epoch"].dropna().unique().tolist() == [1]
    expected = pytest.approx(table("uninterrupted.csv")["prediction"].tolist(), abs=0.01, nan_ok=True)
    assert table("run/predictions.csv")["prediction"].tolist() == expected


@pytest.mark.parametrize("recipe", ["recipe.yaml", "run/config.yaml"])
def test_a_stored_run_resumes(recipe):
    succeed("fit", "--config", recipe, "--out", "run")
    assert_ends_as_if_never_stopped()


def test_a_stored_run_goes_on_in_the_order_of_its_manifest(monkeypatch):
    # The stored manifest happens to be in order, so put it out of order by turning the order round.
    monkeypatch.setattr("zoo_data.corpora.order.order_key", lambda recording: -recording.row)
    succeed(*FIT)
    assert_ends_as_if_never_stopped()


def test_an_option_or_field_that_a_run_lacks_has_its_default():
    drop(
        Path("run/config.yaml"),
        "model.init_args.variance",
        "data.balance",
        "trainer.num_nodes",
        "logging.csv",
    )
    saved = checkpoint(Path("run"), "last")
    del saved["lightning_zoo"]["task"]["crop"]["reader"], saved["lightning_zoo"]["arguments"]["variance"]
    torch.save(saved, "run/checkpoints/last.ckpt")

    assert "other settings (model.init_args.variance)" in refusal(*FIT, "--model.variance", 0.5)
    assert "other settings (model.init_args.lr)" in refusal(*FIT, "--model.lr", 0.5)
    succeed(*FIT)
    assert_ends_as_if_never_stopped()


def test_a_stored_study_opens_and_is_never_mixed_with_new_results(inline_jobs):
    kept = {file: file.read_bytes() for file in Path("study").glob("runs/*/*/metrics.json")}
    succeed("report", "study", "--out", "report")
    assert len(kept) == len(table("report/results.csv").query("method == 'wsdaor'")) == 1
    assert "2 jobs, 0 finished already" in succeed(*COMPARE).out
    assert [job["status"] for job in jobs(Path("study"))] == ["finished"] * 2
    assert all(file.read_bytes() == content for file, content in kept.items())
