"""The bases of methods whose backbone looks at single faces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import torch
from jsonargparse.typing import PositiveFloat
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from lightning_zoo.features.face import projection_for
from lightning_zoo.methods.classifier import Classifier
from lightning_zoo.methods.network import Network
from lightning_zoo.nn.backbones import Weights
from lightning_zoo.nn.face_networks import VGG8, freeze
from zoo_data.batch import Batch, Clips
from zoo_data.errors import InputError
from zoo_data.loading import loading_threads
from zoo_data.still_sampling import still_clips
from zoo_data.stills import StillsDataModule
from zoo_data.takes import Take
from zoo_data.task import Needs
from zoo_data.terminal import progress_bar
from zoo_data.threads import prefetched

# The dense layers between each of the paper's embeddings and its outputs. Other backbones have none.
HIDDEN = {"vggface2": [1024], "resnet50": [1024], "vgg8_dense": [64, 32], "vgg8_wide": [512, 256, 128, 64, 32]}
FROM_SCRATCH = ("resnet7", "vgg8", "vgg8_dense", "vgg8_wide")


class StillNetwork(Network):
    """Embeds stills.

    Args:
        backbone: resnet7, vgg8, vgg8_dense, vgg8_wide, vggface2 (a ResNet-50 with that data set's pixel order),
            resnet18_early (its first two stages, pooled to a 4x4 grid) or a timm model; or face, mesh or hog, which
            read features.
        weights: pretrained (timm models only), random or a file. By default the paper's small networks are random.
        freeze: Percent of a ResNet's blocks that stay fixed, along with its stem. 100 fixes any backbone.
    """

    normalise = False  # scale embeddings to length 1

    def __init__(
        self,
        backbone: str = "resnet7",
        weights: Weights | None = None,
        freeze: Literal[0, 25, 50, 75, 100] = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.choose_backbone(backbone, weights, pretrained=backbone not in FROM_SCRATCH)
        self.frozen = freeze
        self._rows: dict[Take, np.ndarray] = {}  # of the takes that training meets again and again

    def fetch_weights(self, size: int) -> None:
        self.make_backbone(size, fresh=not self.init_from)

    def build(self) -> None:
        if self.backbone_name == "i3d":
            raise InputError("The I3D needs clips, and this method sees stills. Choose another --model.backbone.")
        self.backbone = self.make_backbone(self.task.crop.size, fresh=self.fresh)
        if not freeze(getattr(self.backbone, "model", self.backbone), self.frozen):
            raise InputError(f"{self.backbone_name} has no ResNet blocks, so --model.freeze must be 0 or 100.")

    def learn_features(self, data: StillsDataModule) -> None:
        if not self.feature_options or data.cohort.corpus.columns:
            return
        projection = projection_for(self.feature_options, self.task.crop.size)
        videos = [take.as_video() for take in data.train_takes + data.val_takes]
        with progress_bar() as bar:
            projection.collect(bar.track(videos, description="Collecting features"))
        with threadpool_limits(1):  # so that every process gets the very same numbers
            self.backbone.fitted = self.backbone.fitted or projection.fit(videos[: len(data.train_takes)])
            self._rows = {take: self._encode(take) for take in data.train_takes + data.val_takes}
        if self.takes_steps:
            data.sampler.read = self._read

    def _encode(self, take: Take) -> np.ndarray:
        assert self.feature_options is not None
        projection = projection_for(self.feature_options, self.task.crop.size)
        return projection.encode(self.backbone.fitted, [take.as_video()])[0]

    def _read(self, take: Take, stills: np.ndarray) -> np.ndarray:
        """What the backbone takes of some rows of `take.stills`."""
        if not self.feature_options:
            return take.pictures(stills)
        rows = self._rows[take] if take in self._rows else self._encode(take)
        return rows[np.searchsorted(np.unique(take.stills), stills)]

    def make_head(self, outputs: int) -> nn.Sequential:
        widths = [self.backbone.features, *HIDDEN.get(self.backbone_name, [])]
        hidden = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
        return nn.Sequential(*hidden, nn.Linear(widths[-1], outputs))

    def describe(self) -> str:
        frozen = f", freeze {self.frozen}" if self.frozen else ""
        return f"{self.describe_backbone(self.backbone_name, self.weights)}{frozen}, {super().describe()}"

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        for layer in self.backbone.modules():
            if getattr(layer, "track_running_stats", False) and not layer.weight.requires_grad:
                layer.eval()

    def penalties(self) -> dict[str, Tensor]:
        network = getattr(self.backbone, "model", None)
        return {"penalty": network.penalty()} if isinstance(network, VGG8) else {}

    def embed(self, clips: Clips) -> Tensor:
        """(stills, features): each still's embedding or, with a neutral frame, each feature's distance from that.

        Which way a feature moves tells the task. How far it moves tells hypomimia, whatever the task.
        """
        features = self.backbone(self.inputs(clips)).float()
        features = nn.functional.normalize(features, dim=-1) if self.normalise else features
        return (features[:, 0] - features[:, 1]).abs() if features.shape[1] > 1 else features[:, 0]

    @torch.no_grad()
    def over_stills(self, takes: Iterable[Take], compute: Callable[[Clips], Tensor]) -> np.ndarray:
        """A row for each still of each take, in order."""

        def load(parts: list[tuple[Take, np.ndarray]]) -> Clips:
            return still_clips(np.concatenate([self._read(take, stills) for take, stills in parts]))

        batches = prefetched(load, _batches(takes, max(self.frames_at_once() // 2, 1)), loading_threads(self.device))
        rows = np.concatenate([compute(clips.to(self.device)).float().cpu().numpy() for clips in batches])
        if not np.isfinite(rows).all():
            raise InputError(f"{self.entry.name} has diverged: its scores are not numbers. Try a lower --model.lr.")
        return rows


class FaceClassifierNetwork(StillNetwork, Classifier):
    """A classifier whose backbone may first learn action units.

    Args:
        units_stage: First train the backbone as `action_units` does, on --data.source. The stage takes its epochs,
            patience and augmentation from this recipe, and is kept in the cache for other folds.
        units_lr: That stage's learning rate.
        units_schedule: How that rate changes.
        units_graded: That stage learns intensities, not just presence.
    """

    def __init__(
        self,
        units_stage: bool = False,
        units_lr: PositiveFloat = 1e-3,
        units_schedule: Literal["cosine", "constant"] = "cosine",
        units_graded: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units_stage = units_stage  # the stage reads the other options from the recipe

    def needs(self) -> Needs:
        return replace(super().needs(), source=self.units_stage and not self.init_from, key_frames=True)

    def describe(self) -> str:
        task = self.task
        parts = ["after action units" if task.source else "", f"{task.frames}{' against neutral' * task.reference}"]
        return ", ".join(filter(None, [super().describe(), *parts]))


def by_take(takes: Sequence[Take], rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([len(take.stills) for take in takes])[:-1])


def _batches(takes: Iterable[Take], size: int) -> Iterator[list[tuple[Take, np.ndarray]]]:
    batch: list[tuple[Take, np.ndarray]] = []
    count = 0
    for take in takes:
        for start in range(0, len(take.stills), size):
            stills = take.stills[start : start + size]
            if count + len(stills) > size:
                yield batch
                batch, count = [], 0
            batch.append((take, stills))
            count += len(stills)
    yield batch
