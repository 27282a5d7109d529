"""A network trained directly on patients' labels."""

import torch
from torch import Tensor
from torch.nn import functional as F

from lightning_zoo.evaluation.class_metrics import score_columns
from lightning_zoo.methods.stills import StillNetwork
from lightning_zoo.registry import register
from zoo_data.batch import Batch

GAIN_OF_A_LONE_HEAD = 15  # so that it learns at the rate that suits a whole network


@register(
    "face_classifier",
    paper="Gomez et al. 2023",
    supervision=("recording",),
    departures="Classes are drawn equally often, and validation people choose the epoch.",
)
class FaceClassifier(StillNetwork):
    """Each still inherits its recording's class, and a softmax learns it."""

    monitors = ("auc", "accuracy", "balanced_accuracy")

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

    def read_out(self, embeddings: Tensor) -> Tensor:
        """Each class against all others."""
        logits = self.gain * self.head(embeddings.to(self.device)).float()
        own = torch.eye(len(self.task.classes), device=logits.device) > 0
        odds = logits - logits[:, None].masked_fill(own, -torch.inf).logsumexp(dim=2)
        return odds[:, -len(score_columns(self.task.classes)) :]
