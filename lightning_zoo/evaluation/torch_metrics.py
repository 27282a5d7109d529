"""The project's scores as torchmetrics.

They share one definition with the reports, which need no torch. Torchmetrics' own AUC would be 0 where undefined.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from lightning_zoo.evaluation.metrics import Scores, defined, scores
from zoo_data.scale import Scale


class RowScores(Metric):
    """Collects some numeric `columns` of tables, over steps and processes, and gives them all to `score`."""

    rows: list[Tensor]

    def __init__(self, columns: Sequence[str], score: Callable[[pd.DataFrame], Scores], **kwargs: Any) -> None:
        super().__init__(dist_sync_fn=_gathered, **kwargs)
        self.columns, self.score = list(columns), score
        self.add_state("rows", [], dist_reduce_fx="cat")

    def update(self, table: pd.DataFrame) -> None:
        self.rows.append(torch.tensor(table.reindex(columns=self.columns).to_numpy(float)))

    def compute(self) -> dict[str, Tensor]:
        """NaN where a score is undefined."""
        scores = self.score(pd.DataFrame(dim_zero_cat(self.rows).cpu().numpy(), columns=self.columns))
        return {name: torch.tensor(np.nan if own is None else own, dtype=torch.float64) for name, own in scores.items()}

    def scores(self) -> Scores:
        return {name: defined(score.item()) for name, score in self.compute().items()}


def _gathered(rows: Tensor, group: Any = None) -> list[Tensor]:
    """Through the host, since not every device has double precision."""
    shares: list[Any] = [None] * torch.distributed.get_world_size(group)
    torch.distributed.all_gather_object(shares, rows.cpu(), group)
    return shares


class ICC(Metric):
    """Shrout and Fleiss's intraclass correlation of predictions and labels. It is NaN if the labels never change.

    Args:
        form: ICC(3,1) forgives a constant offset, and ICC(1,1) does not.
    """

    is_differentiable, higher_is_better, full_state_update = False, True, False
    pairs: list[Tensor]

    def __init__(self, form: Literal["3,1", "1,1"] = "3,1", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.name = {"3,1": "icc31", "1,1": "icc11"}[form]
        self.add_state("pairs", [], dist_reduce_fx="cat")

    def update(self, preds: Tensor, target: Tensor) -> None:
        """Pairs that hold a NaN are left out."""
        if preds.shape != target.shape:
            raise ValueError(f"The predictions have shape {tuple(preds.shape)}, and the labels {tuple(target.shape)}.")
        pairs = torch.stack([target.flatten(), preds.detach().flatten()], dim=1)
        self.pairs.append(pairs[~pairs.isnan().any(dim=1)])

    def compute(self) -> Tensor:
        labels, predictions = dim_zero_cat(self.pairs).cpu().double().numpy().T
        score = scores(labels, predictions, Scale(0, 1, 2))[self.name]  # no scale bears on it
        return torch.tensor(np.nan if score is None else score, device=self.device)
