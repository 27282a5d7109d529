"""Tiny corpora of real video files, and the command line to run on them."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from data.clips import write_video
from lightning_zoo.cli import main
from lightning_zoo.cli.arguments import command as takes_words
from lightning_zoo.training.recipe import Recipe
from zoo_data.corpora import SyntheticFaces

SPLITS = ("train", "train", "train", "val", "test", "test")
# Not multiples of the window, and one shorter than it.
LENGTHS = (45, 37, 11)
SHORT = (
    *(
        "--data.size",
        32,
        "--data.window",
        16,
        "--data.span",
        "null",
        "--data.steps_per_epoch",
        2,
        "--trainer.max_epochs",
        2,
    ),
    *("--data.batch_size", 2, "--data.source_batch_size", 2, "--logging.wandb", "disabled"),
)
FEW_SYNTHETIC = ("--data.target", "SyntheticFaces", "--data.target.people", 5, "--data.target.seconds", 2)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def lightning(*arguments):
    """Run the command in this process, which saves importing Lightning again."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([str(argument) for argument in arguments])
    return Outcome(status, out.getvalue(), err.getvalue())


@takes_words("")
def recipe_of(*, options=()):
    return Recipe(options)


def predicted(method, videos):
    """Each video's labels, as `predict` would give them."""
    return [own["prediction"] for own in method.task.estimates(videos, method.score_videos(videos), "")]


def command(*arguments):
    return [sys.executable, "-m", "lightning_zoo", *map(str, arguments)]


def lightning_process(*arguments, **options):
    done = subprocess.run(command(*arguments), capture_output=True, text=True, timeout=600, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)


def fit_arguments(out, *options, recipe="recipes/wsdaor.yaml"):
    return ("fit", "--config", recipe, *SHORT, "--out", out, *options)


def fit(out, *options, recipe="recipes/wsdaor.yaml"):
    outcome = lightning(*fit_arguments(out, *options, recipe=recipe))
    assert outcome.status == 0, outcome.err
    return out


def refusal(*arguments):
    outcome = lightning(*arguments)
    assert outcome.status == 1, outcome.out
    return outcome.err.partition("Error: ")[2]


def refused_fit(out, *options, recipe="recipes/wsdaor.yaml"):
    message = refusal(*fit_arguments(out, *options, recipe=recipe))
    assert not (out / "checkpoints").exists()
    return message


def table(path):
    return pd.read_csv(path, dtype={"subject": str})


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def checkpoint(run, name="best"):
    return torch.load(run / "checkpoints" / f"{name}.ckpt", weights_only=True)


def same_weights(first, second, name="best"):
    def same(ours, theirs):
        if isinstance(ours, dict):
            return ours.keys() == theirs.keys() and all(same(ours[key], theirs[key]) for key in ours)
        return torch.equal(ours, theirs) if isinstance(ours, torch.Tensor) else ours == theirs

    return same(checkpoint(first, name)["state_dict"], checkpoint(second, name)["state_dict"])


def write_corpus(folder, prefix, domain="target", splits=SPLITS, seed=0):
    """Videos of face crops with frame labels. The last video's frames 3 to 5 are black, so have no face."""
    folder.mkdir(parents=True, exist_ok=True)
    faces = SyntheticFaces(domain, people=len(splits), videos=len(LENGTHS), seconds=4, seed=seed).describe().recordings
    rows = []
    for number, recording in enumerate(faces):
        person, take = divmod(number, len(LENGTHS))
        frames = np.linspace(0, recording.footage.length - 1, LENGTHS[take]).astype(int)
        images = np.array(list(recording.footage.crops(32)))[frames, :, :, ::-1]
        if recording is faces[-1]:
            images[3:6] = 0
        name, labels = f"{prefix}{person}_{take}", recording.frame_labels.values[frames]
        write_video(folder / f"{name}.mp4", list(images), codec_options={"crf": "0"})
        pd.DataFrame({"frame": range(len(labels)), "label": labels}).to_csv(folder / f"{name}.csv", index=False)
        rows.append((f"{name}.mp4", f"{prefix}{person}", splits[person], labels.max(), f"{name}.csv", "cropped"))
    columns = ["video", "subject", "split", "label", "frame_labels", "face"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def edit(path, change):
    """Rewrite a table in place. `change` alters it, or returns another."""
    rows = table(path)
    changed = change(rows)
    (changed if isinstance(changed, pd.DataFrame) else rows).to_csv(path, index=False)
    return path
