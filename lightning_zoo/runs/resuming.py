"""Train in a run folder, carrying on from whichever of its files a crash or a bad disk has left."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lightning import LightningModule, Trainer

from lightning_zoo.runs.callbacks import Resumable, WholeCheckpoints
from lightning_zoo.runs.checkpoint import DamagedCheckpoint, read_checkpoint, write_checkpoint
from lightning_zoo.runs.folder import RunFolder
from zoo_data.modules.base import PeopleDataModule
from zoo_data.system.terminal import console


@dataclass(frozen=True)
class Progress:
    """The newest whole checkpoint, if there is one, and what it says."""

    checkpoint: Path | None = None
    seconds: float = 0.0
    trained: bool = False

    @classmethod
    def of(cls, folder: RunFolder) -> Self:
        """A damaged last.ckpt costs the epochs since the best one. Nothing can stand in for the best weights."""
        remedy = f"Restore it from a copy, or delete {folder.checkpoints} to train anew."
        found = cls()
        for path in (folder.best, folder.last):
            if not path.exists():
                continue
            try:
                saved = read_checkpoint(path)
            except DamagedCheckpoint:
                if path == folder.last:
                    continue
                raise DamagedCheckpoint(f"{path} is damaged. {remedy}") from None
            states = saved.get("callbacks", {}).values()
            if not folder.best.exists() and any(state.get("best_model_score") is not None for state in states):
                raise DamagedCheckpoint(f"{folder.best} is missing. {remedy}")
            found = cls(path, saved["seconds"], saved["trained"])
        return found


def train_in(folder: RunFolder, trainer: Trainer, method: LightningModule, data: PeopleDataModule) -> float:
    """Until best.ckpt and last.ckpt are final. Returns the seconds of training, those before a resume too."""
    progress = Progress.of(folder)
    if trainer.is_global_zero and folder.last.exists() and (resume := progress.checkpoint) != folder.last:
        console().print(f"{folder.last} is damaged, so the run goes back to {resume.name if resume else 'its start'}.")
        folder.last.unlink()
    if trainer.is_global_zero and not progress.trained:
        console().print(f"{'Resuming' if progress.checkpoint else 'Training in'} {folder.path}")
    seconds = train_on(progress, trainer, method, data, folder.last)
    if trainer.is_global_zero and not folder.best.exists():  # it stopped before the first validation
        write_checkpoint(read_checkpoint(folder.last), folder.best)
    return seconds


def train_on(progress: Progress, trainer: Trainer, method: LightningModule, data: PeopleDataModule, end: Path) -> float:
    """From where `progress` stands, with a checkpoint at the `end`."""
    if progress.trained:
        return progress.seconds
    resumable = Resumable(data.seed, progress.seconds)
    trainer.callbacks.insert(0, resumable)  # type: ignore[attr-defined]
    trainer.strategy.checkpoint_io = WholeCheckpoints()
    trainer.fit(method, datamodule=data, ckpt_path=progress.checkpoint)
    resumable.trained = True
    trainer.save_checkpoint(end, weights_only=False)
    return resumable.seconds
