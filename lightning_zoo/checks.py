"""The checks that every built-in method passes, for plug-in authors to run on theirs."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import lightning_zoo
from lightning_zoo.runs.checkpoint import Trained
from zoo_data.corpora import SyntheticFaces
from zoo_data.corpus import Rendering

SPLITS = ("train", "train", "train", "train", "val", "test")
FRAMES, SIZE, STRIDE = 45, 48, 8
SMALL = {"size": SIZE, "window": 2 * STRIDE, "stride": STRIDE, "span": "null", "steps_per_epoch": 2}


def check_method(*arguments: str | Path) -> None:
    """Fit, reload, predict and look for leaks, on a few synthetic faces. Raises AssertionError on a fault.

    The arguments are those of `fit` that choose the method: `"--config", RECIPE` or `"--model", NAME`.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        labels = _write_frames(folder)

        def fit(name: str, relabel: Callable[[str, pd.Series], pd.Series]) -> tuple[Path, np.ndarray]:
            small = [f"--data.{option}={value}" for option, value in SMALL.items()]
            manifest = _write_manifest(folder, name, labels, relabel)
            options = ["--trainer.max_epochs=2", "--logging.wandb=disabled", "--data.target", str(manifest)]
            run = lightning_zoo.fit(*arguments, *small, *options, "--out", folder / name)
            return run, _predictions(run)

        run, predictions = fit("run", lambda split, own: own)
        _require(len(predictions) == 2 * FRAMES and np.isfinite(predictions).all(), "not every frame is scored once")
        lightning_zoo.test(run, out=folder / "again")
        _require(np.array_equal(_predictions(folder / "again"), predictions), "a reloaded run scores differently")
        tested = pd.read_csv(folder / "run.csv").query("split == 'test'")
        tested.to_csv(folder / "tested.csv", index=False)
        predicted = lightning_zoo.predict(run, folder / "tested.csv")["prediction"]
        _require(np.allclose(predicted, predictions, atol=1e-4), "predict disagrees with fit")

        _, leaked = fit("test-labels", lambda split, own: 5 - own if split == "test" else own)
        _require(np.array_equal(leaked, predictions), "test labels, or unseeded chance, change the predictions")
        if Trained.open(run).record.task.supervision in ("window", "interval"):
            _, leaked = fit(
                "frame-labels", lambda split, own: own.groupby(np.arange(FRAMES) // STRIDE).transform("max")
            )
            _require(np.array_equal(leaked, predictions), "frame labels change a weakly supervised run")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(f"The method fails a check: {fault}.")


def _predictions(run: Path) -> np.ndarray:
    return pd.read_csv(run / "predictions.csv")["prediction"].to_numpy()


def _write_frames(folder: Path) -> list[pd.Series]:
    labels = []
    for number, recording in enumerate(SyntheticFaces(people=len(SPLITS), videos=2, seconds=4).describe().recordings):
        assert isinstance(recording.footage, Rendering) and recording.frame_labels is not None
        crops = list(recording.footage.crops(SIZE))
        frames = np.linspace(0, len(crops) - 1, FRAMES).astype(int)
        (folder / str(number)).mkdir()
        for frame in frames:
            cv2.imencode(".png", crops[frame][..., ::-1])[1].tofile(folder / str(number) / f"{frame}.png")
        labels.append(pd.Series(recording.frame_labels.values[frames], name="label").rename_axis("frame"))
    return labels


def _write_manifest(
    folder: Path, name: str, labels: list[pd.Series], relabel: Callable[[str, pd.Series], pd.Series]
) -> Path:
    rows = []
    for number, own in enumerate(labels):
        split, table = SPLITS[number // 2], f"{name}-{number}.csv"
        (own := relabel(split, own)).to_csv(folder / table)
        rows.append((number, f"person{number // 2}", split, own.max(), table, "cropped"))
    columns = ["video", "subject", "split", "label", "frame_labels", "face"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"
