"""A user's first commands, each in its own process, on real video files with the real detector."""

import pytest

from zoo.studies import lightning_process, metrics, table

pytestmark = pytest.mark.usefixtures("detector_weights")


def test_fit_and_predict_on_video_files(real_data, tmp_path):
    folder = real_data / "acted_faces"
    rows = table(folder / "recordings.csv").query("label in (0, 2)").head(8)
    rows = rows.assign(**{name: [folder / file for file in rows[name]] for name in ("video", "frame_labels")})
    rows.to_csv("videos.csv", index=False)
    people = ("--data.target", "videos.csv", "--data.val", 1, "--data.test", 1)
    short = ("--trainer.max_epochs", 1, "--data.steps_per_epoch", 2)
    outcome = lightning_process("fit", "--config", "recipes/wsdaor.yaml", *people, *short, "--out", "run")
    assert outcome.status == 0, outcome.err
    assert metrics(tmp_path / "run")["frames"]["count"] == table("run/predictions.csv")["face"].sum() > 0

    outcome = lightning_process("predict", "run", real_data / "videos/bbaf2n.mpg", "--out", "scores", "--overlay")
    assert outcome.status == 0, outcome.err
    scores = table("scores/bbaf2n.csv")
    assert len(scores) == 75 and scores["prediction"].notna().all()
