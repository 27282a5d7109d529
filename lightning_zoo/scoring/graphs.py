"""A trained method as one plain module, from face crops to scores, for export."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from lightning_zoo.evaluation.class_metrics import score_columns
from lightning_zoo.features.encoder import Arrays
from lightning_zoo.methods.action_units import ActionUnits
from lightning_zoo.methods.base import Method
from lightning_zoo.methods.face_classifier import FaceClassifier
from lightning_zoo.methods.gradient import GradientMethod
from lightning_zoo.methods.network import Network
from lightning_zoo.methods.still_network import FaceClassifierNetwork
from lightning_zoo.methods.svm_stage import SVMStage
from zoo_data.batch import Clips
from zoo_data.errors import InputError


class Graph(nn.Module):
    """Faces uint8 (batch, `frames`, size, size, 3) -> scores. `takes` and `gives` say in words what they are."""

    def __init__(self, method: Method, score: Callable[[Clips], Tensor], frames: int, takes: str, gives: str) -> None:
        super().__init__()
        self.parts = nn.ModuleList(method.children())  # tracing fails on a LightningModule without a Trainer
        self.score, self.frames, self.takes, self.gives = score, frames, takes, gives

    def forward(self, faces: Tensor) -> Tensor:
        return self.score(Clips(faces, torch.ones_like(faces[:, :, 0, 0, 0], dtype=torch.bool)))


def graph_of(method: Method) -> Graph:
    if isinstance(method, Network) and method.feature_options:
        raise InputError(
            f"This run's backbone, {method.backbone_name}, reads features that are found outside the network, so "
            "one file cannot hold it. Score with lightning predict, or train with a --model.backbone on pixels."
        )
    if isinstance(method, GradientMethod):
        scale = method.task.scale
        return Graph(
            method,
            lambda clips: scale.low + scale.step * method.score(clips).clamp(0, scale.levels - 1),
            method.task.clip_length,
            "consecutive frames at `fps`. Fill a short clip, or a frame without a face, with the nearest face.",
            f"float (batch, frames): each frame's level, from {scale.low:g} to {scale.high:g}.",
        )
    if isinstance(method, ActionUnits):
        gives = f"float (batch, units), from 0 to 1: {method.task.describe()}."
        return Graph(method, method.activations, 1, "one face.", gives)
    if isinstance(method, FaceClassifierNetwork) and not (task := method.task).columns:
        head = method.log_odds if isinstance(method, FaceClassifier) else _svm(method)
        classes = ", ".join(f"{label:g}" for label in score_columns(task.classes))
        return Graph(
            method,
            lambda clips: head(method.embed(clips)),
            1 + task.reference,
            f"a key frame ({task.frames}){', then the neutral frame of its video' * task.reference}.",
            f"float (batch, classes): log-odds of class {classes}. Average over a video, then over a person's tasks.",
        )
    raise InputError(
        f"This {method.entry.name} run is not a neural network, so there is nothing to export. "
        "Score with lightning predict, or lightning_zoo.predict in Python."
    )


def _svm(method: Method) -> Callable[[Tensor], Tensor]:
    assert isinstance(method, SVMStage)
    machines: Arrays = method.solved()
    mean, spread, support, dual, bias = (
        torch.tensor(machines[n]) for n in ("mean", "spread", "support", "dual", "bias")
    )
    gamma = float(machines["gamma"])

    def log_odds(embeddings: Tensor) -> Tensor:
        rows = (embeddings.double() - mean) / spread
        kernel = rows @ support.T
        if gamma:
            kernel = (gamma * (2 * kernel - (rows * rows).sum(1, keepdim=True) - (support * support).sum(1))).exp()
        return (kernel @ dual + bias).float()

    return log_odds
