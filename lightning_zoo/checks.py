"""The checks that every built-in method passes, for plug-in authors to run on theirs."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import lightning_zoo
from lightning_zoo.devices import on_cpu
from lightning_zoo.methods.classifier import Classifier
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.quiet import quiet_lightning
from lightning_zoo.runs.recipe import Recipe
from zoo_data.corpora import SyntheticFaces
from zoo_data.corpus import Rendering

SPLITS = ("train", "train", "train", "train", "val", "test")
FRAMES, SIZE, STRIDE, HIGHEST = 45, 48, 8, 5
SMALL = {"size": SIZE, "steps_per_epoch": 2}
SHORT = ("--trainer.max_epochs=2", "--trainer.accelerator=cpu", "--trainer.devices=1", "--logging.wandb=disabled")
SMALL_BAGS = {"window": 2 * STRIDE, "stride": STRIDE, "span": "null"}
Relabel = Callable[[str, pd.Series], pd.Series]


@on_cpu()
def check_method(*arguments: str | Path) -> None:
    """Fit, reload, predict and look for leaks, on a few synthetic faces. Raises AssertionError on a fault.

    The arguments are those of `fit` that choose the method: `"--config", RECIPE` or `"--model", NAME`. It all runs
    on the CPU, since two trainings on a GPU never agree bit for bit.
    """
    with quiet_lightning():
        method = Recipe("fit", "", arguments).model
    by_frame, by_video = isinstance(method, IntensityMethod), isinstance(method, Classifier)
    splits, column = ("val", *SPLITS) if by_video else SPLITS, "prediction" if by_frame else "score"
    small = [f"--data.{option}={value}" for option, value in (SMALL | (SMALL_BAGS if by_frame else {})).items()]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        labels = _write_frames(folder, len(splits))
        if by_video:
            labels = [own * 0 + HIGHEST * (number // 2 % 2) for number, own in enumerate(labels)]

        def scores(run: str) -> np.ndarray:
            return pd.read_csv(folder / run / "predictions.csv")[column].to_numpy()

        def fit(name: str, relabel: Relabel) -> np.ndarray:
            manifest = _write_manifest(folder, name, splits, labels, relabel)
            lightning_zoo.fit(*arguments, *small, *SHORT, "--data.target", manifest, "--out", folder / name)
            return scores(name)

        run, predictions = folder / "run", fit("run", lambda split, own: own)
        once = len(predictions) == (2 if by_video else 2 * FRAMES) and np.isfinite(predictions).all()
        _require(once, "not everything is scored once")
        lightning_zoo.test(run, out=folder / "again")
        _require(np.array_equal(scores("again"), predictions), "a reloaded run scores differently")
        pd.read_csv(folder / "run.csv").query("split == 'test'").to_csv(folder / "tested.csv", index=False)
        predicted = lightning_zoo.predict(run, folder / "tested.csv")[column if by_frame or by_video else "AU4"]
        _require(np.allclose(predicted, predictions, atol=1e-4), "predict disagrees with fit")

        leaked = fit("test-labels", lambda split, own: HIGHEST - own if split == "test" else own)
        _require(np.array_equal(leaked, predictions), "test labels, or unseeded chance, change the predictions")
        if Trained.open(run).record.task.supervision in ("window", "interval"):
            leaked = fit("frame-labels", lambda split, own: own.groupby(np.arange(FRAMES) // STRIDE).transform("max"))
            _require(np.array_equal(leaked, predictions), "frame labels change a weakly supervised run")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(f"The method fails a check: {fault}.")


def _write_frames(folder: Path, people: int) -> list[pd.Series]:
    labels = []
    for number, recording in enumerate(SyntheticFaces(people=people, videos=2, seconds=4).describe().recordings):
        assert isinstance(recording.footage, Rendering) and recording.frame_labels is not None
        crops = list(recording.footage.crops(SIZE))
        frames = np.linspace(0, len(crops) - 1, FRAMES).astype(int)
        (folder / str(number)).mkdir()
        for frame in frames:
            cv2.imencode(".png", crops[frame][..., ::-1])[1].tofile(folder / str(number) / f"{frame}.png")
        labels.append(pd.Series(recording.frame_labels.values[frames], name="label").rename_axis("frame"))
    return labels


def _write_manifest(
    folder: Path, name: str, splits: tuple[str, ...], labels: list[pd.Series], relabel: Relabel
) -> Path:
    rows = []
    for number, own in enumerate(labels):
        split, table = splits[number // 2], f"{name}-{number}.csv"
        (own := relabel(split, own)).to_frame().assign(AU4=own).to_csv(folder / table)
        rows.append((number, f"person{number // 2}", split, own.max(), table, "cropped"))
    columns = ["video", "subject", "split", "label", "frame_labels", "face"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"
