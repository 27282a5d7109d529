"""What is finished is kept, and counts only for the very same settings and data."""

import shutil

import pytest

from lightning_zoo.study.jobs import Study
from zoo.comparing import EIGENIMAGE, compare, finished, jobs, study_file
from zoo.studies import edit, metrics

pytestmark = pytest.mark.usefixtures("inline_jobs")


def test_only_what_has_changed_is_run(own_ward, tmp_path):
    out = tmp_path / "study"

    def new_runs(*options):
        before = finished(out)
        compare(out, *options, "--data.target", own_ward)
        assert before.items() <= finished(out).items()
        return len(finished(out)) - len(before)

    assert new_runs(EIGENIMAGE) == 1
    first = jobs(out)[0]["folder"]
    assert new_runs(EIGENIMAGE, "--seeds", 2, "--logging.csv", "false") == 1
    assert [job["seed"] for job in jobs(out)] == [0, 1]
    arms = {"renamed": EIGENIMAGE, "fewer": {"recipe": EIGENIMAGE, "options": {"model": {"features.components": 4}}}}
    assert new_runs(*study_file(tmp_path / "study.yaml", arms=arms)) == 1

    labels = own_ward.with_name("w4_0.csv")
    original = labels.read_bytes()
    edit(labels, lambda rows: rows.assign(label=rows["label"].to_numpy()[::-1]))
    assert labels.read_bytes() != original and new_runs(EIGENIMAGE) == 1
    assert metrics(jobs(out)[0]["folder"])["frames"] != metrics(first)["frames"]
    labels.write_bytes(original)
    assert new_runs(EIGENIMAGE) == 0 and jobs(out)[0]["folder"] == first

    shutil.copyfile(own_ward.with_name("w1_0.mp4"), own_ward.with_name("w0_0.mp4"))
    assert new_runs(EIGENIMAGE) == 1


def test_labels_that_change_during_a_study_stop_its_further_jobs(own_ward, tmp_path, monkeypatch):
    update = Study.update

    def update_and_relabel(study):
        update(study)
        if finished(study.out):
            edit(own_ward.with_name("w0_0.csv"), lambda rows: rows.assign(label=1))

    monkeypatch.setattr(Study, "update", update_and_relabel)
    outcome = compare(tmp_path / "study", EIGENIMAGE, "--data.target", own_ward, "--seeds", 2, status=1)
    assert [job["status"] for job in jobs(tmp_path / "study")] == ["finished", "failed"]
    assert "have changed since the study began" in outcome.err
