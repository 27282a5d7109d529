"""A network trained directly on patients' labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from lightning_zoo.evaluation.class_metrics import class_scores, score_columns
from lightning_zoo.evaluation.class_tables import Verdict, class_tables
from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.methods.optimised import Optimised
from lightning_zoo.methods.still_network import FaceClassifierNetwork, by_take
from lightning_zoo.registry import register
from zoo_data.batch import Batch, Clips
from zoo_data.takes import Take


@register(
    "face_classifier",
    paper="Gomez et al. 2023",
    supervision=("recording",),
    departures="Classes are drawn equally often, and validation people choose the epoch.",
)
class FaceClassifier(FaceClassifierNetwork, Optimised):
    """Each still inherits its recording's class, and a softmax learns it."""

    monitors = ("auc", "accuracy", "balanced_accuracy")

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)

    def build(self) -> None:
        super().build()
        self.head = self.make_head(len(self.task.classes))

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.target is not None and batch.target.frame_labels is not None
        logits = self.head(self.embed(batch.target))
        return {"classes": F.cross_entropy(logits, batch.target.frame_labels[:, 0].long())} | self.penalties()

    def judge(self, takes: Sequence[Take]) -> list[Verdict]:
        def outputs(clips: Clips) -> Tensor:
            logits = self.head(embeddings := self.embed(clips)).float()
            others = logits[:, None].where(~torch.eye(logits.shape[1], dtype=torch.bool, device=self.device), -np.inf)
            return torch.cat([embeddings, logits - others.logsumexp(dim=2)], dim=1)

        scored, width = len(score_columns(self.task.classes)), self.backbone.features
        rows = by_take(takes, self.over_stills(takes, outputs).astype(float))
        return [Verdict(own[:, -scored:], own[:, :width].mean(axis=0)) for own in rows]

    def validate(self, recordings: Sequence[Take]) -> pd.DataFrame:
        return class_tables(recordings, self.judge(recordings), self.task)["recordings"]

    def validation_scores(self, parts: list[pd.DataFrame]) -> Scores:
        return class_scores(pd.concat(parts), self.task.classes)
