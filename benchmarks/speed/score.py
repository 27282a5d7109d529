"""recipes/wsdaor.yaml on the synthetic faces, in spans and window by window."""

import json
from typing import ClassVar

import yaml
from lightning import Callback, LightningModule, Trainer

from benchmarks.speed.curves import Curve
from benchmarks.speed.setting import Setting
from lightning_zoo import fit
from lightning_zoo.runs.recipe import RECIPES

SEEDS, WINDOW = (0, 1, 2), 64
RECIPE = RECIPES / "wsdaor.yaml"
DATA = yaml.safe_load(RECIPE.read_bytes())["data"]


class Stopwatch(Callback):
    """Lightning builds it from its name, so it shares its clock and its readings through the class."""

    setting: ClassVar[Setting]
    readings: ClassVar[list[tuple[float, float]]]

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        Stopwatch.readings, self.start = [], self.setting.now()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.readings.append((self.setting.now() - self.start, float(trainer.callback_metrics["val/macro_mae"])))


def train(setting: Setting, span: int, seed: int, *options: str) -> Curve:
    """Every span gets as many frames an epoch, and so a whole schedule in about the same time."""
    Stopwatch.setting = setting
    run = fit(
        f"--config={RECIPE}",
        f"--out={setting.scratch / f'span-{span}-seed-{seed}'}",
        f"--seed_everything={seed}",
        f"--data.span={span}",
        f"--data.steps_per_epoch={DATA['fewest_steps_per_epoch'] * DATA['span'] // span}",
        f"--trainer.callbacks+={__name__}.Stopwatch",
        *options,
    )
    return Curve(seed, Stopwatch.readings, json.loads((run / "metrics.json").read_bytes())["frames"]["pooled"])


def spans(setting: Setting) -> list[Curve]:
    return [train(setting, DATA["span"], seed) for seed in SEEDS]


def windows(setting: Setting) -> list[Curve]:
    return [train(setting, WINDOW, seed) for seed in SEEDS]
