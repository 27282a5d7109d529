"""Made the folders beside it with version 0.1.0. Later releases must open them as they are, so it adds only those that
are missing, and a new format gets a folder of its own.

From tests/: python -m format1.make
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pandas as pd
import torch

from data.clips import write_video
from lightning_zoo.runs.callbacks import StepSeeds
from lightning_zoo.runs.checkpoint import Trained
from zoo.clinics import fit_stills, write_clinic, write_coded, write_features
from zoo.comparing import InlineRunner
from zoo.studies import edit, fit, lightning, write_corpus
from zoo_data.corpora import Manifest, SyntheticFaces
from zoo_data.faces import CropSettings
from zoo_data.opening import crop_recordings

HERE = Path(__file__).absolute().parent
LEFT_OUT = shutil.ignore_patterns(".lock", "*.html", "*.png", "version_[1-9]", "wandb-id")
TINY = ("--data.target", "ward/manifest.csv", "--data.size", 24, "--data.window", 8, "--data.stride", 8)
STEPS = ("--data.steps_per_epoch", 40)
SLIM = (*STEPS, "--model.i3d_width", 0.0625, "--model.i3d_stem", "[3, 3, 3]", "--model.hidden", 8)
PIXELS = ("--model.features", "{kind: pixels, components: 3, reference: false}")
HOG = ("--model.features", "{kind: hog, components: 2, reference: true}")
FRAMES = ("--model.features", "{kind: pixels, components: 4, reference: true}", "--data.supervision", "frame")
POINTS = ("--model.features", "{kind: landmarks, components: 2, reference: false}")
TABLE = ("--data.target", "FeatureTable", "--data.target.path", "features.csv", "--data.target.columns", "*")
CLINIC = ("--data.target", "clinic/manifest.csv")
STILLS = (*STEPS, "--plugin", "backbone.py", "--model.backbone", "two_layers", "--model.weights", "random")
FAST = ("--model.lr", 0.03)

# A run's folder is named after its method, with anything more behind a hyphen.
INTENSITY = {
    "aam_svm": FRAMES,
    "bormir": PIXELS,
    "cnn_lstm": (*STEPS, "--model.backbone", "test_efficientnet", "--model.hidden", 4, "--model.cnn_share", 0.5),
    "eigenimage": ("--model.features.components", 6, "--data.supervision", "frame", "--model.neighbours", "[3]"),
    "midorf": (*HOG, "--model.features.components", 8, "--model.penalty", "[0.01]"),
    "milboost": (*HOG, "--model.rounds", 16),
    "mir": PIXELS,
    "mir-landmarks": (*POINTS, "--data.target", "scenes/manifest.csv"),
    "refmil": (),
    "scn": (*STEPS, "--model.modules", 1, "--model.channels", 4, "--model.frames", 8, *FAST),
    "slpp_mksvm": (*FRAMES, "--model.features.components", 12, "--model.neighbours", "[5]", "--model.c", "[100]"),
    "wsda": SLIM,
    "wsdaor": SLIM,
    "plsa": ("--model.words", 6, "--model.block", 8),  # last, as it cuts the corpus down
}
OTHERS = {
    "action_units": (
        *STILLS,
        *FAST,
        "--data.target",
        "coded/manifest.csv",
        "--model.freeze",
        0,
        "--trainer.max_epochs",
        8,
        "--model.graded",
        "false",
    ),
    "dynamics": CLINIC,
    "face_classifier": (*CLINIC, *STILLS, *FAST),
    "face_svm": (*TABLE, "--data.label_column", "diagnosis"),
    "triplet": (*CLINIC, *STILLS, *FAST, "--model.units_stage", "false", "--model.c", "[1000]"),
}
RECIPE = """\
model:
  class_path: wsdaor
  init_args: {standardise: true, i3d_width: 0.0625, i3d_blocks: [3b], i3d_stem: [3, 3, 3], i3d_momentum: 0.9, hidden: 8}
data: {target: ward/manifest.csv, size: 24, window: 8, stride: 8, batch_size: 2, steps_per_epoch: 3}
trainer: {max_epochs: 2}
logging: {wandb: disabled}
"""


def write_scenes(folder):
    """Faces inside a larger picture, so that the detector finds their five points."""
    folder.mkdir()
    rows, splits = [], ("train", "train", "train", "val", "test")
    for number, recording in enumerate(SyntheticFaces(people=len(splits), videos=3, seconds=4).describe().recordings):
        frames = np.linspace(0, recording.footage.length - 1, 16).astype(int)
        faces = np.array(list(recording.footage.crops(96)))[frames, :, :, ::-1]
        write_video(folder / f"s{number}.mp4", [cv2.copyMakeBorder(f, *[32] * 4, cv2.BORDER_REPLICATE) for f in faces])
        label = recording.frame_labels.values[frames].max()
        rows.append((f"s{number}.mp4", f"s{number // 3}", splits[number // 3], label))
    pd.DataFrame(rows, columns=["video", "subject", "split", "label"]).to_csv(folder / "manifest.csv", index=False)


def without_this_folder(value):
    if isinstance(value, dict):
        return type(value)((without_this_folder(key), without_this_folder(own)) for key, own in value.items())
    return value.replace(f"{Path.cwd()}{os.sep}", "") if isinstance(value, str) else value


def keep(folder):
    for recipe in folder.rglob("*.yaml"):
        recipe.write_text(without_this_folder(recipe.read_text()))
    shutil.copytree(folder, HERE / folder, ignore=LEFT_OUT)


def shrink(run):
    Trained.open(run).save(seconds=0)  # without the optimiser's state and this machine's paths
    (run / "checkpoints/last.ckpt").unlink(missing_ok=True)


def keep_only(manifest, wanted):
    """Cut a corpus down to the rows that are `wanted`, and their files."""
    edit(manifest, lambda rows: rows[wanted(rows)])
    for file in manifest.parent.iterdir():
        if file != manifest and file.name not in manifest.read_text():
            file.unlink()


@patch.dict("lightning_zoo.features.change.COMPONENTS", edges=8, flow=4)  # or refmil would take half a megabyte
def finished_runs():
    ward = write_corpus(Path("ward"), "w")
    keep_only(ward, lambda rows: (rows["split"] != "test") | rows["video"].str.endswith("_2.mp4"))
    write_scenes(Path("scenes"))
    for name, write in (("clinic", write_clinic), ("coded", write_coded)):
        Path(name).mkdir()
        write(Path(name))
    keep_only(Path("clinic/manifest.csv"), lambda rows: (rows["split"] != "test") | (rows["task"] == "smile"))
    keep_only(Path("clinic/manifest.csv"), lambda rows: ~rows["subject"].isin(["p6", "p13"]))
    edit(Path("coded/manifest.csv"), lambda rows: rows.assign(split=["train"] * (len(rows) - 2) + ["val", "test"]))
    write_features(Path("features.csv"))
    shutil.copy(HERE / "backbone.py", ".")

    for name, options in (INTENSITY | OTHERS).items():
        if name == "plsa":  # which keeps an axis for each training frame
            keep_only(ward, lambda rows: rows["video"].str.endswith("_2.mp4"))
        if not (HERE / name).exists():
            recipe, run = f"recipes/{name.partition('-')[0]}.yaml", Path(name)
            fit(run, *TINY, *options, recipe=recipe) if name in INTENSITY else fit_stills(run, *options, recipe=recipe)
            shrink(run)
            keep(run)
    for corpus in map(Path, ("ward", "scenes", "clinic", "coded")):
        if not (HERE / corpus).exists():
            keep_only(corpus / "manifest.csv", lambda rows: rows["split"] == "test")
            if corpus.name == "scenes":
                recordings = Manifest(corpus / "manifest.csv").describe().recordings
                for recording, crops in crop_recordings(recordings, CropSettings(size=24)).crops.items():
                    shutil.copy(crops.path, recording.footage.with_suffix(".crops"))
            keep(corpus)
    if not (HERE / "features.csv").exists():
        shutil.copy("features.csv", HERE)


def ctrl_c_at(seed, step):
    def on_train_batch_end(self, trainer, *_):
        if (self.seed, trainer.global_step) == (seed, step):
            raise KeyboardInterrupt

    return patch.object(StepSeeds, "on_train_batch_end", on_train_batch_end)


class StoppedRunner(InlineRunner):
    def start(self, job):
        super().start(job)
        if not (job.folder / "metrics.json").exists():
            raise KeyboardInterrupt


def unfinished_work():
    """A run that was stopped in its second epoch, and a study that was stopped in its second job."""
    ward = write_corpus(Path("ward"), "w", splits=("train", "train", "val", "test"))
    keep_only(ward, lambda rows: rows["video"].str.endswith("_2.mp4"))
    Path("recipe.yaml").write_text(RECIPE)

    assert lightning("fit", "--config", "recipe.yaml", "--out", "whole").status == 0
    Path("whole/predictions.csv").rename("uninterrupted.csv")
    shutil.rmtree("whole")
    with ctrl_c_at(seed=0, step=5):
        assert lightning("fit", "--config", "recipe.yaml", "--out", "run").status == 130
    for file in Path("run/checkpoints").iterdir():
        saved = torch.load(file, weights_only=True)
        torch.save(saved | {"callbacks": without_this_folder(saved["callbacks"])}, file)

    with (
        ctrl_c_at(seed=1, step=1),
        patch("lightning_zoo.commands.compare.LocalRunner", StoppedRunner),
        patch("lightning_zoo.runs.recipe._absolute", lambda config: config),  # or the digests would hold this folder
    ):
        assert lightning("compare", "recipe.yaml", "--folds", "split", "--seeds", 2, "--out", "study").status == 130
    for metrics in Path("study").rglob("metrics.json"):
        shrink(metrics.parent)
    for recipe in Path().rglob("*.yaml"):
        recipe.write_text(without_this_folder(recipe.read_text()))
    shutil.copytree(".", HERE / "unfinished", ignore=LEFT_OUT)


if __name__ == "__main__":
    for make in (finished_runs, *[unfinished_work] * (not (HERE / "unfinished").exists())):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            make()
