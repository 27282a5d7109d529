"""Runs and studies that an earlier release left unfinished carry on, though options and fields have been added."""

import shutil
from dataclasses import field, make_dataclass
from pathlib import Path

import pytest
import torch
import yaml

from lightning_zoo.runs.recipe import Recipe
from lightning_zoo.study import identity
from zoo.comparing import finished, jobs
from zoo.studies import checkpoint, lightning, refusal, table
from zoo_data.corpus import Rating

UNFINISHED = Path(__file__).parents[1] / "format1/unfinished"
FIT = ("fit", "--config", "recipe.yaml", "--out", "run")
COMPARE = ("compare", "recipe.yaml", "--folds", "split", "--seeds", 2, "--out", "study")


@pytest.fixture(autouse=True)
def stored_work(tmp_path, monkeypatch):
    shutil.copytree(UNFINISHED, tmp_path, dirs_exist_ok=True)
    recipe = yaml.safe_load(Path("recipe.yaml").read_bytes())
    recipe["model"]["init_args"]["decoding"] = "expected"  # the changelog's step for a default that has changed
    Path("recipe.yaml").write_text(yaml.safe_dump(recipe), encoding="utf-8")
    # Users' recipes and digests hold full paths and the version. These hold relative paths, to fit any machine.
    monkeypatch.setattr("lightning_zoo.runs.recipe._absolute", lambda config: config)
    monkeypatch.setattr(identity, "version", lambda name: "0.1.0")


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


def test_a_stored_study_resumes(inline_jobs):
    before, folders = finished(Path("study")), [job["folder"] for job in jobs(Path("study"))]
    assert "2 jobs, 1 finished already" in succeed(*COMPARE).out
    assert finished(Path("study")).items() > before.items()
    assert [(job["folder"], job["status"]) for job in jobs(Path("study"))] == [(own, "finished") for own in folders]


def test_a_new_option_renews_a_studys_jobs_only_if_it_is_set(inline_jobs, monkeypatch):
    add_arguments = Recipe.add_arguments_to_parser

    def with_one_more(self, parser):
        add_arguments(self, parser)
        parser.add_argument("--novelty", type=int, default=1)

    monkeypatch.setattr(Recipe, "add_arguments_to_parser", with_one_more)
    assert "2 jobs, 1 finished already" in succeed(*COMPARE).out
    shutil.rmtree(jobs(Path("study"))[0]["folder"])  # which leaves only the job that this release has finished
    assert "2 jobs, 1 finished already" in succeed(*COMPARE, "--novelty", 1).out
    assert "2 jobs, 0 finished already" in succeed(*COMPARE, "--novelty", 2).out


def test_a_new_field_of_a_corpus_counts_only_if_it_is_set():
    added = [("rater", str, field(default="")), ("notes", list, field(default_factory=list))]
    newer = make_dataclass("Rating", added, bases=(Rating,), frozen=True)
    assert identity._content(newer(1, "row 1")) == identity._content(Rating(1, "row 1"))
    assert identity._content(newer(1, "row 1", rater="b")) != identity._content(Rating(1, "row 1"))
