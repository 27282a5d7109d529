"""Tiny corpora of posed tasks and of action units, as real video files."""

import numpy as np
import pandas as pd

from data.clips import write_video
from zoo.studies import lightning, refusal
from zoo_data.corpora import SyntheticFaces

TASKS = ("smile", "surprise")
SPLITS = ("train", "train", "train", "train", "val", "test", "test")  # in each class
SHORT = ("--data.size", 32, "--data.steps_per_epoch", 2, "--trainer.max_epochs", 2, "--logging.wandb", "disabled")
SMALL_BATCHES = ("--data.batch_size", 2, "--data.source_batch_size", 4)


def stills_arguments(out, *options, recipe="recipes/dynamics.yaml"):
    return ("fit", "--config", recipe, *SHORT, *SMALL_BATCHES, "--out", out, *options)


def fit_stills(out, *options, recipe="recipes/dynamics.yaml"):
    outcome = lightning(*stills_arguments(out, *options, recipe=recipe))
    assert outcome.status == 0, outcome.err
    return out


def refused_stills(out, *options, recipe="recipes/dynamics.yaml"):
    message = refusal(*stills_arguments(out, *options, recipe=recipe))
    assert not (out / "checkpoints").exists()
    return message


def film(recording, path, frames=None):
    images = np.array(list(recording.footage.crops(32)))[:frames, :, :, ::-1]
    write_video(path, list(images), codec_options={"crf": "0"})
    return path.name


def write_clinic(folder):
    people = {}
    for recording in SyntheticFaces("tasks", people=2 * len(SPLITS)).describe().recordings:
        if recording.task in TASKS:
            people.setdefault(recording.subject, []).append(recording)
    rows = []
    for number, own in enumerate(sorted(people.values(), key=lambda own: own[0].ratings[0].label)):
        for recording in own:
            video = film(recording, folder / f"p{number}_{recording.task}.mp4")
            row = {"video": video, "subject": f"p{number}", "split": SPLITS[number % len(SPLITS)], "face": "cropped"}
            rows.append(row | {"task": recording.task, "label": recording.ratings[0].label, **recording.covariates})
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def write_coded(folder):
    corpus, rows = SyntheticFaces("units", people=5).describe(), []
    for number, recording in enumerate(corpus.recordings):
        codes = pd.DataFrame(recording.action_units.values[:20], columns=[f"AU{unit}" for unit in corpus.action_units])
        codes.to_csv(folder / f"u{number}.csv", index_label="frame")
        rows.append((film(recording, folder / f"u{number}.mp4", 20), f"u{number}", f"u{number}.csv", "cropped"))
    pd.DataFrame(rows, columns=["video", "subject", "frame_labels", "face"]).to_csv(
        folder / "manifest.csv", index=False
    )
    return folder / "manifest.csv"


def write_features(path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"subject": np.arange(120) // 2, "diagnosis": np.arange(120) // 2 % 2})
    rows["split"] = np.array(["train", "dev", "test"])[rows["subject"] % 3]
    rows = rows.assign(smile_a=rng.normal(3 * rows["diagnosis"]), smile_b=rng.normal(size=120), smile_c=1)
    rows.loc[0, "smile_b"] = np.nan
    rows.to_csv(path, index=False)
    return path
