"""A network trained directly on patients' labels."""

from collections.abc import Sequence
from typing import Any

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
from zoo_data.batch import Batch
from zoo_data.takes import Take

GAIN_OF_A_LONE_HEAD = 15  # so that it learns at the rate that suits a whole network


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
        self.head, self.gain = self.make_head(len(self.task.classes)), 1
        if self.feature_options:  # on a few dozen people, more than the head would learn who they are
            self.backbone.requires_grad_(False)
            torch.nn.init.zeros_(self.head.get_parameter("0.weight"))
            self.gain = GAIN_OF_A_LONE_HEAD

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.target is not None and batch.target.frame_labels is not None
        logits = self.gain * self.head(self.embed(batch.target))
        return {"classes": F.cross_entropy(logits, batch.target.frame_labels[:, 0].long())} | self.penalties()

    def log_odds(self, embeddings: Tensor) -> Tensor:
        """(stills, scored classes), each against all others."""
        logits = self.gain * self.head(embeddings).float()
        own = torch.eye(len(self.task.classes), device=logits.device) > 0
        odds = logits - logits[:, None].masked_fill(own, -torch.inf).logsumexp(dim=2)
        return odds[:, -len(score_columns(self.task.classes)) :]

    @torch.no_grad()
    def judge(self, takes: Sequence[Take]) -> list[Verdict]:
        embeddings = self.over_stills(takes, self.embed)
        scores = self.log_odds(torch.from_numpy(embeddings).to(self.device)).cpu().double().numpy()
        pairs = zip(by_take(takes, scores), by_take(takes, embeddings), strict=True)
        return [Verdict(own_scores, own.mean(axis=0)) for own_scores, own in pairs]

    def validate(self, recordings: Sequence[Take]) -> pd.DataFrame:
        return class_tables(recordings, self.judge(recordings), self.task)["recordings"]

    def validation_scores(self, parts: list[pd.DataFrame]) -> Scores:
        return class_scores(pd.concat(parts), self.task.classes)
