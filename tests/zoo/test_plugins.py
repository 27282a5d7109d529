"""Plug-ins change a process for good, so each case runs in its own."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from zoo.studies import SHORT, lightning_process, metrics, refusal, table

TUTORIAL = (Path(__file__).parents[2] / "docs/adding-a-method.md").read_text(encoding="utf-8")
METHOD, CLASSIFIER, CHECK = re.findall(r"```python\n(.*?)```", TUTORIAL, re.S)
COMMANDS = re.findall(r"^lightning (.*)", TUTORIAL, re.M)
PARTS = """
from pathlib import Path

from torch import nn

from lightning_zoo import register_backbone
from zoo_data.corpora import Manifest
from zoo_data.corpus import Corpus


@register_backbone("colours")
class Colours(nn.Linear):
    features = 4

    def __init__(self, size, weights):
        super().__init__(3, self.features)

    def forward(self, clips):
        return super().forward(clips.mean(dim=(3, 4)).transpose(1, 2))


class MyLab(Corpus):
    def __init__(self, root: Path):
        self.root = root

    def describe(self):
        return Manifest(self.root / "manifest.csv").describe()
"""


def in_one_process(*commands, then=""):
    """Each command's exit status, and all that they printed as errors."""
    lines = [f"statuses.append(main({[str(argument) for argument in arguments]!r}))" for arguments in commands]
    script = "\n".join(["from lightning_zoo.cli import main", "statuses = []", *lines, then, "print(statuses)"])
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1], done.stdout + done.stderr


def test_the_tutorial_as_it_is_written(ward, tmp_path):
    assert METHOD.count("\n") < 40
    (tmp_path / "top_frames.py").write_text(METHOD)
    training, testing, _ = map(shlex.split, COMMANDS)
    plugin = ("--plugin", "top_frames.py")
    statuses, printed = in_one_process(
        (*training, *SHORT, "--data.target", ward),
        testing,
        ("predict", "runs/top", ward, "--out", "out", *plugin),
        ("prepare", ward, "--model", "top_frames", *plugin),
        ("list", *plugin),
        then=CHECK,
    )
    assert statuses == "[0, 0, 0, 0, 0]", printed
    assert "top_frames passed all checks, on one and two processes" in printed
    assert re.search(r"top_frames +your own\s+Supervision: window, interval", printed)
    assert metrics(tmp_path / "runs/top")["method"] == "top_frames"
    assert "--plugin" in refusal("test", "runs/top")

    repeated = lightning_process("fit", "--config", "runs/top/config.yaml", "--out", "again", "--trainer.devices", 2)
    assert repeated.status == 0, repeated.err
    assert len(table(tmp_path / "again/predictions.csv")) == len(table(tmp_path / "runs/top/predictions.csv"))


def test_the_tutorials_classifier(clinic, tmp_path):
    (tmp_path / "face_halves.py").write_text(CLASSIFIER)
    training = (*shlex.split(COMMANDS[-1]), "--data.target", clinic, "--logging.wandb=disabled")
    # With the released spelling of the arguments.
    check = 'import lightning_zoo; lightning_zoo.check_method("--model", "face_halves", processes=1)'
    statuses, printed = in_one_process(training, then=check)
    assert statuses == "[0]" and "face_halves passed" in printed, printed
    assert metrics(tmp_path / "runs/halves")["subjects"]["count"] == 4


def test_installed_plugins_work_beside_broken_and_duplicate_ones(ward, tmp_path, monkeypatch):
    modules = {
        "good": METHOD,
        "parts": PARTS,
        "broken": METHOD.replace('"top_frames"', '"half_done"') + "import nothing_like_this",
        "twin": METHOD.replace('"top_frames"', '"wsda"'),
    }
    (info := tmp_path / "site/mine-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[lightning_zoo.plugins]\n" + "".join(f"{n} = {n}\n" for n in modules))
    for name, source in modules.items():
        (tmp_path / f"site/{name}.py").write_text(source)
    (tmp_path / "loose.py").write_text(METHOD.replace('"top_frames"', '"scn"'))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    fitting = ("fit", *SHORT, "--data.target", "MyLab", "--data.target.root", ward.parent, "--model")
    statuses, printed = in_one_process(
        (*fitting, "top_frames"),
        (*fitting, "wsdaor", "--model.backbone", "colours", "--out", "run"),
        ("test", "run"),
        (*fitting, "half_done"),
        (*fitting, "wsda"),
        ("list", "--plugin", "loose.py"),
    )
    assert statuses == "[0, 0, 0, 1, 1, 1]", printed
    assert "The plug-in broken (broken) is broken and left out: ModuleNotFoundError" in printed
    assert "Error: The method name 'wsda' is registered twice" in printed
    assert "Error: --plugin loose.py: The method name 'scn' is registered twice" in printed
    assert metrics(tmp_path / "run")["variant"].startswith("colours (16 parameters")


def test_the_checks_catch_a_method_that_reads_test_labels(tmp_path):
    cheat = """
    def score_videos(self, videos):
        return [torch.tensor(video.labels).nan_to_num().numpy() for video in videos]
"""
    (tmp_path / "top_frames.py").write_text(METHOD + cheat)
    with pytest.raises(AssertionError, match="The method fails a check"):
        in_one_process(then=CHECK)
