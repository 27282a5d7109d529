"""Each mistake gets one message that names it, before any training."""

import pytest

from zoo.studies import edit, fit, fit_arguments, lightning, lightning_process, metrics, refusal, refused_fit


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--model nope", ["nope", "wsdaor"]),
        ("--model.lrr 1", ["--model.lrr", "--model.help wsdaor"]),
        ("--model.pooling mean", ["--model.pooling", "mean", "adaptive"]),
        ("--model.backbone resnet19", ["resnet19", "timm"]),
        ("--model.backbone i3d --model.weights nothing.pt", ["nothing.pt"]),
        ("--model.init_from nowhere", ["nowhere", "not a trained run"]),
        ("--data.windw 8", ["--data.windw", "--data.window?"]),
        ("--model.lrr 1 --print_config", ["--model.lrr"]),
        ("--data.window 0", ["--data.window", "greater than 0"]),
        ("--data.target nothing.csv", ["nothing.csv", "UNBC"]),
        ("--data.target UNBX --data.target.root x", ["--data.target", "UNBC"]),
        ("--data.target UNBC", ["--data.target.root"]),
        ("--data.target SyntheticFaces --data.target.people 0", ["people is 0"]),
        ("--data.label_column pain", ["manifest.csv", "pain"]),
        ("--data.scale 0:2", ["manifest.csv, row", "off the scale 0:2"]),
        ("--data.scale ten", ["--data.scale", "LOW:HIGH"]),
        ("--data.test [w9]", ["w9", "--data.test"]),
        ("--data.val 4", ["too few subjects"]),
        ("--data.supervision none", ["--data.source"]),
        ("--data.batch_size 3 --trainer.devices 2", ["--data.batch_size 3", "multiple of 2"]),
        ("--data.augmentation.albumentations {Nope:{}}", ["albumentations"]),
        ("--early_stopping.monitor loss", ["val/macro_mae"]),
        ("--trainer.max_epochs -1", ["--trainer.max_steps"]),
        ("--trainer.val_check_interval 100", ["--data.steps_per_epoch"]),
        ("--trainer.precision bf16-true", ["bf16-mixed"]),
        ("--seed_everything -1", ["--seed_everything"]),
        ("--trainer.accelerator abacus", ["abacus"]),
        ("--config recipes/nothing.yaml", ["recipes/nothing.yaml", "lightning list"]),
    ],
)
def test_bad_options(ward, tmp_path, options, words):
    message = refused_fit(tmp_path / "run", "--data.target", ward, *options.split())
    assert all(word in message for word in words), message
    assert message.count("\n") == 1
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("data: {scale: 1:5}", "quotes"),
        ("", "mine.yaml"),
        ("model: {class_path: wsda.}", "no method 'wsda.'"),
        ("data:\n\twindow: 4", 'mine.yaml", line 2'),
        ("data:\n  window: ${nope}", "nope"),
    ],
)
def test_bad_recipes(tmp_path, text, words):
    (tmp_path / "mine.yaml").write_text(text)
    assert words in refused_fit(tmp_path / "run", "--config", "mine.yaml")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows.drop(columns="subject"), "subject"),
        (lambda rows: rows.drop(columns=["label", "frame_labels"]), "needs a label"),
        (lambda rows: rows[:6].drop(columns="split"), "too few subjects (2)"),
        (lambda rows: rows.drop(columns="frame_labels").assign(label=3), "only the level 3"),
    ],
)
def test_bad_manifests(own_ward, tmp_path, change, words):
    assert words in refused_fit(tmp_path / "run", "--data.target", edit(own_ward, change))


def test_training_drops_no_video_unless_told_to(own_ward, tmp_path):
    (own_ward.parent / "w0_0.mp4").write_text("not a video")
    (own_ward.parent / "w4_1.mp4").unlink()
    message = refused_fit(tmp_path / "run", "--data.target", own_ward)
    assert all(word in message for word in ("w0_0.mp4", "w4_1.mp4", "--data.skip_unusable"))
    assert (
        len(metrics(fit(tmp_path / "run", "--data.target", own_ward, "--data.skip_unusable", "true"))["skipped"]) == 2
    )


@pytest.mark.parametrize("video", ["w0_0", "w3_0", "w5_0"])
def test_a_stray_code_does_not_become_part_of_the_scale(own_ward, tmp_path, video):
    edit(own_ward.with_name(f"{video}.csv"), lambda rows: rows.assign(label=[*rows["label"][:-1], 99]))
    assert f"{video}.csv, frame 44: the label 99" in refused_fit(tmp_path / "run", "--data.target", own_ward)


def test_a_video_without_a_single_label_is_named(own_ward, tmp_path):
    edit(own_ward.with_name("w0_1.csv"), lambda rows: rows.assign(label=None))
    outcome = lightning(*fit_arguments(tmp_path / "run", "--data.target", own_ward, "--data.supervision", "frame"))
    assert "w0_1.mp4" in outcome.err
    assert metrics(tmp_path / "run")["skipped"] == ["w0_1.mp4: no frame has both a label and a face"]


def test_a_diverged_run_says_so(ward, tmp_path):
    options = ("--data.target", ward, "--model.lr", 1e30, "--model.decoding", "likeliest")
    assert "diverged" in refusal(*fit_arguments(tmp_path / "run", *options))


def test_no_detector_weights_is_one_message_and_no_traceback(own_ward, tmp_path, monkeypatch):
    monkeypatch.delenv("LIGHTNING_ZOO_DETECTOR", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    edit(own_ward, lambda rows: rows.drop(columns="face"))
    outcome = lightning_process(*fit_arguments(tmp_path / "run", "--data.target", own_ward))
    assert outcome.status == 1
    assert outcome.err.startswith("Error: ") and "LIGHTNING_ZOO_DETECTOR" in outcome.err
    assert "Traceback" not in outcome.err
