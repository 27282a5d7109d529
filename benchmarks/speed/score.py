"""WSDA-OR with a slim I3D on the synthetic faces, in spans and window by window."""

import json
from typing import ClassVar

from lightning import Callback, LightningModule, Trainer

from benchmarks.speed.curves import Curve
from benchmarks.speed.setting import Setting
from lightning_zoo import fit

SEEDS, WINDOW = (0, 1, 2), 64
SPAN, STEPS = 96, 40
SLIM_I3D = (
    *("--config=recipes/wsdaor.yaml", "--model.backbone=i3d", "--model.lr=0.008", "--model.decoding=expected"),
    *("--data.batch_size=4", "--data.balance=0.7", "--trainer.max_epochs=13"),
)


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
        *SLIM_I3D,
        f"--out={setting.scratch / f'span-{span}-seed-{seed}'}",
        f"--seed_everything={seed}",
        f"--data.span={span}",
        f"--data.steps_per_epoch={STEPS * SPAN // span}",
        f"--trainer.callbacks+={__name__}.Stopwatch",
        *options,
    )
    return Curve(seed, Stopwatch.readings, json.loads((run / "metrics.json").read_bytes())["frames"]["pooled"])


def spans(setting: Setting) -> list[Curve]:
    return [train(setting, SPAN, seed) for seed in SEEDS]


def windows(setting: Setting) -> list[Curve]:
    return [train(setting, WINDOW, seed) for seed in SEEDS]
