"""What a checkpoint says about itself, and the one way to open it."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import torch

from lightning_zoo.methods.base import Method
from lightning_zoo.plugins import load_plugins
from lightning_zoo.registry import METHODS
from lightning_zoo.runs.folder import FORMAT
from zoo_data.errors import InputError
from zoo_data.files import replacing
from zoo_data.people import People
from zoo_data.task import BaseTask, task_from_plain

KEY = "lightning_zoo"


@dataclass(frozen=True)
class Record:
    """Plain values beside the weights. The people include those of every run that the weights came from."""

    method: str
    arguments: dict[str, Any]
    task: BaseTask
    baseline: dict[str, float]  # the constant prediction for each unit that is scored
    trained_on: People
    chosen_on: People

    def to_plain(self) -> dict[str, Any]:
        return json.loads(json.dumps({"format": FORMAT} | asdict(self), default=str))

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        values = {name: value for name, value in plain.items() if name != "format"}
        values["task"] = task_from_plain(values["task"])
        return cls(**values)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors and plain values only, so that someone else's file runs no code."""
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        version = checkpoint[KEY]["format"]
    except Exception:  # damaged bytes can make the unpickler raise nearly anything
        raise InputError(f"{path} is damaged, or is not a checkpoint of lightning-zoo.") from None
    if version != FORMAT:
        raise InputError(f"{path} has format {version}, and this release reads {FORMAT}. Upgrade lightning-zoo.")
    return checkpoint


@dataclass(frozen=True)
class Trained:
    record: Record
    weights: dict[str, Any]
    score: float = math.nan  # in validation

    @classmethod
    def open(cls, run: Path) -> Self:
        """`run` is a run folder, whose best checkpoint is taken, or a checkpoint."""
        path = run if run.is_file() else run / "checkpoints" / "best.ckpt"
        if not path.is_file():
            raise InputError(f"{run} is not a trained run: {path} is missing. Name a folder that fit has written.")
        checkpoint = read_checkpoint(path)
        return cls(Record.from_plain(checkpoint[KEY]), checkpoint["state_dict"], checkpoint["score"])

    def save(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as draft, draft.open("wb") as file:
            torch.save({KEY: self.record.to_plain(), "state_dict": self.weights, "score": self.score}, file)

    def method(self, device: torch.device | None = None) -> Method:
        load_plugins()
        method = METHODS.named(self.record.method)(**self.record.arguments)
        method.bind(self.record.task, fresh=False)
        method.load_state_dict(self.weights)
        return method.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()

    def start(self, method: Method) -> None:
        """Copy the backbone, and each head that `method` has in the same shape."""

        def shapes(state: dict[str, Any], part: str) -> dict[str, torch.Size]:
            return {name: tensor.shape for name, tensor in state.items() if name.startswith(f"{part}.")}

        own = method.state_dict()
        fitting = [part for part, _ in method.named_children() if shapes(own, part) == shapes(self.weights, part)]
        if "backbone" not in fitting:
            raise InputError(
                "--model.init_from names a run with another backbone. Use the backbone settings in its config.yaml."
            )
        shared = {name: self.weights[name] for part in fitting for name in shapes(own, part)}
        method.load_state_dict(shared, strict=False)
