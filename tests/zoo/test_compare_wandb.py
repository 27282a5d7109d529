"""What runs and studies leave for W&B, read back with W&B's own client."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from lightning_zoo.runs.callbacks import Resumable
from zoo.comparing import EIGENIMAGE, compare, jobs, read_json
from zoo.studies import edit, fit


def run_record(log, kind="run"):
    inspect = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", log]
    lines = subprocess.run(inspect, capture_output=True, check=True).stdout.splitlines()
    return next(record[kind] for record in map(json.loads, lines) if record["type"] == kind)


def test_a_study_is_a_group_with_a_summary_and_no_faces_paths_or_names(
    own_ward, tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("WANDB_DATA_DIR", str(tmp_path_factory.mktemp("staging")))
    edit(own_ward, lambda rows: rows.assign(subject="Patient" + rows["subject"]))
    out, options = tmp_path / "secret", (EIGENIMAGE, "--data.target", own_ward, "--logging.wandb", "offline")
    compare(out, *options)
    compare(out, *options)  # which adds no run

    (job,) = jobs(out)[0]["folder"].glob("logs/wandb/offline-run-*/*.wandb")
    (summary,) = out.glob("logs/*/wandb/offline-run-*/*.wandb")
    assert len(list(out.rglob("*.wandb"))) == 2
    ours, theirs = run_record(job), run_record(summary)
    assert ours["run_group"] == theirs["run_group"] and ours["run_group"].startswith("eigenimage ")
    assert ours["tags"] == ["eigenimage", "fold 0", "seed 0", "repeat 0"] and theirs["job_type"] == "summary"
    assert ours["config"]["update"]["model"]["variance"] == 0.95

    (logged,) = map(read_json, summary.parent.glob("files/media/table/*"))
    leaderboard = pd.DataFrame(logged["data"], columns=logged["columns"]).set_index("arm")
    results = pd.read_csv(out / "results.csv").set_index("arm")
    assert leaderboard.loc["eigenimage", "pcc"] == pytest.approx(results.loc["eigenimage", "pcc"])
    assert list(summary.parent.glob("files/media/plotly/plots/pcc_*"))

    files = [file for log in (job, summary) for file in (log, *log.parent.glob("files/**/*")) if file.is_file()]
    assert {file.suffix for file in files} == {".wandb", ".json"}  # so no picture
    sent = b"".join(file.read_bytes() for file in files)
    for private in ("Patient", "manifest.csv", "w0_0", "secret", tmp_path.name, sys.prefix, "data:image"):
        assert private.encode() not in sent


def test_a_crashed_run_shows_as_failed_until_it_is_resumed(ward, tmp_path, monkeypatch):
    def exit_codes():
        logs = sorted(tmp_path.glob("run/logs/wandb/offline-run-*/*.wandb"))
        return [run_record(log, "exit").get("exit_code", 0) for log in logs]

    options = ("--data.target", ward, "--logging.wandb", "offline")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Resumable, "on_train_batch_start", lambda *_: 1 / 0)
        fit("run", *options)
    assert exit_codes() == [1]
    fit("run", *options)
    assert exit_codes()[-1] == 0
