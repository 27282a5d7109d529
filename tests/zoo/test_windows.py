"""What differs on Windows, imitated anywhere."""

import builtins
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lightning_zoo.runs.recipe_files import read_recipe
from zoo.studies import fit, lightning, refusal, table

JOB = """
import io, logging, os, subprocess, sys
from pathlib import Path

class Console(io.FileIO):
    def write(self, data):
        raise OSError(6, "The handle is invalid")  # once its descriptor is a file

sys.stdout, sys.stderr = (io.TextIOWrapper(Console(number, "w", closefd=False)) for number in (1, 2))
logging.basicConfig(format="%(message)s")

from lightning_zoo.study.worker import log_to

log_to(Path())
print("out \\u0141")
print("err \\u0141", file=sys.stderr)
logging.warning("logged")
os.write(2, b"from C\\n")
subprocess.run([sys.executable, "-c", "print('child ' + chr(0x141))"], check=True)
"""


@pytest.fixture
def code_page(monkeypatch):
    real = open

    def open_as_windows_does(file, mode="r", buffering=-1, encoding=None, *more, **options):
        return real(file, mode, buffering, encoding or (None if "b" in mode else "cp1252"), *more, **options)

    monkeypatch.setattr(builtins, "open", open_as_windows_does)


def test_recipes_are_utf8_under_any_code_page(ward, tmp_path, code_page):
    manifest = shutil.copytree(ward.parent, tmp_path / "Müller Łódź") / ward.name
    Path("data.yaml").write_text(f"target: {manifest}\n", encoding="utf-8-sig")  # as Notepad may save it
    run = fit(Path("run"), "--data", "data.yaml", recipe="recipes/mir.yaml")
    assert read_recipe(run / "config.yaml")["data"]["target"] == str(manifest)

    outcome = lightning("fit", "--config", run / "config.yaml", "--out", "again")
    assert outcome.status == 0, outcome.err
    assert table("again/predictions.csv").equals(table(run / "predictions.csv"))


def test_a_recipe_in_another_encoding_is_refused_by_name():
    Path("mine.yaml").write_text("model: {class_path: mir}\n", encoding="utf-16")  # as PowerShell's > writes it
    assert "mine.yaml is not UTF-8" in refusal("fit", "--config", "mine.yaml")


def test_a_job_logs_everything_without_the_consoles_streams(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert subprocess.run([sys.executable, "-c", JOB], timeout=300).returncode == 0
    lines = Path("job.log").read_text(encoding="utf-8").splitlines()
    assert lines == ["out Ł", "err Ł", "logged", "from C", "child Ł"]
