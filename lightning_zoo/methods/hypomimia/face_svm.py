"""An SVM on frozen embeddings of faces, or on ready-made features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor

from lightning_zoo.features.embedding import weights_digest
from lightning_zoo.methods.base import Method
from lightning_zoo.methods.stills import StillNetwork
from lightning_zoo.registry import register
from lightning_zoo.solvers.svm_search import GRID, Grid
from zoo_data.batch import Batch
from zoo_data.labels.spec import Needs
from zoo_data.labels.stills import Stills
from zoo_data.modules import FaceCropDataModule
from zoo_data.system.cache import cached_array
from zoo_data.system.options import OneOrMore

EMBEDDING_VERSION = 1  # raise it with any change to `embed`, so that stored embeddings are made again


@register(
    "face_svm",
    paper="Gomez et al. 2023",
    supervision=("recording",),
    departures="An inner subject-wise loop picks the SVM, and scores are fused over frames, tasks and the person.",
)
class FaceSVM(StillNetwork):
    """The backbone never sees a patient's label.

    Args:
        normalise: Scale each embedding to length 1, as the paper does after training on action units.
        c: The costs to try.
        gamma: The RBF kernels to try.
        linear: Try the linear kernel too.
        rotated_copies: Further samples of each training still, turned by up to 10 degrees as in the paper. Only a
            backbone on pixels gets them.
    """

    by_gradient, monitors = False, ("auc",)
    training_step, configure_optimizers = Method.training_step, Method.configure_optimizers

    def __init__(
        self,
        normalise: bool = False,
        c: OneOrMore[PositiveFloat] = GRID,
        gamma: OneOrMore[PositiveFloat] = GRID,
        linear: bool = True,
        rotated_copies: NonNegativeInt = 0,
        **kwargs: Any,
    ) -> None:
        # Nothing is optimised, so it has none of those options.
        super().__init__(optimizer="plain_sgd", lr=0, weight_decay=0, schedule="constant", **kwargs)
        self.normalise, self.grid, self.rotated_copies = normalise, Grid.of(c, gamma, linear), rotated_copies

    def needs(self) -> Needs:
        return replace(super().needs(), takes_features=not self.init_from)

    def build(self) -> None:
        if not self.task.columns:
            super().build()
            self.backbone.requires_grad_(False)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        return {}

    def solve(self, data: FaceCropDataModule) -> None:
        self.keep_validation({"auc": self.solve_svm(data.train_set, self.grid, self.rotated_copies)}, {"auc": 0.5})

    @property
    def reads_pixels(self) -> bool:
        return super().reads_pixels and not self.task.columns

    def describe(self) -> str:
        columns = self.task.columns
        return f"{len(columns)} ready-made features, {self.setting}" if columns else super().describe()

    def embeddings(self, recordings: Sequence[Stills]) -> np.ndarray:
        if self.task.columns:
            return np.array([own.recording.features for own in recordings])
        network = EMBEDDING_VERSION, weights_digest(self.backbone), self.backbone_name, self.standardise, self.normalise

        def embedded(recording: Stills) -> np.ndarray:
            assert recording.crops is not None
            key = network, recording.crops.path.name, recording.frames.tolist()
            return cached_array("embeddings", key, partial(self.over_stills, [recording], self.embed))

        return np.concatenate([embedded(recording) for recording in recordings])
