"""CSV logs, and W&B runs that hold scores and settings but nothing about people or files."""

import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from lightning_zoo.runs.checkpoint import Record
from lightning_zoo.runs.folder import write_text
from zoo_data.errors import InputError

# Text settings may hold paths or names, so only these are sent. Numbers and switches all are.
SAFE_TEXT = {"optimizer", "schedule", "pooling", "soft_labels", "decoding"}


@dataclass
class Logging:
    """Where learning curves and scores go.

    Args:
        csv: Write logs/version_N/metrics.csv. A resumed run takes the next N.
        wandb: By default WANDB_MODE, else offline.
        project: The W&B project.
        entity: The W&B team.
        group: The W&B group.
    """

    csv: bool = True
    wandb: Literal["offline", "online", "disabled"] | None = None
    project: str = "lightning-zoo"
    entity: str | None = None
    group: str | None = None

    def loggers(self, folder: Path, record: Record, data: dict[str, Any]) -> list[Logger]:
        folder.mkdir(exist_ok=True)
        loggers: list[Logger] = [CSVLogger(folder, name=None)] if self.csv else []
        mode = self.wandb or os.environ.get("WANDB_MODE") or "offline"
        if mode != "disabled":
            loggers.append(self._wandb(folder, mode == "online", record, data))
        return loggers

    def _wandb(self, folder: Path, online: bool, record: Record, data: dict[str, Any]) -> WandbLogger:
        os.environ["WANDB_ERROR_REPORTING"] = "false"
        import wandb

        if online:
            try:
                logged_in = wandb.login(prompt=False)
            except wandb.Error as error:
                raise InputError(f"W&B refused to go online: {error} Or say --logging.wandb offline.") from None
            if not logged_in:
                raise InputError(
                    "W&B is to go online but has no key. Run `wandb login`, or say --logging.wandb offline."
                )
        id_file = folder / "wandb-id"
        if not id_file.exists():
            write_text(id_file, uuid.uuid4().hex[:12])
        settings = wandb.Settings(
            mode="online" if online else "offline",
            silent=True,
            console="off",
            host="hidden",
            disable_git=True,
            disable_code=True,
            save_code=False,
            x_disable_meta=True,
            x_disable_stats=True,
            x_disable_machine_info=True,
            x_save_requirements=False,
        )
        config = {"method": record.method, "supervision": record.task.supervision, "synthetic": record.task.synthetic}
        run = wandb.init(
            name=record.method,
            dir=folder,
            id=id_file.read_text(),
            project=self.project,
            entity=self.entity,
            group=self.group,
            resume="allow" if online else None,
            settings=settings,
            config=config | {"model": _shareable(record.arguments), "data": _shareable(data)},
        )
        run.define_metric("*", step_metric="trainer/global_step")
        return WandbLogger(experiment=run, save_dir=folder)


def _shareable(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name in SAFE_TEXT or isinstance(value, int | float)}


def close(loggers: list[Logger]) -> None:
    for logger in loggers:
        logger.finalize("success")
        if isinstance(logger, WandbLogger):
            logger.experiment.finish()
