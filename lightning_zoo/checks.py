"""The checks that every built-in method passes, for plug-in authors to run on theirs."""

import io
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import pandas as pd
from lightning import Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint

from lightning_zoo.cli.arguments import command
from lightning_zoo.cli.commands import predict
from lightning_zoo.devices import on_cpu
from lightning_zoo.models import load
from lightning_zoo.options import Option, as_options, options_of
from lightning_zoo.registry import METHODS, Entry
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.training.fit import fit_recipe
from lightning_zoo.training.quiet import quiet_lightning
from lightning_zoo.training.recipe import Recipe
from lightning_zoo.training.test import test_run
from zoo_data.corpora.synthetic.corpus import SyntheticFaces
from zoo_data.corpus import Rendering
from zoo_data.system.terminal import console

SPLITS = ("val", "train", "train", "train", "train", "val", "test")
FRAMES, SIZE, STRIDE, HIGHEST = 45, 48, 8, 5
SMALL = {"size": SIZE, "steps_per_epoch": 2, "window": 2 * STRIDE, "stride": STRIDE, "span": None}
SHORT = {"max_epochs": 2, "accelerator": "cpu", "devices": 1}
Relabel = Callable[[str, pd.Series], pd.Series]
# The processes of a stock Trainer run their script again, which must not be the caller's.
ON_TWO = "import json, sys; from lightning_zoo.checks import under_trainer; under_trainer(json.loads(sys.argv[1]), 2)"


@command("check_method(NAME|RECIPE, options of fit)")
def check_method(*method: str | Path, processes: Literal[1, 2] = 2, options: Sequence[Option] = ()) -> None:
    """Fit, reload, predict and look for leaks on a few synthetic faces, with the commands and with a stock Trainer.

    It raises AssertionError on a fault. It all runs on the CPU, since two trainings on a GPU never agree bit for bit.

    Args:
        processes: 1 leaves out the slowest check, of a Trainer on two processes.
    """
    chosen = [("config" if Path(own).suffix in (".yaml", ".yml") else "model", str(own)) for own in method]
    with on_cpu(), quiet_lightning(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        model = Recipe([*chosen, *options]).model
        small = {name: SMALL[name] for name in SMALL.keys() & options_of(model.task_type.data_module).keys()}
        options = [*chosen, *options, *as_options({"data": small, "trainer": SHORT, "logging.wandb": "disabled"})]
        with redirect_stdout(io.StringIO()):
            options.append(("data.target", str(_check_commands(options, Path(scratch), model.entry))))
            under_trainer(options, 1)
        # Another process cannot know what a notebook or the caller's script has defined.
        home = sys.modules[METHODS.named(model.entry.name).__module__]
        on_two = processes == 2 and home.__name__ != "__main__"
        if on_two:
            plugin = [] if home.__name__.startswith("lightning_zoo.") else [("plugin", str(home.__file__))]
            (script := Path(scratch, "two.py")).write_text(ON_TWO)
            done = subprocess.run(
                [sys.executable, script, json.dumps([*plugin, *options])], capture_output=True, text=True
            )
            _require(not done.returncode, f"it fails on two processes:\n{done.stderr[-3000:]}")
    console().print(f"{model.entry.name} passed all checks, on {'one and two processes' if on_two else 'one process'}.")


def _check_commands(options: list[Option], folder: Path, entry: Entry) -> Path:
    """Returns the manifest."""
    labels, by_recording = _write_frames(folder), "recording" in entry.supervision
    if by_recording:
        labels = [own * 0 + HIGHEST * (number // 2 % 2) for number, own in enumerate(labels)]

    def fit(name: str, relabel: Relabel) -> np.ndarray:
        manifest = _write_manifest(folder, name, labels, relabel)
        return _scores(fit_recipe([*options, ("data.target", str(manifest)), ("out", str(folder / name))]))

    run, predictions = folder / "run", fit("run", lambda split, own: own)
    once = len(predictions) == (2 if by_recording else 2 * FRAMES) and np.isfinite(predictions).all()
    _require(once, "not everything is scored once")
    test_run(run, [], folder / "again")
    _require(np.array_equal(_scores(folder / "again"), predictions), "a reloaded run scores differently")
    pd.read_csv(folder / "run.csv").query("split == 'test'").to_csv(folder / "tested.csv", index=False)
    _require(
        np.allclose(_scores(predict(run, folder / "tested.csv")), predictions, atol=1e-4), "predict disagrees with fit"
    )

    leaked = fit("test-labels", lambda split, own: HIGHEST - own if split == "test" else own)
    _require(np.array_equal(leaked, predictions), "test labels, or unseeded chance, change the predictions")
    if Trained.open(run).record.task.supervision in ("window", "interval"):
        leaked = fit("frame-labels", lambda split, own: own.groupby(np.arange(FRAMES) // STRIDE).transform("max"))
        _require(np.array_equal(leaked, predictions), "frame labels change a weakly supervised run")
    return folder / "run.csv"


@on_cpu()
@quiet_lightning()
def under_trainer(options: list[Option], processes: int) -> None:
    recipe = Recipe(options)
    model, data, folder = recipe.model, recipe.datamodule, Path(options[-1][1]).with_name(f"trainer-{processes}")
    callbacks = [EarlyStopping(monitor := f"val/{model.monitors[0]}", check_finite=False), ModelCheckpoint(folder)]
    quiet: dict[str, Any] = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = Trainer(max_epochs=2, accelerator="cpu", devices=processes, callbacks=callbacks, **quiet)
    trainer.fit(model, data)
    _require(monitor in trainer.callback_metrics, f"a Trainer does not get {monitor}")
    _require(monitor in trainer.validate(model, data, verbose=False)[0], "a Trainer cannot validate it")
    trainer.save_checkpoint(folder / "saved.ckpt")
    with warnings.catch_warnings(action="ignore"):  # that a sampler would repeat people, which ours do not
        (scores,) = trainer.test(model, data, verbose=False)
    if trainer.is_global_zero:
        alone, loaded = Trainer(accelerator="cpu", devices=1, **quiet), load(folder / "saved.ckpt")
        (again,) = alone.test(loaded, data, verbose=False)
        same = scores and np.allclose(list(scores.values()), list(again.values()), atol=1e-4, equal_nan=True)
        _require(same, "it scores differently after a Trainer's checkpoint is loaded")
        _require(
            np.isfinite(_scores(pd.concat(alone.predict(loaded, data) or []))).all(), "a Trainer cannot predict with it"
        )


def _scores(rows: Path | pd.DataFrame) -> np.ndarray:
    rows = pd.read_csv(rows / "predictions.csv") if isinstance(rows, Path) else rows
    return rows[next(column for column in ("score", "AU4", "prediction") if column in rows)].to_numpy()


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(f"The method fails a check: {fault}.")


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


def _write_manifest(folder: Path, name: str, labels: list[pd.Series], relabel: Relabel) -> Path:
    rows = []
    for number, own in enumerate(labels):
        split, table = SPLITS[number // 2], f"{name}-{number}.csv"
        (own := relabel(split, own)).to_frame().assign(AU4=own).to_csv(folder / table)
        rows.append((number, f"person{number // 2}", split, own.max(), table, "cropped"))
    columns = ["video", "subject", "split", "label", "frame_labels", "face"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"
