"""No connection leaves a default run, and someone else's run folder can make us run, import or fetch nothing."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import loky
import pytest
import torch
import yaml

from zoo.processes import Command, needs_linux
from zoo.studies import checkpoint, fit, fit_arguments, lightning, refusal

OBSERVED = """
import json, socket, sys

def note(event, arguments):
    sends = event in ("socket.connect", "socket.sendto") and arguments[0].family != getattr(socket, "AF_UNIX", None)
    if sends or event in ("socket.getaddrinfo", "socket.gethostbyname"):
        with open("addresses", "a") as file:
            print(arguments[1][0] if sends else arguments[0], file=file)

sys.addaudithook(note)
from lightning_zoo.cli import main
sys.exit(max(main(arguments) for arguments in json.loads(sys.argv[1])))
"""


def tracer(log):
    """W&B's service is no Python program, so only the system can say what it does."""
    start = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg,execve", "-o", log]
    works = shutil.which("strace") and not subprocess.run([*start, "true"], capture_output=True).returncode
    return start if works else []


def test_a_default_fit_predict_and_report_connect_to_nothing(ward, tmp_path):
    commands = [
        fit_arguments("run", "--data.target", ward, "--logging.wandb", "null"),
        ("predict", "run", ward.with_name("w4_0.mp4"), "--face", "cropped", "--out", "scores"),
        ("report", "run", "--out", "report"),
    ]
    # Whoever runs the tests may have switched off what a user has on.
    switches = ("WANDB_", "HF_", "NO_ALBUMENTATIONS", "DO_NOT_TRACK")
    plain = {name: value for name, value in os.environ.items() if not name.startswith(switches)}
    traced, arguments = tracer(tmp_path / "calls"), json.dumps([[str(word) for word in own] for own in commands])
    (addresses := tmp_path / "addresses").touch()
    subprocess.run([*traced, sys.executable, "-c", OBSERVED, arguments], env=plain, check=True, timeout=600)
    assert list(tmp_path.glob("run/logs/wandb/offline-run-*/*.wandb"))
    assert set(addresses.read_text().split()) <= ({"127.0.0.1", "localhost"} if sys.platform == "win32" else set())
    if traced:
        calls = (tmp_path / "calls").read_text()
        assert "wandb-core" in calls and not re.findall(r".*AF_INET.*", calls)


@pytest.fixture(scope="module")
def solved(ward, tmp_path_factory):
    options = ("--data.target", ward, "--model.sharpness", "[1]", "--model.penalty", "[1]")
    return fit(tmp_path_factory.mktemp("solved"), *options, recipe="recipes/mir.yaml")


def forged(run, changes):
    """A copy of the run, with other values at dotted places in its checkpoint's record."""
    theirs, saved = shutil.copytree(run, Path("theirs"), ignore=shutil.ignore_patterns("*.html")), checkpoint(run)
    for place, value in changes.items():
        *parents, name = place.split(".")
        inner = saved if place.startswith("state_dict") else saved["lightning_zoo"]
        for parent in parents:
            inner = inner[parent]
        inner[name] = value
    torch.save(saved, theirs / "checkpoints/best.ckpt")
    return theirs


@pytest.fixture
def trap(tmp_path, monkeypatch):
    """A module that can be imported, and must not be."""
    (tmp_path / "trap.py").write_text("open('sprung', 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("trap", None)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("method", "trap.Method", "There is no method 'trap.Method'"),
        ("method", "dynamics", "dynamics does not predict intensity"),
        ("method", ["wsdaor"], "its method is not valid"),
        ("arguments", None, "its arguments is not valid"),
        ("arguments._instantiator", "trap.make", "_instantiator"),
        ("arguments.backbone", {"class_path": "trap.Backbone"}, "backbone cannot be"),
        ("arguments.backbone", "local-dir:theirs", "local-dir:theirs is unknown"),
        ("arguments.pooling", "trap.pool", "pooling cannot be trap.pool"),
        ("arguments.hidden", -1, "hidden cannot be -1"),
        ("arguments.hidden", 7, "size mismatch"),
        ("task.kind", "gaze", "its task is not valid"),
        ("task.crop.detector", "trap", "its crop is not valid"),
        ("task.crop.size", 10**6, "its crop is not valid"),
        ("task.fps", 0, "its fps is not valid"),
        ("task.window", "16", "its window is not valid"),
        ("task.scale.levels", 1, "its scale is not valid"),
        ("task.labelling.label_map", [1], "its labelling is not valid"),
        ("baseline", {}, "its baseline is not valid"),
        ("trained_on", {"w0": 3}, "its trained_on is not valid"),
        ("validation.score", "high", "its validation is not valid"),
        ("state_dict", None, "is damaged"),
    ],
)
def test_a_forged_record_is_refused_by_name(run, ward, trap, place, value, message):
    theirs = forged(run, {place: value})
    for command in (("test", theirs), ("predict", theirs, ward), ("export", theirs)):
        found = refusal(*command, "--out", "out")
        assert message in found and "best.ckpt" in found


def test_starting_from_a_run_takes_only_its_tensors_and_people(ward, trap):
    run = fit(Path("i3d"), "--data.target", ward, "--model.backbone=i3d")
    theirs = forged(run, {"method": "trap.Method", "arguments.backbone": {"class_path": "trap.Backbone"}})
    (theirs / "config.yaml").write_text("plugin: trap.py")
    fit("ours", "--data.target", ward, "--model.backbone=i3d", "--model.init_from", theirs, "--trainer.max_epochs", 1)


class Pickled:
    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize("name", ["weights.pt", "weights.pkl"])
def test_an_embeddings_weights_run_no_code(solved, ward, trap, name):
    torch.save(Pickled(), "weights.pt")
    Path("weights.pkl").write_bytes(pickle.dumps(Pickled()))
    theirs = forged(solved, {"arguments.features": {"kind": "embedding", "backbone": "resnet7", "weights": name}})
    assert "could not load the weights" in refusal("predict", theirs, ward, "--out", "out")


@pytest.fixture(scope="module")
def _lookups():
    """An audit hook stays for good, so it acts only while the list holds something."""
    armed = []

    def stop(event, arguments):
        if armed and event in ("socket.getaddrinfo", "socket.connect"):
            pytest.fail(f"{event} {arguments}")

    sys.addaudithook(stop)
    return armed


@pytest.fixture
def empty_hub(_lookups, tmp_path, monkeypatch):
    """An empty cache of downloads. Any attempt to fill it fails the test before it leaves the process."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    _lookups.append(True)
    yield tmp_path / "hub"
    _lookups.clear()


@pytest.mark.parametrize("backbone", ["hf-hub:someone/network", "test_resnet", "i3d"])
def test_an_embedding_is_not_downloaded(solved, ward, empty_hub, backbone):
    theirs = forged(solved, {"arguments.features": {"kind": "embedding", "backbone": backbone}})
    assert "downloads nothing" in refusal("predict", theirs, ward, "--out", "out")


def test_a_hub_backbone_opens_from_the_cache_alone(ward, empty_hub, tmp_path, monkeypatch):
    repository, revision = empty_hub / "models--someone--network", "a" * 40
    config = {"architecture": "test_resnet", "pretrained_cfg": {"mean": [0.5] * 3, "std": [0.5] * 3}}
    for name, text in {"refs/main": revision, f"snapshots/{revision}/config.json": json.dumps(config)}.items():
        (repository / name).parent.mkdir(parents=True)
        (repository / name).write_text(text)
    with monkeypatch.context() as offline:
        offline.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        options = ("--data.target", ward, "--model.backbone", "hf-hub:someone/network", "--trainer.max_epochs", 1)
        run = fit(tmp_path / "run", *options, "--model.weights=random", recipe="recipes/cnn_lstm.yaml")
    assert lightning("test", run).status == 0
    shutil.rmtree(repository)
    assert "downloads nothing" in refusal("test", run)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"target": "trap.Reader"}, "trap.Reader is not there"),
        ({"target": "{class_path: trap.Reader}"}, "is not there"),
        ({"target": {"class_path": "Manifest", "init_args": {"path": {"class_path": "trap.A"}}}}, "unknown reader"),
        ({"target": {"class_path": "Manifest", "dict_kwargs": {"path": "a"}}}, "unknown reader"),
        ({"target": {"class_path": "Manifest", "init_args": {"path": "trap.Path"}}}, "trap.Path"),
        ({"target": {"class_path": ["Manifest"]}}, "unknown reader"),
        (["target"], "unknown reader"),
    ],
)
def test_a_forged_recipe_imports_nothing(run, trap, data, message):
    theirs = forged(run, {})
    (theirs / "config.yaml").write_text(yaml.safe_dump({"plugin": "trap.py", "data": data}))
    assert message in refusal("test", theirs)


@pytest.mark.parametrize("text", ["", "[]", '{"test": 3}', '{"test": [["w4"]]}'])
def test_a_damaged_split_is_named(run, text):
    theirs = forged(run, {})
    (theirs / "split.json").write_text(text)
    assert "split.json is damaged" in refusal("test", theirs)


def plant_a_module():
    Path("pickle.py").write_text("open('sprung', 'w').close()")


@needs_linux
@pytest.mark.skipif(loky.cpu_count() < 2, reason="one core crops without workers")
def test_workers_import_nothing_from_the_working_folder(run, ward, tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "cache"))
    arguments = ("predict", run, *ward.parent.glob("w4_[01].mp4"), "--face", "cropped", "--out", "scores")
    ending = Command(*arguments, setup=plant_a_module).wait()
    assert ending.status == 0 and not (tmp_path / "sprung").exists(), ending.text
