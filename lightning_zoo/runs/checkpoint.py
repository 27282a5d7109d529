"""The one way to write a checkpoint, and the one way to open it."""

import io
import math
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import torch

from lightning_zoo.devices import default_device
from lightning_zoo.evaluation.validation import Constant
from lightning_zoo.methods.base import Method
from lightning_zoo.methods.solved import SolvedMethod
from lightning_zoo.nn.downloads import without_downloads
from lightning_zoo.plugins import load_plugins
from lightning_zoo.runs.folder import FORMAT, READABLE_FORMATS
from lightning_zoo.runs.migrations import from_format_1
from lightning_zoo.runs.record import Record
from zoo_data.errors import InputError, unknown_format
from zoo_data.files import replacing

KEY = "lightning_zoo"


class DamagedCheckpoint(InputError):
    pass


def write_checkpoint(checkpoint: dict[str, Any], path: Path) -> None:
    """The old file stays until the new one is whole and on the disk."""
    content = io.BytesIO()
    torch.save(checkpoint, content)  # straight into a file, it would turn a full disk into a riddle
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content.getbuffer())
        file.flush()
        os.fsync(file.fileno())


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors and plain values only, so that someone else's file runs no code."""
    with path.open("rb") as file:
        try:
            _require_intact(zipfile.ZipFile(file))
            file.seek(0)
            checkpoint = torch.load(file, map_location="cpu", weights_only=True)
            version = checkpoint[KEY]["format"]
        except Exception:  # damaged bytes can make the unpickler raise nearly anything
            raise DamagedCheckpoint(
                f"{path} is damaged, or is not a checkpoint of lightning-zoo. Copy it again, or repeat the run."
            ) from None
    if not isinstance(version, int) or version not in READABLE_FORMATS:
        raise InputError(f"{unknown_format(path, version, FORMAT)}.")
    if version == 1:
        with making_sense_of(path):
            from_format_1(checkpoint)
    return checkpoint


def _require_intact(archive: zipfile.ZipFile) -> None:
    """Torch writes checksums but never reads them, and fills a tensor with garbage if its entry says 'folder'."""
    if any(entry.compress_type or entry.external_attr & 0x10 for entry in archive.infolist()) or archive.testzip():
        raise zipfile.BadZipFile


@contextmanager
def making_sense_of(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} cannot be opened. {error}") from None
    except Exception as error:  # values of anyone's choosing meet any method's constructor
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:300]
        raise DamagedCheckpoint(
            f"{path} is damaged, or does not fit this release or plug-in ({cause}). Copy it again, or repeat the run."
        ) from None


@dataclass(frozen=True)
class Trained:
    path: Path
    record: Record
    weights: dict[str, Any]
    score: float = math.nan  # in validation
    constant: Constant | None = None  # what that score had to beat, where it is known
    refitted: bool = False  # by gradient, with the validation people, after that score was taken

    @property
    def warning(self) -> str | None:
        """What to tell its user, if the run is known not to beat a constant on its validation people."""
        return self.constant.warning(self.score) if self.constant else None

    @classmethod
    def open(cls, run: Path) -> Self:
        """`run` is a run folder, whose best checkpoint is taken, or a checkpoint."""
        path = run if run.is_file() else run / "checkpoints" / "best.ckpt"
        if not path.is_file():
            raise InputError(f"{run} is not a trained run: {path} is missing. Name a folder that fit has written.")
        checkpoint = read_checkpoint(path)
        with making_sense_of(path):
            record, score = Record.from_plain(checkpoint[KEY]), float(checkpoint["score"])
            constant = Constant(**plain) if (plain := checkpoint.get("constant")) else None
            return cls(path, record, checkpoint["state_dict"], score, constant, bool(checkpoint.get("refitted")))

    def save(self, seconds: float) -> None:
        """For a method that has nothing left to train."""
        saved = {KEY: self.record.to_plain(), "state_dict": self.weights, "score": self.score}
        saved |= {"constant": asdict(self.constant) if self.constant else None, "refitted": self.refitted}
        write_checkpoint(saved | {"seconds": seconds, "trained": True}, self.path)

    def method(self, device: torch.device | None = None) -> Method:
        load_plugins()
        with making_sense_of(self.path), without_downloads():
            method = self.record.unbuilt_method()
            method.bind(self.record.task, fresh=False)
            method.load_state_dict(self.weights)
            if isinstance(method, SolvedMethod):  # whose embedding would be loaded only when it is first used
                method.fetch_weights(self.record.task.crop.size)
        return method.to(device or default_device()).eval()

    def start(self, method: Method) -> None:
        """Copy the backbone, and each head that `method` has in the same shape."""

        def shapes(state: dict[str, Any], part: str) -> dict[str, torch.Size | None]:
            return {name: getattr(own, "shape", None) for name, own in state.items() if name.startswith(f"{part}.")}

        if (theirs := self.record.arguments.get("standardise")) != method.hparams.get(
            "standardise"
        ) and theirs is not None:
            raise InputError(
                "--model.init_from names a run whose backbone learnt from other pixels. "
                f"Say --model.standardise {str(theirs).lower()}, as it did."
            )
        own, parts = method.state_dict(), dict(method.named_children())
        with making_sense_of(self.path):
            fitting = [part for part in parts if shapes(own, part) == shapes(self.weights, part)]
            shared = {name: self.weights[name] for part in fitting for name in shapes(own, part)}
            method.load_state_dict(shared, strict=False)
        if "backbone" not in fitting:
            raise InputError(
                "--model.init_from names a run with another backbone. Use the backbone settings in its config.yaml."
            )
