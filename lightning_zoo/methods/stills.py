"""The base of networks that look at single faces."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from lightning import Trainer
from pydantic import PositiveFloat
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from lightning_zoo.methods.gradient import GradientMethod
from lightning_zoo.nn.backbones import Weights
from lightning_zoo.nn.face_networks import VGG8, freeze
from lightning_zoo.registry import METHODS
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.stage import trained_stage
from lightning_zoo.solvers.inner_loop import Scaling
from lightning_zoo.solvers.svm_search import COPY, Grid, search_svm, svm_scores
from lightning_zoo.tasks.base import Task, require_finite
from lightning_zoo.tasks.class_tables import Classification
from lightning_zoo.tasks.classes import ClassTask
from zoo_data.batch import Clips
from zoo_data.errors import InputError
from zoo_data.labels.spec import Needs
from zoo_data.labels.stills import Stills
from zoo_data.sampling.augmentation import Augmentation
from zoo_data.sampling.clips import loading_threads
from zoo_data.sampling.stills import batches_of
from zoo_data.system.terminal import progress_bar, spinner
from zoo_data.system.threads import prefetched

# The dense layers between each of the paper's embeddings and its outputs. Other backbones have none.
HIDDEN = {"vggface2": [1024], "resnet50": [1024], "vgg8_dense": [64, 32], "vgg8_wide": [512, 256, 128, 64, 32]}
FROM_SCRATCH = ("resnet7", "vgg8", "vgg8_dense", "vgg8_wide")
ROTATION = Augmentation(flip=0, rotate=10)


class StillNetwork(GradientMethod):
    """Embeds stills. An SVM reads the embeddings, unless a subclass has its own `read_out`.

    Args:
        backbone: resnet7, vgg8, vgg8_dense, vgg8_wide, vggface2 (a ResNet-50 with that data set's pixel order),
            resnet18_early (its first two stages, pooled to a 4x4 grid) or a timm model; or face, mesh, hog or
            action_units, which read features.
        weights: pretrained (timm models only), random or a file. By default the paper's small networks are random.
        freeze: Percent of a ResNet's blocks that stay fixed, along with its stem. 100 fixes any backbone.
        units_stage: First train the backbone as `action_units` does, on --data.source. The stage takes its epochs,
            patience and augmentation from this training, and is kept in the cache for other folds.
        units_lr: That stage's learning rate.
        units_schedule: How that rate changes.
        units_graded: That stage learns intensities, not just presence.
    """

    task_type: ClassVar[type[Task]] = ClassTask
    from_calm_face = False
    normalise = False  # scale embeddings to length 1

    def __init__(
        self,
        backbone: str = "resnet7",
        weights: Weights | None = None,
        freeze: Literal[0, 25, 50, 75, 100] = 0,
        units_stage: bool = False,
        units_lr: PositiveFloat = 1e-3,
        units_schedule: Literal["cosine", "constant"] = "cosine",
        units_graded: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.choose_backbone(backbone, weights, pretrained=backbone not in FROM_SCRATCH)
        self.frozen, self.units_stage = freeze, units_stage and not self.init_from
        self.stage_options: dict[str, Any] = {
            "backbone": backbone,
            "weights": weights,
            "freeze": freeze,
            "standardise": self.standardise,
        }
        self.stage_options |= {"lr": units_lr, "schedule": units_schedule, "graded": units_graded}

    @classmethod
    def completed(cls, options: dict[str, Any]) -> dict[str, Any]:
        """An earlier stage decides what the network is and which pixels it sees, though it may never name a hub."""
        earlier = Trained.open(Path(options["init_from"])).record.arguments if options.get("init_from") else {}
        if ":" in str(earlier.get("backbone", ":")):
            return options
        return options | {"backbone": str(earlier["backbone"]), "standardise": bool(earlier.get("standardise"))}

    def needs(self) -> Needs:
        return replace(super().needs(), source=self.units_stage)

    def starting_point(self, data: Any, trainer: Trainer) -> Trained | None:
        if not data.source_corpus:
            return super().starting_point(data, trainer)
        stage = METHODS.named("action_units")(**self.stage_options)
        return trained_stage(stage, data.source_module(), data.source_identity(), trainer)

    def fetch_weights(self, size: int) -> None:
        self.make_backbone(size, fresh=not self.init_from)

    def build(self) -> None:
        if self.backbone_name == "i3d":
            raise InputError("The I3D needs clips, and this method sees stills. Choose another --model.backbone.")
        self.backbone = self.make_backbone(self.task.crop.size, fresh=self.fresh)
        if not freeze(getattr(self.backbone, "model", self.backbone), self.frozen):
            raise InputError(f"{self.backbone_name} has no ResNet blocks, so --model.freeze must be 0 or 100.")

    def make_head(self, outputs: int) -> nn.Sequential:
        widths = [self.backbone.features, *HIDDEN.get(self.backbone_name, [])]
        hidden = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
        return nn.Sequential(*hidden, nn.Linear(widths[-1], outputs))

    def describe(self) -> str:
        parts = [self.describe_backbone(self.backbone_name, self.weights), f"freeze {self.frozen}" * bool(self.frozen)]
        parts += [super().describe(), "after action units" * bool(self.task.source), self.task.describe_stills()]
        return ", ".join(filter(None, [*parts, self.setting]))

    def learn_features(self, data: Any) -> None:
        if not self.feature_options or data.corpus.description.columns:
            return
        projection, recordings = self._frame_encoder.projection, data.train_set + data.val_set
        videos = [recording.as_video() for recording in recordings]
        with progress_bar() as bar:
            projection.collect(bar.track(videos, description="Collecting features"))
        with threadpool_limits(1):  # so that every process gets the very same numbers
            self.backbone.fitted = self.backbone.fitted or projection.fit(videos[: len(data.train_set)])
            self._rows = {recording: self._features(recording) for recording in recordings}
        if self.by_gradient:
            data.sampler.read = self._read

    def _features(self, recording: Stills) -> np.ndarray:
        return self._frame_encoder.encode(self.backbone.fitted, [recording.as_video()])[0]

    def _read(self, recording: Stills, frames: np.ndarray) -> np.ndarray:
        """What the backbone takes of some rows of `recording.frames`."""
        if not self.feature_options:
            return recording.pictures(frames)
        rows = self._rows[recording] if recording in self._rows else self._features(recording)
        return rows[np.searchsorted(np.unique(recording.frames), frames)]

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        for layer in self.modules():
            if getattr(layer, "track_running_stats", False) and not layer.weight.requires_grad:
                layer.eval()

    def penalties(self) -> dict[str, Tensor]:
        network = getattr(self.backbone, "model", None)
        return {"penalty": network.penalty()} if isinstance(network, VGG8) else {}

    def embed(self, clips: Clips) -> Tensor:
        """(stills, features): each still's embedding or, with a neutral frame, each feature's distance from that.

        Which way a feature moves tells the expression. How far it moves tells hypomimia, whatever the expression.
        """
        features = self.backbone(self.inputs(clips)).float()
        features = nn.functional.normalize(features, dim=-1) if self.normalise else features
        return (features[:, 0] - features[:, 1]).abs() if features.shape[1] > 1 else features[:, 0]

    def read_out(self, embeddings: Tensor) -> Tensor:
        """(stills, scored classes), as log-odds."""
        if not self.solution:
            raise InputError("This checkpoint dates from before the classifier was fitted. Name a finished run folder.")
        return svm_scores(self.solution, embeddings.cpu())

    def score(self, clips: Clips) -> Tensor:
        return self.read_out(self.embed(clips))

    @torch.no_grad()
    def over_stills(self, recordings: Iterable[Stills], compute: Callable[[Clips], Tensor]) -> np.ndarray:
        """A row for each still of each recording, in order."""

        def load(parts: list[tuple[Stills, np.ndarray]]) -> Clips:
            return Clips.of(torch.from_numpy(np.concatenate([self._read(*part) for part in parts])))

        batches = prefetched(
            load, batches_of(recordings, max(self.frames_at_once() // 2, 1)), loading_threads(self.device)
        )
        rows = np.concatenate([compute(clips.to(self.device)).float().cpu().numpy() for clips in batches])
        require_finite(rows, self.entry.name)
        return rows

    def embeddings(self, recordings: Sequence[Stills]) -> np.ndarray:
        return self.over_stills(recordings, self.embed)

    @torch.no_grad()
    def classify(self, recordings: Sequence[Stills]) -> list[Classification]:
        rows = self.embeddings(recordings)
        scores = self.read_out(torch.from_numpy(rows)).cpu().double().numpy()
        rows = Scaling(self.solution["mean"], self.solution["spread"])(rows) if self.solution else rows
        ends = np.cumsum([len(recording) for recording in recordings])[:-1]
        return [
            Classification(own, its.mean(axis=0))
            for own, its in zip(np.split(scores, ends), np.split(rows, ends), strict=True)
        ]

    def solve_svm(self, recordings: list[Stills], grid: Grid, rotated_copies: int) -> float:
        """Each still is a sample, and subject-wise folds pick the machine. Returns their AUC."""
        rng, copies = np.random.default_rng(0), rotated_copies * self.reads_pixels

        def embed_rotated(clips: Clips) -> Tensor:
            draws = torch.from_numpy(np.stack([ROTATION.draw(rng) for _ in range(len(clips.mask))]))
            return self.embed(replace(clips, augmentation=draws.to(self.device)))

        with spinner("Embedding faces"):
            rows = [
                self.embeddings(recordings),
                *([self.over_stills(recordings * copies, embed_rotated)] if copies else []),
            ]
        originals = np.repeat(np.arange(len(recordings)), [len(recording) for recording in recordings])
        owners, scored = np.tile(originals, 1 + copies), np.r_[originals, np.full(copies * len(originals), COPY)]
        classes, people = np.array([own.label for own in recordings]), np.array([own.subject for own in recordings])
        search = search_svm(np.concatenate(rows), classes[owners], people[owners], scored, *grid)
        self.solution, self.setting = search.machines, "rotated copies, " * bool(copies) + search.describe()
        return search.auc
