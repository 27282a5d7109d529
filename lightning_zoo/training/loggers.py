"""CSV logs, and W&B runs that hold scores and settings but nothing about people or files."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from lightning_zoo.runs.files import write_text
from lightning_zoo.runs.record import Record
from zoo_data.errors import InputError

if TYPE_CHECKING:
    from wandb import Run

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
        name: The W&B run's name. By default the method's.
        tags: The W&B run's tags.
    """

    csv: bool = True
    wandb: Literal["offline", "online", "disabled"] | None = None
    project: str = "lightning-zoo"
    entity: str | None = None
    group: str | None = None
    name: str | None = None
    tags: list[str] | None = None

    @property
    def mode(self) -> str:
        return self.wandb or os.environ.get("WANDB_MODE") or "offline"

    def loggers(self, folder: Path, record: Record, data: dict[str, Any]) -> list[Logger]:
        folder.mkdir(exist_ok=True)
        loggers: list[Logger] = [CSVLogger(folder, name=None)] if self.csv else []
        if self.mode != "disabled":
            task = record.task
            config = {"method": record.method, "supervision": task.supervision, "synthetic": task.synthetic}
            config |= {"model": _shareable(record.arguments), "data": _shareable(data)}
            run = self.start_run(folder, self.name or record.method, "fit", config)
            run.define_metric("*", step_metric="trainer/global_step")
            loggers.append(WandbLogger(experiment=run, save_dir=folder))
        return loggers

    def require_login(self) -> None:
        if self.mode != "online":
            return
        wandb = _wandb()
        try:
            logged_in = wandb.login(prompt=False)
        except wandb.Error as error:
            raise InputError(f"W&B refused to go online: {error} Or say --logging.wandb offline.") from None
        if not logged_in:
            raise InputError("W&B is to go online but has no key. Run `wandb login`, or say --logging.wandb offline.")

    def start_run(self, folder: Path, name: str, kind: str, config: dict[str, Any]) -> "Run":
        """A W&B run that records nothing by itself. Started again in the same folder, it keeps its id."""
        self.require_login()
        wandb, online = _wandb(), self.mode == "online"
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
        return wandb.init(
            name=name,
            dir=folder,
            id=lasting_id(folder),
            project=self.project,
            entity=self.entity,
            group=self.group,
            job_type=kind,
            tags=self.tags,
            resume="allow" if online else None,
            settings=settings,
            config=config,
        )


def lasting_id(folder: Path) -> str:
    """Random, and from then on the same for this folder."""
    file = folder / "wandb-id"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_text(file, uuid.uuid4().hex[:12])
    return file.read_text()


def _wandb() -> Any:
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    return wandb


def _shareable(settings: dict[str, Any]) -> dict[str, Any]:
    safe = {name: value for name, value in settings.items() if name in SAFE_TEXT or isinstance(value, int | float)}
    return json.loads(json.dumps(safe))  # W&B would turn the parser's own kinds of number into text


@contextmanager
def closing_loggers(loggers: list[Logger]) -> Iterator[None]:
    """W&B shows a run as failed unless the block reaches its end."""
    failed = True
    try:
        yield
        failed = False
    finally:
        for logger in loggers:
            logger.finalize("failed" if failed else "success")
            if isinstance(logger, WandbLogger):
                logger.experiment.finish(exit_code=int(failed))
