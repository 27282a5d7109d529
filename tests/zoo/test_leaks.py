"""Leaks that hide behind another spelling or another file."""

import shutil

import av
import cv2
import numpy as np
import pandas as pd
import pytest
import torch

from data.clips import write_video
from lightning_zoo.runs.recipe_files import read_recipe, write_recipe
from zoo.clinics import fit_stills, refused_stills, stills_arguments
from zoo.studies import checkpoint, edit, fit, lightning, refusal, refused_fit, table
from zoo_data.splits.copies import SIGNATURE_VERSION
from zoo_data.video import read_frames

SVM, TRIPLET = "recipes/face_svm.yaml", "recipes/triplet.yaml"


def copy_video(original, copy, frames=slice(None)):
    """Enlarged and compressed, and perhaps trimmed."""
    images = [cv2.resize(frame.image, (96, 96), interpolation=cv2.INTER_CUBIC) for frame in read_frames(original)]
    write_video(copy, images[frames], codec_options={"crf": "18"})


def renamed(manifest, name):
    return edit(manifest, lambda rows: rows.assign(subject=rows["subject"].map(name)))


class TestOneRuleForNames:
    def test_in_the_source(self, ward, studio, tmp_path):
        source = renamed(shutil.copytree(studio.parent, tmp_path / "source") / studio.name, lambda n: f"W_0{n[1]}4")
        assert "w4 would be held out" in refused_fit(tmp_path / "run", "--data.target", ward, "--data.source", source)

    def test_in_an_earlier_run(self, run, studio, own_ward, tmp_path):
        renamed(own_ward, lambda name: "W 00" if name == "w4" else name.replace("w", "x"))
        assert "W 00 would be held out" in refused_fit(
            tmp_path / "run", "--data.target", own_ward, "--model.init_from", run
        )
        edit(own_ward, lambda rows: rows[rows["split"] == "test"])
        assert "W 00 would be held out" in refusal("test", run, "--data.target", own_ward)

    def test_in_lists_and_a_stored_split(self, run, own_ward, tmp_path):
        edit(renamed(own_ward, lambda name: f"W0{name[1]}"), lambda rows: rows.drop(columns="split"))
        for out, options, people in [("split", (), {"W04", "W05"}), ("list", ("--data.test", "[w5]"), {"W05"})]:
            assert lightning("test", run, "--data.target", own_ward, "--out", out, *options).status == 0
            assert set(table(f"{out}/predictions.csv")["subject"]) == people
        lists = ("--data.val", "[w5]", "--data.test", "[W-5]")
        assert "--data.test name W05" in refused_fit(tmp_path / "run", "--data.target", own_ward, *lists)


class TestCopiedFootage:
    @pytest.fixture
    def leaky(self, own_ward):
        """A test person's video is a trimmed copy of a training person's."""
        copy_video(own_ward.with_name("w0_0.mp4"), own_ward.with_name("w4_1.mp4"), slice(5, 42))
        return own_ward

    def test_in_the_target(self, leaky, tmp_path):
        assert "w0_0.mp4 (w0, train) and w4_1.mp4 (w4, test)" in refused_fit(tmp_path / "run", "--data.target", leaky)

    def test_in_any_fold_before_a_job_starts(self, leaky, tmp_path):
        edit(leaky, lambda rows: rows.drop(columns="split"))
        message = refusal("compare", "recipes/mir.yaml", "--data.target", leaky, "--folds", "loso", "--out", "study")
        assert "w0_0.mp4 (w0" in message and "w4_1.mp4 (w4" in message and not list(tmp_path.glob("study/runs/*"))

    def test_in_the_source_and_an_earlier_run(self, run, studio, own_ward, tmp_path):
        copy_video(studio.with_name("s1_0.mp4"), own_ward.with_name("w4_0.mp4"))
        for command in (
            lambda *options: refused_fit(tmp_path / "run", *options, "--data.source", studio),
            lambda *options: refused_fit(tmp_path / "run", *options, "--model.init_from", run),
            lambda *options: refusal("test", run, *options),
        ):
            assert "w4 has the same footage as s1 (in w4_0.mp4)" in command("--data.target", own_ward)

    def test_in_an_action_unit_source(self, own_clinic, coded, tmp_path):
        copy_video(coded.with_name("u1.mp4"), own_clinic.with_name("p5_smile.mp4"))
        message = refused_stills(tmp_path / "run", "--data.target", own_clinic, "--data.source", coded, recipe=TRIPLET)
        assert "p5 has the same footage as u1" in message and "is in the source" in message

    def test_a_damaged_summary_is_refused(self, run, ward, tmp_path):
        saved = checkpoint(run)
        saved["lightning_zoo"]["trained_on"]["w0"][-1] = f"video{SIGNATURE_VERSION}:AAAA"
        torch.save(saved, tmp_path / "forged.ckpt")
        assert "is damaged" in refusal("test", tmp_path / "forged.ckpt", "--data.target", ward)


@pytest.mark.usefixtures("detector_weights")
def test_real_copies_are_refused_and_other_takes_and_people_pass(real_data, tmp_path):
    takes = sorted((real_data / "acted_faces/clips").glob("01-01-01-01-01-0?-01.mp4"))
    pair, portrait = real_data / "videos/two_faces.avi", real_data / "london_faces/neutral/001.jpg"
    write_video(tmp_path / "copy.mp4", [frame.image for frame in read_frames(pair)][10:60])
    cv2.imwrite("copy.jpg", cv2.resize(cv2.imread(str(portrait)), (270, 270), interpolation=cv2.INTER_AREA)[:, ::-1])
    rows = [
        *[(takes[0], "train", ""), (pair, "train", "left"), (portrait, "train", "")],
        (real_data / "london_faces/smiling/001.jpg", "val", ""),
        *[(takes[1], "test", ""), (pair, "test", "right")],
        *[(takes[0], "test", "left"), ("copy.mp4", "test", "left"), ("copy.jpg", "test", "")],
    ]
    rows = pd.DataFrame(rows, columns=["video", "split", "face"])
    rows.assign(subject=rows.index, label=rows.index % 2).to_csv("manifest.csv", index=False)
    message = refused_fit(tmp_path / "run", "--data.target", "manifest.csv")
    pairs = [line for line in message.splitlines() if ", train) and " in line or ", val) and " in line]
    assert len(pairs) == 3
    assert all(any(f"({a}, train)" in line and f"({a + 6}, test)" in line for line in pairs) for a in range(3))


@pytest.mark.usefixtures("detector_weights")
def test_copies_of_short_calm_clips_are_refused_and_another_take_passes(real_data, tmp_path):
    first, second, third = (real_data / f"speakers/grid_p13_{take}.mpg" for take in ("4d2e6d", "53913d", "8fec87"))
    with av.open(first) as original, av.open("remuxed.mkv", "w") as remuxed:
        stream = remuxed.add_stream_from_template(original.streams.video[0])
        for packet in original.demux(video=0):
            if packet.size:
                packet.stream = stream
                remuxed.mux(packet)
    write_video("encoded.mp4", [frame.image for frame in read_frames(second)], codec_options={"crf": "28"})
    videos = [first, second, real_data / "speakers/grid_p12_c2054a.mpg", "remuxed.mkv", "encoded.mp4", third]
    rows = pd.DataFrame({"video": videos, "split": ["train", "train", "val", "test", "test", "test"]})
    rows.assign(subject=rows.index, label=rows.index % 2).to_csv("manifest.csv", index=False)
    message = refused_fit(tmp_path / "run", "--data.target", "manifest.csv")
    assert "(0, train) and remuxed.mkv (3, test)" in message and "(1, train) and encoded.mp4 (4, test)" in message
    assert message.count(", test)") == 2


class TestCopiedRows:
    @pytest.fixture
    def rows(self):
        features = np.random.default_rng(0).normal(size=(60, 8)) * [1, 1, 1, 1, 1, 5, 40, 1e-4]
        features[::5], features[1::20] = 0.123456, 0  # fillers for failed recordings
        return pd.DataFrame(features).add_prefix("f").assign(subject=range(60), label=np.arange(60) % 2)

    def target(self, rows):
        rows.to_csv("features.csv", index=False)
        return "--data.target", "FeatureTable", "--data.target.path", "features.csv", "--data.target.columns", "f*"

    @pytest.mark.parametrize("saved_as", ["{!r}", "{:.2f}", "{:.3g}"])
    def test_across_a_split(self, rows, tmp_path, saved_as):
        copies = rows.filter(like="f").map(saved_as.format).assign(subject=rows["subject"] + 100, label=rows["label"])
        target = self.target(pd.concat([rows, copies]))
        assert "the same features on two sides" in refused_stills(tmp_path / "run", *target, recipe=SVM)
        assert "the same features on two sides" in refusal("compare", SVM, *target, "--out", "study")

    def test_against_a_stored_run(self, rows, tmp_path):
        run = fit_stills(tmp_path / "run", *self.target(rows), recipe=SVM)
        rows.round(2).assign(subject=rows["subject"] + 100).to_csv("later.csv", index=False)
        assert "has the same features as" in refusal("test", run, "--data.target", "later.csv")

    @pytest.mark.parametrize("unit", [1, 0.816497], ids=["whole", "standardised"])
    def test_coarse_rows_may_be_equal_by_chance(self, rows, tmp_path, unit):
        coarse = rows[["subject", "label"]].join(rows[["f0", "f1"]].round(0) * unit)
        assert coarse.duplicated(["f0", "f1"]).sum() > 30
        fit_stills(tmp_path / "run", *self.target(coarse), recipe=SVM)


def test_resuming_notices_changed_codes_in_the_source(clinic, coded, tmp_path):
    source = shutil.copytree(coded.parent, tmp_path / "coded") / coded.name
    options = ("--data.target", clinic, "--data.source", source, "--trainer.max_epochs", 1, "--model.backbone", "hog")
    options += ("--model.units_stage", "true")
    run = fit_stills(tmp_path / "run", *options, recipe="recipes/face_classifier.yaml")
    (run / "metrics.json").unlink()
    edit(source.with_name("u1.csv"), lambda rows: rows.assign(AU12=5 - rows["AU12"]))
    assert "The data has changed" in refusal(*stills_arguments(run, *options, recipe="recipes/face_classifier.yaml"))


def test_a_stored_recipe_reads_back_as_it_was_written(ward, tmp_path):
    recipe = {"names": ["${x}", r"a\${x}", r"a\\${x}${y}", "1e3", "a\\b", """${oc.decode:"'1e3'"}"""]}
    write_recipe(tmp_path / "recipe.yaml", recipe)
    assert read_recipe(tmp_path / "recipe.yaml") == recipe

    shutil.copytree(ward.parent, tmp_path / "${ward}")
    write_recipe(tmp_path / "data.yaml", {"data": {"target": str(tmp_path / "${ward}" / ward.name)}})
    outcome = lightning("test", fit(tmp_path / "run", "--config", "data.yaml"))
    assert outcome.status == 0, outcome.err
