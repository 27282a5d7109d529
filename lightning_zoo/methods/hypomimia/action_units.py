"""Which action units a face shows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from lightning_zoo.methods.stills import StillNetwork
from lightning_zoo.nn.losses import masked_mean
from lightning_zoo.registry import register
from lightning_zoo.tasks.action_units import ActionUnitTask
from zoo_data.batch import Batch
from zoo_data.labels.action_units import PRESENT
from zoo_data.labels.stills import Stills


@register(
    "action_units",
    paper="Gomez et al. 2023",
    supervision=("frame",),
    departures="Uncoded units are masked, and validation and test hold out whole people.",
)
class ActionUnits(StillNetwork):
    """One sigmoid for each unit, trained by cross-entropy wherever that unit is coded.

    Args:
        graded: Learn each unit's intensity as a share of the highest, in place of its presence.
    """

    task_type, monitors = ActionUnitTask, ("loss", "auc", "eer")

    def __init__(self, graded: bool = False, **kwargs: Any) -> None:
        # It is that stage itself, so it has none of its options.
        super().__init__(units_stage=False, units_lr=1, units_schedule="constant", units_graded=False, **kwargs)
        self.graded = graded

    def build(self) -> None:
        super().build()
        self.head = self.make_head(len(self.task.units))

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.target is not None and batch.target.frame_labels is not None
        codes = batch.target.frame_labels
        wanted = codes.nan_to_num() if self.graded else (codes >= PRESENT - 1e-6).float()
        errors = F.binary_cross_entropy_with_logits(self.head(self.embed(batch.target)), wanted, reduction="none")
        return {"units": masked_mean(errors, codes.isfinite())} | self.penalties()

    def read_out(self, embeddings: Tensor) -> Tensor:
        """(stills, units), from 0 to 1."""
        return self.head(embeddings).float().sigmoid()

    def score_stills(self, recordings: Iterable[Stills]) -> np.ndarray:
        return self.over_stills(recordings, self.score)
