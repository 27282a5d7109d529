"""An embedding trained on triplets of patients and controls, and then an SVM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat
from torch import Tensor

from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.methods.stills import StillNetwork
from lightning_zoo.registry import register
from lightning_zoo.solvers.svm_search import GRID, Grid
from zoo_data.batch import Batch
from zoo_data.errors import InputError
from zoo_data.labels.spec import Needs
from zoo_data.labels.stills import Stills
from zoo_data.modules import FaceCropDataModule
from zoo_data.sampling.augmentation import Augmentation
from zoo_data.sampling.stills import TripletSampler
from zoo_data.system.options import OneOrMore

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
class Triplet(StillNetwork):
    """Faces of one class are drawn together across expressions, and pushed away from the other class.

    Args:
        margin: By how much the negative's squared distance must pass the positive's.
        c: The SVM's costs to try.
        gamma: Its RBF kernels to try.
        linear: Try the linear kernel too.
        rotated_copies: Further samples of each training still for the SVM, as in face_svm.
    """

    monitors, normalise = ("loss",), True

    def __init__(
        self,
        margin: NonNegativeFloat = 0.1,
        c: OneOrMore[PositiveFloat] = GRID,
        gamma: OneOrMore[PositiveFloat] = GRID,
        linear: bool = True,
        rotated_copies: NonNegativeInt = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if self.frozen == 100:
            raise InputError("With --model.freeze 100, triplets have nothing to train. Use face_svm, or freeze less.")
        self.margin, self.grid, self.rotated_copies = margin, Grid.of(c, gamma, linear), rotated_copies

    def needs(self) -> Needs:
        return replace(super().needs(), triplets=True)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.target is not None
        self.solution, self.setting = {}, ""  # the SVM was for the weights before this step
        embeddings = self.embed(batch.target).unflatten(0, (-1, 3))
        return {"triplet": triplet_loss(embeddings, self.margin)} | self.penalties()

    @property
    def awaits_solving(self) -> bool:
        return not self.solution

    def solve(self, data: FaceCropDataModule) -> None:
        self.solve_svm(data.train_set + data.val_set, self.grid, self.rotated_copies)

    def on_train_end(self) -> None:
        super().on_train_end()
        self._solve_if_due()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._solve_if_due()
        super().on_save_checkpoint(checkpoint)

    def _solve_if_due(self) -> None:
        if self.awaits_solving and not self.solving_is_deferred:
            self.solve_together()

    def validation_columns(self) -> list[str]:
        return ["recording", *map(str, range(self.backbone.features))]

    def validation_rows(self, recordings: Sequence[Stills]) -> pd.DataFrame:
        """Each still's embedding, beside the place of its recording."""
        places = {recording: place for place, recording in enumerate(self._validating())}
        owners = np.repeat([places[own] for own in recordings], [len(own) for own in recordings])
        return pd.DataFrame(np.column_stack([owners, self.embeddings(recordings)]), columns=self.validation_columns())

    def validation_scores(self, rows: pd.DataFrame) -> Scores:
        """On the same triplets in every epoch, and on any number of processes."""
        rows, everyone = rows.sort_values("recording", kind="stable"), self._validating()
        recordings = [everyone[int(place)] for place in rows["recording"].unique()]
        if len({own.label for own in recordings}) < 2:  # as when only the first steps are run
            return {"loss": None}
        sampler, rng = TripletSampler(recordings, Augmentation()), np.random.default_rng(0)
        triplets = [[still, *sampler.companions(still, rng)] for still, _ in sampler.draw(VALIDATION_TRIPLETS, rng)]
        return {"loss": triplet_loss(torch.tensor(rows.to_numpy(np.float32)[:, 1:][triplets]), self.margin).item()}

    def constant_scores(self, rows: pd.DataFrame) -> Scores:
        return {"loss": self.margin}  # where all faces have one embedding, no distance is left

    def _validating(self) -> list[Stills]:
        return sorted(self.trainer.datamodule.val_set, key=lambda own: (own.subject, own.recording.name))  # type: ignore[attr-defined]
