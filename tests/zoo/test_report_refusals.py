import re

import numpy as np
import pytest

from lightning_zoo.cli.commands import report
from lightning_zoo.reports.files import write_run_report
from zoo.made_runs import PEOPLE, class_run, edit_json, intensity_run, study
from zoo_data.errors import InputError

FEW = PEOPLE[:4]


def refused(*folders, **options):
    with pytest.raises(InputError) as caught:
        report(*folders, out="out", **options)
    return str(caught.value)


def relabel(table):
    table.loc[43, "label"] = 5
    return table


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (intensity_run, {"people": PEOPLE[:5]}, "differ in test people: only other scores p4"),
        (intensity_run, {"change": relabel}, "1 label, first at subject p0, video p0_1.mp4, frame 3: 0 against 5"),
        (
            intensity_run,
            {"videos": 1},
            "differ in 160 labels, first at subject p0, video p0_1.mp4, frame 0: 0 against no",
        ),
        (intensity_run, {"change": lambda table: table.assign(label=np.nan)}, "other has none by frame"),
        (intensity_run, {"scale": "0:10"}, "differ in scale: one has 6 levels on 0:5 and other has 11 levels on 0:10"),
        (class_run, {}, "differ in kind of prediction: one has intensity and other has classes"),
    ],
)
def test_runs_that_sat_different_tests_are_not_ranked(make, options, message, tmp_path):
    other = make(tmp_path / "other", **{"people": FEW} | options)
    assert message in refused(intensity_run(tmp_path / "one", FEW), other)
    assert not (tmp_path / "out").exists()


def cut_short(text):
    return text[: len(text) // 2]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("metrics.json", lambda text: re.sub(r'"format": \d', '"format": 3', text), "has format 3, and this"),
        ("metrics.json", lambda text: text.replace('"intensity"', '"gaze"'), "is of an unknown kind, 'gaze'"),
        ("metrics.json", lambda text: text.replace('"method"', '"name"'), "is damaged (it lacks 'method')"),
        ("metrics.json", lambda text: text.replace("12.5", '"long"'), "is damaged"),
        ("metrics.json", cut_short, "is damaged"),
        ("metrics.json", lambda _: "[]", "is damaged"),
        ("predictions.csv", cut_short, "is damaged (it has 158 scored rows, but metrics.json counts 320)"),
        ("predictions.csv", lambda _: "", "is damaged"),
        ("predictions.csv", lambda text: text.replace("label", "truth"), "is damaged (it lacks 'label')"),
        ("predictions.csv", lambda text: text.replace(",0.0\n", ",none\n"), "is damaged"),
        ("predictions.csv", lambda text: text.replace(",0.0\n", ",inf\n"), "is damaged (it holds an infinite"),
        ("bags.csv", None, "is missing"),
        ("config.yaml", lambda _: "a: !!python/object/apply:print [ran]", "is not valid YAML"),
        ("config.yaml", lambda _: "a: &a [*a]", "is damaged"),
        ("logs/version_0/metrics.csv", lambda text: text.replace("40", "forty"), "is damaged"),
    ],
)
def test_a_bad_file_is_named(name, change, message, tmp_path):
    path = intensity_run(tmp_path / "run", FEW) / name
    path.write_text(change(path.read_text())) if change else path.unlink()
    assert f"{path} {message}" in refused(tmp_path / "run")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: own.update(format=7), "study.json has format 7"),
        (lambda own: own["runs"][0].pop("chosen"), "study.json is damaged (it lacks 'chosen')"),
        (lambda own: own["runs"][0].update(path="../elsewhere"), "lies outside the study"),
        (lambda own: own["runs"][0].update(path="runs/gone"), "metrics.json is missing"),
        (lambda own: own["runs"][0].update(path=own["runs"][1]["path"]), "Several folds of arm test p1 and p3"),
    ],
)
def test_a_bad_study_is_named(change, message, tmp_path):
    edit_json(study(tmp_path / "study", {"arm": {}}, FEW) / "study.json", change)
    assert message in refused(tmp_path / "study")


def test_wrong_folders_and_metrics_are_explained(tmp_path):
    run = intensity_run(tmp_path / "run", FEW)
    assert "Give --metric one of: pcc, icc31" in refused(run, metric="auc")
    assert "neither a run nor a study" in refused(tmp_path)
    (run / "metrics.json").unlink()
    assert "unfinished run" in refused(run)


@pytest.mark.parametrize("name", ["report.html", "results.csv", "results.md", "results.tex"])
def test_a_report_renews_its_own_files_and_no_others(name, tmp_path):
    run = intensity_run(tmp_path / "run", FEW)
    write_run_report(run)
    for _ in range(2):
        report(run, out=run)
    (run / name).write_text("arm,method,my own work")
    with pytest.raises(InputError, match=f"already holds {name}"):
        report(run, out=run)
    assert (run / name).read_text() == "arm,method,my own work"
