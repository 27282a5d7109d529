"""An embedding trained on triplets of patients and controls, and then an SVM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from jsonargparse.typing import NonNegativeFloat
from torch import Tensor

from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.methods.optimised import Optimised
from lightning_zoo.methods.still_network import by_take
from lightning_zoo.methods.svm_stage import SVMStage
from lightning_zoo.registry import register
from zoo_data.augmentation import Augmentation
from zoo_data.batch import Batch
from zoo_data.errors import InputError
from zoo_data.still_sampling import TripletSampler
from zoo_data.takes import Take
from zoo_data.task import Needs

VALIDATION_TRIPLETS = 1000


def triplet_loss(embeddings: Tensor, margin: float) -> Tensor:
    """The mean over triplets (triplets, 3, features): anchor, positive and negative."""
    near, far = (embeddings[:, 1:] - embeddings[:, :1]).square().sum(dim=2).unbind(dim=1)
    return (near - far + margin).relu().mean()


@register(
    "triplet",
    paper="Gomez et al. 2023",
    supervision=("recording",),
    departures="Triplets come from training people only, their loss is a mean, and an inner loop picks the SVM.",
)
class Triplet(SVMStage, Optimised):
    """Faces of one class are drawn together across expressions, and pushed away from the other class.

    Args:
        margin: By how much the negative's squared distance must pass the positive's.
    """

    monitors, normalise = ("loss",), True

    def __init__(self, margin: NonNegativeFloat = 0.1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if self.frozen == 100:
            raise InputError("With --model.freeze 100, triplets have nothing to train. Use face_svm, or freeze less.")
        self.margin = margin

    def needs(self) -> Needs:
        return replace(super().needs(), triplets=True)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.target is not None
        embeddings = self.embed(batch.target).unflatten(0, (-1, 3))
        return {"triplet": triplet_loss(embeddings, self.margin)} | self.penalties()

    def rows(self, takes: Sequence[Take]) -> list[np.ndarray]:
        return by_take(takes, self.over_stills(takes, self.embed))

    def validate(self, recordings: Sequence[Take]) -> list[tuple[Take, np.ndarray]]:
        return list(zip(recordings, self.rows(recordings), strict=True))

    def validation_scores(self, parts: list[list[tuple[Take, np.ndarray]]]) -> Scores:
        """On the same triplets in every epoch, and on any number of processes."""
        pairs = sorted((pair for part in parts for pair in part), key=lambda p: (p[0].subject, p[0].recording.name))
        takes, rows = zip(*pairs, strict=True)
        sampler, rng = TripletSampler(takes, Augmentation()), np.random.default_rng(0)
        triplets = [[still, *sampler.companions(still, rng)] for still, _ in sampler.draw(VALIDATION_TRIPLETS, rng)]
        return {"loss": triplet_loss(torch.from_numpy(np.concatenate(rows)[triplets]), self.margin).item()}
