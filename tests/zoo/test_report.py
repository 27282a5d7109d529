import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, kruskal

from lightning_zoo.cli.commands import report
from lightning_zoo.reports.text import p_value
from zoo.made_runs import PEOPLE, class_run, edit_json, intensity_run, study, unit_run
from zoo.pages import figures, words
from zoo.studies import lightning, metrics
from zoo_data.errors import InputError


def rows_of(*folders, **options):
    return report(*folders, out="out", **options).set_index("arm")


def test_fit_writes_a_page_and_the_command_repeats_its_scores(run, tmp_path):
    assert "wsdaor" in words(run)
    outcome = lightning("report", run, "--out", "out", "--metric", "mae")
    assert outcome.status == 0, outcome.err
    rows, scores = pd.read_csv("out/results.csv").set_index("method"), metrics(run)
    for level, prefix in [("frames", ""), ("bags", "bags_")]:
        for name, value in scores[level]["pooled"].items():
            assert rows.loc["wsdaor", prefix + name] == pytest.approx(np.nan if value is None else value, nan_ok=True)
    assert rows.loc[["constant"], "mae"].iloc[0] == pytest.approx(scores["frames"]["baseline"]["pooled"]["mae"])
    assert rows.loc["wsdaor", "variant"].endswith("with adaptation, with a source")
    assert str(run.parent.parent) not in words("out") + json.dumps(figures("out"))


def test_arms_rank_within_their_supervision(tmp_path, capsys):
    arms = {"noisy": {"noise": 1.5}, "sharp": {}, "full": {"noise": 0.1, "supervision": "frame", "synthetic": True}}
    rows = rows_of(study(tmp_path / "study", arms))
    assert rows["rank"].dropna().to_dict() == {"sharp": 1, "noisy": 2, "full": 1}
    assert rows.loc["noisy", "p_against_leader"] < 0.001
    assert rows.loc["sharp", "icc31_low"] < rows.loc["sharp", "icc31"] < rows.loc["sharp", "icc31_high"]
    assert rows.loc["always 0", "macro_mae"] == 2.5
    assert np.isnan(rows.loc["always 0", "pcc"])
    assert "Trained on window labels: sharp is best." in capsys.readouterr().out
    for name in ("report.html", "results.md", "results.tex"):
        text = (tmp_path / "out" / name).read_text(encoding="utf-8")
        assert all(part in text for part in ("faces are synthetic", "undefined", "always 0", "32 px, no adaptation"))
    saved = pd.read_csv("out/results.csv").set_index("arm")
    pd.testing.assert_frame_equal(saved.loc[:, "pcc":], rows.loc[:, "pcc":])


def test_equal_methods_have_no_clear_winner_and_errors_rank_from_below(tmp_path):
    rows = rows_of(study(tmp_path / "study", {"one": {}, "two": {}}), metric="mae")
    assert rows.loc[rows["rank"] == 1, "mae"].item() == rows["mae"].min()
    assert "leads, but not clearly" in words("out")


@pytest.mark.parametrize(("make", "folds"), [(intensity_run, 2), (intensity_run, 1), (class_run, 2)])
def test_accuracy_is_tested_unless_it_is_of_cross_validated_levels(make, folds, tmp_path):
    folder = study(tmp_path / "study", {"noisy": {"noise": 1.5}, "sharp": {}}, folds=folds, make=make)
    outcome = lightning("report", folder, "--out", "out", "--metric", "accuracy")
    rows, tested = pd.read_csv("out/results.csv").set_index("arm"), make is class_run or folds == 1
    assert rows["rank"].dropna().to_dict() == {"sharp": 1, "noisy": 2}
    known = rows.loc["noisy"].notna()
    assert known[["accuracy", "balanced_accuracy_low"]].all()
    assert set(known.filter(regex="^((bags_|recordings_)?accuracy_(low|high)|p_against_.*)$")) == {tested}
    for text in (outcome.out, words("out"), (tmp_path / "out/results.md").read_text(encoding="utf-8")):
        assert ("accuracy of levels has no interval and no test" in text) != tested
        assert "Too few people" not in text
    assert ("sharp cannot be tested" in outcome.out) != tested


def test_a_lead_that_one_person_hides_is_counted_person_by_person(tmp_path):
    def off_by(usual, for_one):
        return {
            "change": lambda rows: rows.assign(
                prediction=rows["label"] + np.where(rows["subject"] == PEOPLE[0], for_one, usual)
            )
        }

    arms = {"steady": off_by(0.1, 0.1), "brittle": off_by(0.11, 4)}
    rows_of(study(tmp_path / "study", arms, folds=1), metric="mae")
    count, p = len(PEOPLE), p_value(3 * binomtest(len(PEOPLE), len(PEOPLE)).pvalue)
    assert "leads, but not clearly" in words("out")
    assert f"steady has a lower MAE than brittle for {count} of {count} people (sign test, {p})" in words("out")
    rows = rows_of(study(tmp_path / "folds", arms | {"brittle": off_by(0.05, 4)}), metric="mae")
    assert rows.loc["steady", "rank"] == 1
    assert f"brittle has a lower MAE than steady for {count - 1} of {count} people." in words("out")


def test_beating_the_constant_names_the_measure_and_an_error_that_is_no_better(tmp_path):
    rows_of(intensity_run(tmp_path / "close"))
    assert "beats the baseline on ICC(3,1) " in words("out") and "Its MAE" not in words("out")
    rows_of(intensity_run(tmp_path / "high", change=lambda rows: rows.assign(prediction=rows["label"] + 2)))
    assert "beats the baseline on ICC(3,1), but not on MAE" in words("out")
    assert "Its MAE is no better than that of always saying 0 (2.00 against" in words("out")


def test_the_header_and_captions_count_what_was_scored(tmp_path):
    def hide(rows):
        return rows.assign(prediction=rows["prediction"].mask((rows["frame"] < 10) | (rows["subject"] == "p0")))

    assert rows_of(intensity_run(tmp_path / "shy", change=hide)).loc["shy", "people"] == 11
    for name in ("report.html", "results.md", "results.tex"):
        text = (tmp_path / "out" / name).read_text(encoding="utf-8").replace("\\%", "%")
        assert "11 of 12 unseen people" in text and "660 of 960 labelled frames (31 % had no score)" in text
    rows_of(tmp_path / "shy", intensity_run(tmp_path / "bold"))
    assert "660 to 960 of 960 labelled frames (up to 31 % had no score)" in words("out")


def test_a_study_is_ranked_by_its_own_metric_unless_another_is_asked_for(tmp_path):
    for name in ("mae", "pcc"):
        edit_json(study(tmp_path / name, {name: {}}) / "study.json", lambda own, name=name: own.update(metric=name))
    assert set(rows_of("mae")["ranked_by"]) == {"mae"}
    assert set(rows_of("mae", "pcc", metric="icc11")["ranked_by"]) == {"icc11"}
    with pytest.raises(InputError, match="rank by different scores: mae and pcc"):
        rows_of("mae", "pcc")


def test_a_pain_free_person_has_no_dot_for_icc(tmp_path):
    rows_of(intensity_run(tmp_path / "run", change=lambda t: t.assign(label=t["label"] * (t["subject"] != "p3"))))
    dots = figures("out")["Scores by person"][0]["data"][0]
    assert [name for name, score in zip(dots["x"], dots["y"], strict=True) if score is None] == ["p3"]


def test_a_folds_own_offset_does_not_change_auc(tmp_path):
    folder = study(tmp_path / "study", {"arm": {"noise": 0.1}}, folds=3, make=class_run)
    path = folder / "runs/arm0-0/fold0-seed0/subjects.csv"
    pd.read_csv(path).eval("score = score + 10").to_csv(path, index=False)
    assert rows_of(folder).loc["arm", "auc"] == pytest.approx(1)
    assert "AUC compares people of the same fold" in words("out")


def test_more_frames_folds_or_seeds_of_the_same_people_prove_no_more(tmp_path):
    def steady(table):
        return table.assign(prediction=table["label"] + table["subject"].str[1:].astype(int) / 10)

    arms = {"arm": {"change": steady}}
    few = rows_of(study(tmp_path / "few", arms, folds=1))
    many = rows_of(study(tmp_path / "many", {"arm": arms["arm"] | {"frames": 200}}, folds=1, seeds=3))
    columns = ["mae", "mae_low", "mae_high"]
    assert list(many.loc["arm", columns]) == pytest.approx(list(few.loc["arm", columns]))
    assert few.loc["arm", "mae_high"] - few.loc["arm", "mae_low"] > 0.4
    folded = rows_of(study(tmp_path / "folded", arms, folds=4))
    assert folded.loc["arm", "mae_high"] > few.loc["arm", "mae_high"]


def test_seeds_are_averaged_as_scores_and_not_as_an_ensemble(tmp_path):
    folder = study(tmp_path / "study", {"arm": {"noise": 1}}, folds=1, seeds=3)
    own = [metrics(path.parent)["frames"]["pooled"]["pcc"] for path in folder.rglob("metrics.json")]
    assert rows_of(folder).loc["arm", "pcc"] == pytest.approx(np.mean(own))


def test_a_variant_gives_the_commonest_choice_of_the_folds(tmp_path):
    folder = study(tmp_path / "study", {"arm": {"variant": "hog, C 1, no adaptation"}}, folds=3)
    edit_json(
        folder / "runs/arm0-0/fold0-seed0/metrics.json", lambda own: own.update(variant="hog, C 10, no adaptation")
    )
    assert rows_of(folder).loc["arm", "variant"] == "hog, C 1 (in 2 of 3 runs), no adaptation"


def test_one_person_gives_no_interval(tmp_path):
    rows = rows_of(intensity_run(tmp_path / "alone", ["007"]))
    assert rows.filter(regex="_low$|_high$|^p_").isna().all(axis=None)
    assert "One test person gives no interval" in words("out")


def test_different_windows_compare_by_frame_and_ratings_by_bag(tmp_path):
    rows = rows_of(intensity_run(tmp_path / "short", window=10), intensity_run(tmp_path / "long", window=40))
    assert set(rows["scored_by"]) == {"frame"}
    assert "bags_mae" not in rows
    rated = {"change": lambda table: table.assign(label=np.nan), "supervision": "interval"}
    rows = rows_of(intensity_run(tmp_path / "a", **rated), intensity_run(tmp_path / "b", noise=2, **rated))
    assert set(rows["scored_by"]) == {"bag"}
    assert rows.loc["a", "mae"] == pytest.approx(metrics(tmp_path / "a")["bags"]["pooled"]["mae"])
    assert figures("out")["Predicted against true"][0]["data"][0]["name"] == "rating"


def test_a_scale_from_weak_labels_may_lack_the_lowest_levels(tmp_path):
    rows = rows_of(intensity_run(tmp_path / "weak", scale="2:5"), intensity_run(tmp_path / "full"))
    alone = rows_of(tmp_path / "full")
    assert rows.loc["full", "macro_mae"] == pytest.approx(alone.iloc[0]["macro_mae"])


def test_across_scales_only_correlations_exist(tmp_path):
    rows = rows_of(intensity_run(tmp_path / "moved", shared_scale=False, scale="0:1"))
    assert "mae" not in rows
    assert rows.loc["moved", "ranked_by"] == "pcc"
    assert rows.loc["moved", "p_against_constant"] < 0.001
    assert "only correlations" in words("out")


def test_undefined_is_not_ranked_and_faceless_frames_are_counted(tmp_path):
    flat = intensity_run(tmp_path / "flat", change=lambda table: table.assign(prediction=2.0))
    shy = intensity_run(tmp_path / "shy", change=lambda t: t.assign(prediction=t["prediction"].mask(t["label"] == 4)))
    rows = rows_of(flat, shy, metric="pcc")
    assert rows["rank"].dropna().to_dict() == {"shy": 1}
    assert np.isnan(rows.loc["flat", "pcc"])
    assert "100.0 %" in words("out").partition("Frames without a face")[2]


def test_an_incomplete_arm_is_shown_and_the_rest_are_ranked(tmp_path):
    folder = study(tmp_path / "study", {"broken": {"noise": 0.1}, "late": {}, "whole": {}})

    def interrupt(content):
        for number, status in [(0, "failed"), (2, "waiting"), (3, "waiting")]:
            content["runs"][number] |= {"status": status, "path": "runs/nothing"}

    edit_json(folder / "study.json", interrupt)
    rows = rows_of(folder)
    assert rows["rank"].dropna().to_dict() == {"whole": 1}
    assert rows.loc["broken", "status"] == "incomplete: 1 failed of 2 jobs"
    assert rows.loc["late", "status"] == "incomplete: 2 waiting of 2 jobs"
    assert rows.loc[["broken", "late"], "icc31"].isna().all()
    edit_json(folder / "study.json", lambda content: [job.update(status="waiting") for job in content["runs"]])
    assert rows_of(folder)["rank"].isna().all()
    assert "No run has finished" in words("out")


@pytest.mark.parametrize("make", [intensity_run, class_run])
def test_runs_without_labels_or_test_people_get_a_page(make, tmp_path):
    folder = make(tmp_path / "run")
    for path in folder.glob("*.csv"):
        pd.read_csv(path).assign(label=np.nan).to_csv(path, index=False)
    edit_json(
        folder / "metrics.json", lambda own: [own.pop(key, 0) for key in ("frames", "bags", "recordings", "subjects")]
    )
    assert rows_of(folder).loc["run", "status"] == "no labelled faces to score"
    assert "predictions but no scores" in words("out")
    assert len(figures("out")) > 1
    edit_json(folder / "metrics.json", lambda own: own.pop("people"))
    assert rows_of(folder, metric="accuracy").loc["run", "status"] == "no test people"
    assert "Nobody was held out" in words("out")
    assert list(figures("out")) == ["Learning curves"]


def test_a_sweep_ranks_what_validation_chose_and_draws_every_value(tmp_path):
    folder = study(tmp_path / "study", {"swept": {"sweep": {16: {"noise": 1}, 8: {"noise": 0.1, "window": 8}}}})
    chosen = rows_of(folder).loc["swept", "icc31"]
    (curve,) = figures("out")["Sweeps"][0]["data"]
    assert curve["x"] == ["16", "8"]
    assert curve["y"][0] == pytest.approx(chosen, abs=1e-4)
    assert curve["y"][1] > chosen + 0.1
    assert "Arm Score" in words("out")  # the pickers


def test_a_resumed_run_has_one_learning_curve(tmp_path):
    logs = intensity_run(tmp_path / "run") / "logs"
    for version, text in {
        2: "epoch,val/macro_mae\n19,7\n20,8\n",
        3: "",
        10: "epoch,val/macro_mae\n20,9\n21,1e",
    }.items():
        (logs / f"version_{version}").mkdir()
        (logs / f"version_{version}/metrics.csv").write_text(text)
    rows_of(tmp_path / "run")
    (curve,) = figures("out")["Learning curves"][0]["data"]
    assert curve["x"][:-1] == list(range(1, 22))
    assert curve["y"][-3:-1] == [7, 9]


def test_only_settings_that_differ_are_listed_and_paths_are_cut(tmp_path):
    def config(rate, source):
        return {"model": {"class_path": "wsda", "init_args": {"lr": rate, "hidden": 64}}, "data": {"source": source}}

    private = {"change": lambda table: table.assign(video="/home/alice/" + table["video"]), "method": "wsda"}
    one = intensity_run(tmp_path / "one", config=config(0.1, "/home/alice/lab/all.csv"), **private)
    two = intensity_run(
        tmp_path / "two",
        config=config(0.25, r"C:\Users\alice\ward\all.csv"),
        variant="i3d (start: /home/alice/my weights/i3d.pt), 48 px",
        **private,
    )
    assert list(rows_of(one, two).index[:2].sort_values()) == ["one", "two"]
    listed = words("out").partition("Settings that differ")[2]
    assert "data.source lab/all.csv ward/all.csv model.lr 0.1 0.25" in listed
    assert "hidden" not in listed
    texts = [path.read_text(encoding="utf-8") for path in (tmp_path / "out").glob("results.*")]
    assert "alice" not in "".join([*texts, words("out"), json.dumps(figures("out"))])


@pytest.mark.parametrize("classes", [(0, 1), (0, 1, 2)])
def test_classes_rank_by_person_beside_both_baselines(classes, tmp_path):
    runs = [class_run(tmp_path / name, noise=noise, classes=classes) for name, noise in [("poor", 5), ("good", 0.4)]]
    rows = rows_of(*runs)
    assert list(rows.index) == ["good", "poor", "always 0", "covariates alone"]
    assert rows.loc["always 0", "auc"] == 0.5
    for level, prefix in [("subjects", ""), ("recordings", "recordings_")]:
        for name, value in metrics(runs[0])[level]["pooled"].items():
            assert rows.loc["poor", prefix + name] == pytest.approx(value)
    assert len(figures("out")["ROC curves"]) == (2 if len(classes) == 2 else 6)
    assert "age mean 60 mean 61" in words("out")


def test_people_with_recordings_of_both_classes_rank_by_recording(tmp_path):
    folder = class_run(tmp_path / "dose", label_of=lambda person, task: int(task == "smile" and person != "p0"))
    assert rows_of(folder).loc["dose", "scored_by"] == "recording"


def test_the_constant_is_one_class_for_all_folds(tmp_path):
    """Without one of an even number of people, the majority is always the other class, and always wrong."""
    folder = study(tmp_path / "study", {"arm": {}}, PEOPLE[:6], folds=6, make=class_run)
    for fold, path in enumerate(sorted(folder.rglob("metrics.json"))):
        edit_json(path, lambda own, fold=fold: own["subjects"]["baseline"].update(value=1 - fold % 2))
    assert rows_of(folder).loc["always 1", "accuracy"] == 0.5
    assert "Use fewer folds" in words("out")


def test_faces_and_the_papers_tests_come_only_on_request(tmp_path):
    folder = study(tmp_path / "study", {"good": {}, "poor": {"noise": 4}}, folds=3, seeds=2, make=class_run)
    pictures = folder / "runs/arm0-0/fold0-seed0/activations"
    pictures.mkdir()
    (pictures / "p0.png").write_bytes(b"\x89PNG a face")
    rows_of(folder)
    assert "data:image" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Kruskal" not in words("out")
    rows_of(folder, faces=True, paper_tests=True)
    assert "data:image/png;base64,iVBORyBhIGZhY2U=" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    folds = [
        [metrics(run)["recordings"]["pooled"]["accuracy"] for run in arm.iterdir()] for arm in folder.glob("runs/*")
    ]
    assert f"accuracy over recordings: {p_value(kruskal(*folds).pvalue)}" in words("out")
    assert "overstate" in words("out")


def test_action_units_are_scored_one_by_one(tmp_path):
    folder = unit_run(tmp_path / "units")
    rows, expected = rows_of(folder), metrics(folder)["frames"]
    assert rows.loc["units", ["auc", "eer"]].to_dict() == pytest.approx(expected["pooled"])
    assert rows.loc["chance", ["auc", "eer"]].tolist() == [0.5, 0.5]
    dots = figures("out")["Scores by action unit"][0]["data"][0]
    assert dots["x"] == ["AU4", "AU12", "AU25"]
    assert dots["y"] == [pytest.approx(expected["units"][unit]["auc"], abs=1e-4) for unit in dots["x"][:2]] + [None]


def test_a_report_needs_neither_torch_nor_lightning(tmp_path):
    script = "import sys, lightning_zoo; lightning_zoo.report('run', out='out'); sys.exit('torch' in sys.modules)"
    intensity_run(tmp_path / "run")
    subprocess.run([sys.executable, "-c", script], check=True)
