"""An SVM on frozen embeddings of faces, or on ready-made features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lightning_zoo.features.embedding import weights_digest
from lightning_zoo.methods.svm_stage import SVMStage
from lightning_zoo.registry import register
from zoo_data.files import cached_array
from zoo_data.takes import Take
from zoo_data.task import Needs
from zoo_data.terminal import progress_bar

EMBEDDING_VERSION = 1  # raise it with any change to `embed`, so that stored embeddings are made again


@register(
    "face_svm",
    paper="Gomez et al. 2023",
    supervision=("recording",),
    departures="An inner subject-wise loop picks the SVM, and scores are fused over frames, tasks and the person.",
)
class FaceSVM(SVMStage):
    """The backbone never sees a patient's label.

    Args:
        normalise: Scale each embedding to length 1, as the paper does after training on action units.
    """

    takes_steps = False

    def __init__(self, normalise: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.normalise = normalise

    def needs(self) -> Needs:
        return replace(super().needs(), takes_features=not self.init_from)

    def build(self) -> None:
        if not self.task.columns:
            super().build()

    def describe(self) -> str:
        columns = self.task.columns
        return f"{len(columns)} ready-made features, {self.setting}" if columns else super().describe()

    def rows(self, takes: Sequence[Take]) -> list[np.ndarray]:
        if self.task.columns:
            return [np.asarray(take.recording.features)[None] for take in takes]
        network = EMBEDDING_VERSION, weights_digest(self.backbone), self.backbone_name, self.standardise, self.normalise

        def embedded(take: Take) -> np.ndarray:
            assert take.crops is not None
            key = network, take.crops.path.name, take.stills.tolist()
            return cached_array("embeddings", key, partial(self.over_stills, [take], self.embed))

        with progress_bar() as bar:
            return [embedded(take) for take in bar.track(takes, description="Embedding faces")]
