import shutil

import pytest
import torch

from zoo.studies import checkpoint, edit, lightning, metrics, refusal, table, write_corpus


def test_a_run_is_scored_on_everyone_in_another_corpus(run, tmp_path):
    others = edit(
        write_corpus(tmp_path / "others", "o", splits=("test",) * 2, seed=1), lambda rows: rows.drop(columns="split")
    )
    assert lightning("test", run, "--data.target", others, "--out", "scores").status == 0
    scores = metrics(tmp_path / "scores")
    assert list(scores["frames"]["subjects"]) == ["o0", "o1"]
    assert scores["frames"]["pooled"]["mae"] > 0
    assert "never overwritten" in refusal("test", run, "--data.target", others, "--out", "scores")


def test_the_runs_own_corpus_is_known_again_after_a_move(run, own_ward, tmp_path):
    edit(own_ward, lambda rows: rows.drop(columns="split"))
    assert lightning("test", run / "checkpoints/best.ckpt", "--data.target", own_ward, "--out", "scores").status == 0
    assert metrics(tmp_path / "scores")["frames"] == metrics(run)["frames"]


@pytest.mark.parametrize(("factor", "options"), [(20, ()), (0.19, ()), (1, ("--data.scale", "0:10"))])
def test_across_scales_only_correlations_are_reported(run, own_ward, tmp_path, factor, options):
    edit(own_ward, lambda rows: rows.drop(columns="frame_labels").assign(label=rows["label"] * factor))
    outcome = lightning("test", run, "--data.target", own_ward, *options, "--out", "scores")
    assert "Only correlations" in outcome.out
    assert list(metrics(tmp_path / "scores")["bags"]["pooled"]) == ["pcc"]


def test_one_bad_video_is_named_and_the_rest_are_scored(run, own_ward, tmp_path):
    (own_ward.parent / "w4_0.mp4").write_bytes(b"")
    assert "w4_0.mp4" in refusal("test", run, "--data.target", own_ward, "--out", "scores")
    assert table(tmp_path / "scores/predictions.csv")["video"].nunique() == 5


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_someone_elses_run_executes_nothing(run, tmp_path):
    theirs = shutil.copytree(run, tmp_path / "theirs")
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    (theirs / "config.yaml").write_text("data: {target: {class_path: trap.Reader}}")
    assert "unknown reader" in refusal("test", theirs)
    torch.save(checkpoint(run) | {"trap": Trap()}, theirs / "checkpoints/best.ckpt")
    assert "not a checkpoint" in refusal("test", theirs)
    assert not (tmp_path / "sprung").exists()


def test_a_newer_checkpoint_asks_for_an_upgrade(run, tmp_path):
    newer = checkpoint(run)
    newer["lightning_zoo"]["format"] = 99
    torch.save(newer, tmp_path / "newer.ckpt")
    assert "Upgrade" in refusal("test", tmp_path / "newer.ckpt")
