"""Which action units a face shows."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from torch import Tensor
from torch.nn import functional as F

from lightning_zoo.evaluation.class_metrics import unit_scores
from lightning_zoo.evaluation.class_tables import unit_table
from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.methods.optimised import Optimised
from lightning_zoo.methods.still_network import StillNetwork
from lightning_zoo.nn.losses import masked_mean
from lightning_zoo.registry import register
from zoo_data.batch import Batch, Clips
from zoo_data.takes import PRESENT, Take
from zoo_data.task import UnitTask
from zoo_data.units import ActionUnitDataModule


@register(
    "action_units",
    paper="Gomez et al. 2023",
    supervision=("frame",),
    departures="Uncoded units are masked, and validation and test hold out whole people.",
)
class ActionUnits(StillNetwork, Optimised):
    """One sigmoid for each unit, trained by cross-entropy wherever that unit is coded.

    Args:
        graded: Learn each unit's intensity as a share of the highest, in place of its presence.
    """

    data_module = ActionUnitDataModule
    monitors = ("loss", "auc", "eer")
    task: UnitTask

    def __init__(self, graded: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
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

    def activations(self, clips: Clips) -> Tensor:
        return self.head(self.embed(clips)).float().sigmoid()

    def probabilities(self, takes: Iterable[Take]) -> np.ndarray:
        """(all takes' stills, units)."""
        return self.over_stills(takes, self.activations)

    def validate(self, recordings: Sequence[Take]) -> pd.DataFrame:
        return unit_table(recordings, self.probabilities(recordings), self.task)

    def validation_scores(self, parts: list[pd.DataFrame]) -> Scores:
        table = pd.concat(parts)
        return unit_scores(table)["pooled"] | {"loss": log_loss(table["label"], table["score"].clip(1e-6, 1 - 1e-6))}
