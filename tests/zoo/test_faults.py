"""Kills, Ctrl-C, full disks and damaged files. Afterwards the same command gives what an unbroken one does."""

import multiprocessing
import os
import re
import shutil
import signal
import threading
import time
from functools import partial
from pathlib import Path

import loky
import pytest
import torch

from data.damage import damage, flipped
from lightning_zoo.runs.checkpoint import KEY, DamagedCheckpoint, read_checkpoint, write_checkpoint
from zoo.clinics import stills_arguments
from zoo.processes import Command, before_writing, ctrl_c, kill, needs_linux, no_room_beyond, terminate
from zoo.studies import checkpoint, fit_arguments, lightning, refusal, same_weights
from zoo_data.video import read_frames

pytestmark = needs_linux
KILLED = -9  # Windows, which only collects this file, has no signal.SIGKILL


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def stopped(arguments, setup, status, **environment):
    ending = Command(*arguments, setup=setup, **environment).wait()
    assert ending.status == status and "Traceback" not in ending.text, ending.text
    return ending.text


def finish(arguments):
    outcome = lightning(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome.out + outcome.err


def written(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern)}


def assert_same_run(ours, theirs):
    assert same_weights(ours, theirs, "best") and same_weights(ours, theirs, "last")
    assert (ours / "predictions.csv").read_bytes() == (theirs / "predictions.csv").read_bytes()
    assert (ours / "report.html").exists() and not list(ours.rglob("*.part"))


@pytest.fixture(scope="module")
def training(ward, studio):
    """The arguments for a folder."""
    options = ("--data.target", ward, "--data.source", studio, "--trainer.max_epochs", 4)
    options += ("--data.supervision", "interval", "--data.clips_per_interval", 2, "--data.rescan_every", 1)
    return lambda out: fit_arguments(out, *options)


@pytest.fixture(scope="module")
def unbroken(training, tmp_path_factory):
    finish(training(out := tmp_path_factory.mktemp("unbroken")))
    return out


def test_a_fit_that_is_stopped_in_every_way_equals_an_unbroken_one(training, unbroken, tmp_path):
    arguments = training(run := tmp_path / "run")
    stopped(arguments, before_writing("last.ckpt", kill, 2), KILLED)
    assert checkpoint(run, "last")["epoch"] == 0
    saved = written(run, "*.ckpt")
    assert f"no room for {run / 'checkpoints'}" in stopped(arguments, no_room_beyond(50_000), 1)
    assert written(run, "*.ckpt") == saved
    assert "Stopped." in stopped(arguments, before_writing("last.ckpt", ctrl_c, 2), 130)
    stopped(arguments, before_writing("last.ckpt", terminate), 128 + signal.SIGTERM)
    assert checkpoint(run, "last")["epoch"] == 2
    stopped(arguments, before_writing("bags.csv", kill), KILLED)
    saved = written(run, "*.ckpt")
    assert f"no room for {run / 'report.html'}" in stopped(arguments, no_room_beyond(50_000), 1)
    saved |= written(run, "metrics.json")
    finish(arguments)
    assert saved.items() <= written(run, "*").items()
    assert_same_run(run, unbroken)


def test_a_damaged_last_checkpoint_costs_the_epochs_since_the_best(training, unbroken, tmp_path):
    stopped(training(run := tmp_path / "run"), before_writing("last.ckpt", kill, 3), KILLED)
    damage(run / "checkpoints/last.ckpt")
    assert "goes back to best.ckpt" in finish(training(run))
    assert_same_run(run, unbroken)


def test_nothing_stands_in_for_the_best_checkpoint(training, unbroken, ward, tmp_path):
    unfinished = shutil.copytree(unbroken, tmp_path / "run", ignore=shutil.ignore_patterns("metrics.json"))
    damage(best := unfinished / "checkpoints/best.ckpt")
    assert f"{best} is damaged" in refusal(*training(unfinished))
    assert f"{best} is damaged" in refusal("predict", unfinished, ward, "--out", "scores")
    best.unlink()
    assert f"{best} is missing" in refusal(*training(unfinished))


def test_no_flipped_bit_changes_what_a_checkpoint_holds(tmp_path):
    path, weights = tmp_path / "small.ckpt", torch.arange(1.0, 9)
    write_checkpoint({KEY: {"format": 1}, "weights": weights}, path)
    whole = path.read_bytes()
    for place in range(whole.index(weights.numpy().tobytes()), len(whole)):
        path.write_bytes(flipped(whole, place, 4))
        try:
            assert read_checkpoint(path)["weights"].equal(weights), place
        except DamagedCheckpoint:
            continue


def test_a_run_does_not_resume_on_a_replaced_video(own_ward, studio, tmp_path):
    arguments = fit_arguments(tmp_path / "run", "--data.target", own_ward)
    stopped(arguments, before_writing("last.ckpt", kill, 2), KILLED)
    shutil.copy(studio.with_name("s0_0.mp4"), own_ward.with_name("w0_0.mp4"))
    assert "data has changed" in refusal(*arguments)


def test_triplet_carries_on_in_each_stage_and_mends_the_cached_one(clinic, coded, tmp_path):
    def arguments(name):
        options = ("--data.target", clinic, "--data.source", coded, "--model.c", "[1]", "--model.gamma", "[0.1]")
        options += ("--model.units_lr", 0.0045, "--data.source_batch_size", 20)  # a stage that no other test shares
        return stills_arguments(tmp_path / name, *options, recipe="recipes/triplet.yaml")

    stage = Path(re.search("Training in (.*)", finish(arguments("unbroken")))[1])
    damage(stage / "checkpoints/best.ckpt")
    assert "trained again" in stopped(arguments("run"), before_writing("last.ckpt", kill, 2), KILLED)
    assert f"Resuming {stage}" in stopped(arguments("run"), before_writing("run/*/last.ckpt", ctrl_c, 2), 130)
    text = stopped(arguments("run"), before_writing("subjects.csv", kill), KILLED)
    assert "First stage" not in text and f"Resuming {tmp_path / 'run'}" in text
    finish(arguments("run"))
    assert_same_run(tmp_path / "run", tmp_path / "unbroken")


def test_two_runs_fill_one_cache_and_a_third_mends_it(ward, cache, tmp_path):
    def arguments(name):
        return fit_arguments(tmp_path / name, "--data.target", ward, recipe="recipes/eigenimage.yaml")

    commands = [Command(*arguments(name), LOKY_MAX_CPU_COUNT="1") for name in "ab"]
    assert [command.wait().status for command in commands] == [0, 0]
    stored = {path: path.read_bytes() for kind in ("crops", "features") for path in cache.glob(f"*/*.{kind}")}
    assert len(stored) == 2 * 18 and not list(cache.rglob("*.part"))
    for path in stored:
        damage(path)
    assert "made again" in finish(arguments("c"))
    assert all(path.read_bytes() == content for path, content in stored.items())
    assert len({(tmp_path / name / "predictions.csv").read_bytes() for name in "abc"}) == 1


def after_one_more_video(action):
    def stored():
        return len(list(Path(os.environ["LIGHTNING_ZOO_CACHE"]).glob("crops/*.crops")))

    def watch(before):
        while stored() == before:
            time.sleep(0.002)
        action()

    threading.Thread(target=watch, args=[stored()], daemon=True).start()


def kill_a_worker():
    os.kill(multiprocessing.active_children()[0].pid, signal.SIGKILL)


@pytest.mark.skipif(loky.cpu_count() < 2, reason="one core crops without workers")
def test_prepare_keeps_what_it_has_cropped_and_leaves_no_worker(cache, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    # Each stop lets a few more videos finish, and fewer than 16 would be cropped without workers.
    arguments = ("prepare", "SyntheticFaces", "--data.target.people", 12, "--data.target.seconds", 3, "--data.size", 32)
    arguments += ("--out", "sheets")
    assert f"no room for {cache / 'crops'}" in stopped(arguments, no_room_beyond(5_000), 1)
    assert not [*cache.rglob("*.crops"), *cache.rglob("*.part")]
    assert Command(*arguments, setup=partial(after_one_more_video, kill)).wait().status == KILLED
    done = written(cache, "*.crops")
    assert "has died" in Command(*arguments, setup=partial(after_one_more_video, kill_a_worker)).wait().text
    assert "Stopped." in Command(*arguments, setup=partial(after_one_more_video, ctrl_c)).wait().text
    assert 0 < len(done) < len(written(cache, "*.crops")) < 48
    assert "48 videos, 3,600 frames" in finish(arguments)
    assert done.items() <= written(cache, "*.crops").items() and not list(cache.rglob("*.part"))


def test_predict_leaves_only_whole_files(unbroken, ward, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "LIGHTNING_ZOO_LANDMARKER", "absent"
    )  # so episodes go unexplained, and no landmarks fill the disk

    def arguments(out):
        videos = (ward.with_name(f"w4_{take}.mp4") for take in (0, 1))
        return ("predict", unbroken, *videos, "--face", "cropped", "--overlay", "--out", out)

    def content(path):  # x264 does not always write the same bytes for the same pictures
        return tuple(frame.time for frame in read_frames(path)) if path.suffix == ".mp4" else path.read_bytes()

    def files(out):
        return {path.name: content(path) for path in (tmp_path / out).iterdir() if path.suffix != ".part"}

    finish(arguments("whole"))
    assert "no room for scores/w4_0.trace.png" in stopped(arguments("scores"), no_room_beyond(5_000), 1)
    assert "Stopped." in stopped(arguments("scores"), before_writing("*.mp4", ctrl_c), 130)
    assert not list(tmp_path.rglob("*.part"))
    stopped(arguments("scores"), before_writing("w4_1.csv", kill), KILLED)
    assert len(files("scores")) == 3 and files("scores").items() < files("whole").items()
    finish(arguments("scores"))
    assert files("scores") == files("whole")
