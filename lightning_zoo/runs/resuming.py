"""Where an unfinished run carries on, whichever of its files a crash or a bad disk has spoilt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lightning_zoo.runs.checkpoint import KEY, DamagedCheckpoint, making_sense_of, read_checkpoint
from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.runs.record import Record
from zoo_data.errors import InputError
from zoo_data.people import merged, without_summaries


@dataclass(frozen=True)
class Progress:
    """The newest whole checkpoint, if there is one, and what it says."""

    checkpoint: Path | None = None
    record: dict | None = None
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
            found = cls(path, saved[KEY], saved["seconds"], saved["trained"])
        return found

    def require_same_data(self, record: Record, folder: RunFolder) -> None:
        if not (self.checkpoint and self.record):
            return
        with making_sense_of(self.checkpoint):
            earlier = Record.from_plain(self.record)  # with the default of each field that it lacks
        # Format 1 kept no digest of an action-unit source.
        if _data_of(earlier) != _data_of(record) or earlier.labels != record.labels[: len(earlier.labels)]:
            raise InputError(f"The data has changed since the run in {folder.path} began. Choose another --out.")
        if (backbone := earlier.arguments.get("backbone")) not in (None, record.arguments.get("backbone")):
            raise InputError(
                f"This run's backbone is now called {backbone}. Write that in {folder.config}, and resume with that "
                "file as --config."
            )


def _data_of(record: Record) -> tuple[object, ...]:
    """The same before and after the validation people have joined training."""
    people = merged(record.trained_on, record.chosen_on), record.chosen_on
    return record.to_plain()["task"], *map(without_summaries, people)
