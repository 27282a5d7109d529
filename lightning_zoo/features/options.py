"""The choice of what describes a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lightning_zoo.features.embedding import embedder
from zoo_data.store.crops import Crops


@dataclass
class Features:
    """What describes a frame.

    Args:
        kind: hog (gradient histograms), mesh (dense landmarks), face (both), action_units, pixels, oval, embedding,
            landmarks, openface, or the name of a plug-in's.
        components: Principal components to keep. 0 keeps the features as they are, and all of them in memory.
        reference: A row holds the change from the person's calm face, followed by the features themselves.
        backbone: For an embedding, a timm model or a plug-in's backbone.
        weights: For an embedding: pretrained, random or a file.
        folder: For openface, where the CSV files are. By default each lies beside its video.
    """

    kind: str = "hog"
    components: int = 128
    reference: bool = True
    backbone: str = "resnet18"
    weights: str = "pretrained"
    folder: str | None = None

    def __post_init__(self) -> None:
        # A run is opened from other working folders too.
        if self.weights not in ("pretrained", "random"):
            self.weights = str(Path(self.weights).expanduser().absolute())
        if self.folder:
            self.folder = str(Path(self.folder).expanduser().absolute())

    def needs_landmarks(self, crops: Crops) -> bool:
        return self.kind in ("mesh", "action_units") or (
            self.kind == "face" and bool(crops.origin and crops.origin.detected)
        )

    def most_need_landmarks(self, training: Sequence[Crops]) -> bool:
        return 2 * sum(map(self.needs_landmarks, training)) >= len(training)

    def fetch_weights(self, size: int) -> None:
        if self.kind == "embedding":
            embedder(self.backbone, self.weights, size)
