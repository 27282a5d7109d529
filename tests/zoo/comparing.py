"""Tiny studies, and ways to look into their folders."""

import json
import time

import yaml

from lightning_zoo.cli.arguments import command
from lightning_zoo.study.design import read_design
from lightning_zoo.study.worker import fit_arguments
from zoo.studies import SHORT, lightning

EIGENIMAGE, WSDAOR = "recipes/eigenimage.yaml", "recipes/wsdaor.yaml"


class InlineRunner:
    """Each job is the same `fit`, at half the cost of a new process."""

    def __init__(self, at_once):
        self.at_once, self.over = 1, {}

    def start(self, job):
        self.over = {job: lightning(*fit_arguments(job.folder)).err}

    def ended(self):
        over, self.over = self.over, {}
        return over

    def stop(self):
        pass


def compare_arguments(out, *options):
    return ("compare", *SHORT, "--trainer.max_epochs", 1, "--folds", "split", "--out", out, *options)


def compare(out, *options, status=0):
    outcome = lightning(*compare_arguments(out, *options))
    assert outcome.status == status, outcome.err
    return outcome


@command("")
def design_of(*recipes, paper: bool = False, options=()):
    return read_design(recipes, options, {"paper": True} if paper else {})


def study_file(path, **study):
    path.write_text(yaml.safe_dump(study, sort_keys=False, allow_unicode=True), encoding="utf-8")
    return "--config", path


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def jobs(out, arm=None):
    """The entries of study.json, each with its `folder`."""
    runs = read_json(out / "study.json")["runs"]
    return [run | {"folder": out / run["path"]} for run in runs if arm in (None, run["arm"])]


def finished(out):
    """Each finished run's folder, with the moment at which it finished."""
    return {file.parent: file.stat().st_mtime_ns for file in out.glob("runs/*/*/metrics.json")}


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
