"""What commands leave in the cache, and what they do when it is deleted under them."""

import os
import shutil
from functools import partial

import numpy as np
import pytest

from zoo.processes import Command, before_writing, kill, needs_linux
from zoo.studies import fit, fit_arguments, lightning
from zoo_data.system.cache import cached_array, keeping_nothing


@pytest.fixture
def cache(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(cache):
    files = [*cache.rglob("*"), *cache.with_name("tmp").glob("lightning-zoo-*")]
    return {path: path.stat().st_mtime_ns for path in files if path.parent != cache and path.name != "format"}


def test_scoring_reads_the_cache_and_adds_nothing(run, ward, cache):
    assert lightning("predict", run, ward, "--out", "first").status == 0
    assert lightning("test", run, "--out", "tested").status == 0
    assert not entries(cache)
    assert lightning("prepare", ward, "--data.size", 32, "--out", "sheets").status == 0
    prepared = entries(cache)
    outcome = lightning("predict", run, ward, "--out", "second")
    assert outcome.status == 0 and "Cropping" not in outcome.err
    assert entries(cache) == prepared


@needs_linux
def test_a_killed_predict_leaves_no_face(run, ward, cache):
    arguments = ("predict", run, ward.with_name("w4_0.mp4"), "--face", "cropped", "--out", "scores")
    assert Command(*arguments, setup=before_writing("w4_0.csv", kill)).wait().status == -9
    assert not entries(cache)


def delete_cache():
    shutil.rmtree(os.environ["LIGHTNING_ZOO_CACHE"])


@needs_linux
@pytest.mark.parametrize("pattern", ["*.crops", "*.features"])
def test_a_cache_that_is_deleted_in_use_is_named(ward, cache, tmp_path, pattern):
    arguments = fit_arguments(tmp_path / "run", "--data.target", ward)
    ending = Command(*arguments, setup=before_writing(pattern, delete_cache, 3), LOKY_MAX_CPU_COUNT="1").wait()
    assert ending.status == 1 and f"The cache, {cache}, was deleted" in ending.text, ending.text
    fit(tmp_path / "run", "--data.target", ward)


def test_temporary_entries_of_two_folders_stay_apart():
    with keeping_nothing():
        found = [cached_array(folder, "same key", partial(np.array, folder)) for folder in ("movement", "signatures")]
    assert found == ["movement", "signatures"]
