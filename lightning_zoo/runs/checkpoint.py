"""The one way to write a checkpoint, and the one way to open it."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from lightning import LightningModule

from lightning_zoo.runs.files import FORMAT, READABLE_FORMATS
from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.runs.migrations import from_format_1
from lightning_zoo.runs.record import Record
from zoo_data.errors import InputError, unknown_format
from zoo_data.system.files import replacing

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
            checkpoint[KEY]["format"]
        except Exception:  # damaged bytes can make the unpickler raise nearly anything
            raise DamagedCheckpoint(
                f"{path} is damaged, or is not a checkpoint of lightning-zoo. Copy it again, or repeat the run."
            ) from None
    upgrade(checkpoint, path)
    return checkpoint


def upgrade(checkpoint: dict[str, Any], name: object) -> None:
    """To the present format, in place."""
    if not isinstance(version := checkpoint[KEY]["format"], int) or version not in READABLE_FORMATS:
        raise InputError(f"{unknown_format(name, version, FORMAT)}.")
    if version == 1:
        with making_sense_of(name):
            from_format_1(checkpoint)


def _require_intact(archive: zipfile.ZipFile) -> None:
    """Torch writes checksums but never reads them, and fills a tensor with garbage if its entry says 'folder'."""
    if any(entry.compress_type or entry.external_attr & 0x10 for entry in archive.infolist()) or archive.testzip():
        raise zipfile.BadZipFile


@contextmanager
def making_sense_of(path: object) -> Iterator[None]:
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

    @classmethod
    def open(cls, run: Path) -> Self:
        """`run` is a run folder, whose best checkpoint is taken, or a checkpoint."""
        path = run if run.is_file() else RunFolder(run).best
        if not path.is_file():
            raise InputError(f"{run} is not a trained run: {path} is missing. Name a folder that fit has written.")
        checkpoint = read_checkpoint(path)
        with making_sense_of(path):
            return cls(path, Record.from_plain(checkpoint[KEY]), checkpoint["state_dict"])

    def start(self, method: LightningModule, reads_features: bool) -> None:
        """Copy the backbone, and each head that `method` has in the same shape."""

        def shapes(state: dict[str, Any], part: str) -> dict[str, torch.Size | None]:
            return {name: getattr(own, "shape", None) for name, own in state.items() if name.startswith(f"{part}.")}

        if (theirs := self.record.arguments.get("standardise")) not in (None, method.hparams.get("standardise")):
            raise InputError(
                "--model.init_from names a run whose backbone learnt from other pixels. "
                f"Say --model.standardise {str(theirs).lower()}, as it did."
            )
        own, parts = method.state_dict(), dict(method.named_children())
        with making_sense_of(self.path):
            fitting = [part for part in parts if shapes(own, part) == shapes(self.weights, part)]
            shared = {name: self.weights[name] for part in fitting for name in shapes(own, part)}
            method.load_state_dict(shared, strict=False)
        # Backbones that read features have the same shapes, whichever those are.
        same_features = self.record.arguments.get("backbone") == method.hparams.get("backbone")
        if "backbone" not in fitting or (reads_features and not same_features):
            raise InputError(
                "--model.init_from names a run with another backbone. Use the backbone settings in its config.yaml."
            )
