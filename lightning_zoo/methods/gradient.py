"""The base of networks."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from lightning import Trainer
from pydantic import NonNegativeFloat, PositiveFloat
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from lightning_zoo.features.calm import smoothed
from lightning_zoo.features.frame_encoder import FrameEncoder
from lightning_zoo.features.options import Features
from lightning_zoo.methods.base import Method
from lightning_zoo.nn.backbones import FEATURE_BACKBONES, Weights, build_backbone
from lightning_zoo.nn.feature_backbone import FeatureBackbone
from lightning_zoo.nn.normalisation import standardise
from lightning_zoo.nn.optimizers import make_optimizer
from lightning_zoo.registry import BACKBONES
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.together import gathered
from lightning_zoo.tasks.base import Task
from lightning_zoo.tasks.intensity import IntensityTask
from zoo_data.batch import Batch, Clips
from zoo_data.errors import InputError
from zoo_data.labels.videos import Video, by_person
from zoo_data.modules.base import PeopleDataModule
from zoo_data.sampling.clips import Decoded, Encoded, Stretch, load_clips, loading_threads, tiles
from zoo_data.sampling.steps import own_share
from zoo_data.store.crops import Crops
from zoo_data.system.terminal import progress_bar
from zoo_data.system.threads import prefetched

COMPONENTS = 128
PIXELS_PER_SCORING_BATCH = {"cpu": 1 << 21, "cuda": 1 << 24}


class GradientMethod(Method):
    """A subclass says how to `build` its parts, how to get its `losses` and how to `score` clips.

    Args:
        optimizer: Sgd has momentum 0.9, and plain_sgd none.
        lr: The learning rate.
        weight_decay: The optimiser's weight decay.
        schedule: Cosine warms up and then falls to 0 at the last step. Late_steps holds the rate for 20 epochs
            and then multiplies it by 0.9 every 5.
        init_from: A run whose best weights are the start.
        standardise: Give every clip the same brightness and contrast first.
    """

    task_type: ClassVar[type[Task]] = IntensityTask
    monitors: ClassVar[tuple[str, ...]] = IntensityTask.monitors
    by_gradient: ClassVar[bool] = True
    from_calm_face: ClassVar[bool] = True  # if the backbone reads features
    backbone: Any
    feature_options: Features | None = None  # where the backbone reads features

    def __init__(
        self,
        optimizer: Literal["adamw", "sgd", "plain_sgd"] = "adamw",
        lr: PositiveFloat = 1e-3,
        weight_decay: NonNegativeFloat = 1e-5,
        schedule: Literal["cosine", "late_steps", "constant"] = "cosine",
        init_from: Path | None = None,
        standardise: bool = False,
    ) -> None:
        super().__init__()
        self.optimizer_name, self.schedule, self.lr, self.weight_decay = optimizer, schedule, lr, weight_decay
        self.init_from, self.standardise = init_from, standardise
        self._rows: dict[Any, np.ndarray] = {}  # features of the recordings that training meets again and again

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Named terms, which are logged and added up."""

    @abstractmethod
    def score(self, clips: Clips) -> Tensor:
        """A level number for each frame: (clips, frames)."""

    def forward(self, faces: Tensor | Clips) -> Tensor:
        """Face crops, uint8 (clips, frames, size, size, 3), or a batch's clips -> what the task puts out for them.

        A backbone that reads features takes those: float (clips, frames, features).
        """
        self.trained()
        clips, size = faces if isinstance(faces, Clips) else Clips.of(torch.as_tensor(faces)), self.task.crop.size
        given, wanted = clips.frames, f"uint8 crops (clips, frames, {size}, {size}, 3)"
        fits = given.shape[2:] == (size, size, 3) and given.dtype == torch.uint8
        if self.feature_options:
            wanted, fits = "features (clips, frames, features)", given.ndim == 3
        if not fits:
            found = f"{given.dtype} {tuple(given.shape)}"
            raise InputError(f"This model takes {wanted}, not {found}. For whole frames, use predict_frames.")
        return self.task.outputs(self.score(clips))

    # The backbone

    def choose_backbone(self, name: str, weights: Weights | None, *, pretrained: bool, **i3d_shape: Any) -> None:
        """`pretrained` says whether that is the default."""
        self.backbone_name, self.i3d_shape = name, i3d_shape
        if name in FEATURE_BACKBONES and name not in BACKBONES.all():  # a plug-in may have the name
            if weights not in (None, "random"):
                raise InputError(
                    f"The {name} backbone has no weights to load. Leave out --model.weights, or name a network on "
                    "pixels with --model.backbone."
                )
            self.feature_options, pretrained = Features(name, COMPONENTS, self.from_calm_face), False
        self.weights: Weights = weights or ("pretrained" if pretrained else "random")

    def make_backbone(self, size: int, *, fresh: bool) -> Any:
        if self.feature_options:
            return FeatureBackbone(COMPONENTS * (1 + self.from_calm_face))
        return build_backbone(self.backbone_name, size, self.weights if fresh else "random", **self.i3d_shape)

    def describe_backbone(self, name: str, weights: str | Path) -> str:
        size = sum(parameter.numel() for parameter in self.backbone.parameters())
        start = "another run" if self.init_from else weights if weights in ("pretrained", "random") else "a file"
        if self.feature_options:
            features = self._frame_encoder.projection.describe(self.backbone.fitted)
            start = f"{features}, from another run" if self.init_from else features
        return f"{name} ({size:,} parameters, start: {start})"

    def describe(self) -> str:
        task = self.task
        if task.supervision != "window":
            return super().describe()
        bags = f"spans of {task.clip_length} frames" if task.clip_length > task.window else "window by window"
        return f"{super().describe()}, {bags}"

    @classmethod
    def completed(cls, options: dict[str, Any]) -> dict[str, Any]:
        if options.get("init_from"):
            Trained.open(Path(options["init_from"]))  # so that a wrong path shows before any cropping
        return options

    def starting_point(self, data: Any, trainer: Trainer) -> Trained | None:
        return Trained.open(Path(self.init_from)) if self.init_from else None

    def _build_for(self, data: PeopleDataModule, trainer: Trainer, fresh: bool = True) -> None:
        if earlier := self.starting_point(data, trainer):
            data.inherit(earlier.record.trained_on, earlier.record.chosen_on, self.init_from or "the first stage")
        super()._build_for(data, trainer, fresh=not earlier)
        if earlier:
            earlier.start(self, bool(self.feature_options))

    # Its input

    @property
    def reads_pixels(self) -> bool:
        return not self.feature_options

    @property
    def takes_reference(self) -> bool:
        return bool(self.feature_options) and self.from_calm_face

    def needs_landmarks(self, crops: Crops) -> bool:
        return bool(self.feature_options and self.feature_options.needs_landmarks(crops))

    def pixels(self, clips: Clips) -> Tensor:
        """A network's input: float (clips, 3, frames, size, size), from about 0 to 1."""
        return standardise(clips.pixels()) if self.standardise else clips.pixels()

    def inputs(self, clips: Clips) -> Tensor:
        """What the backbone takes: pixels, or the features that the clips hold in their place."""
        return clips.frames if self.feature_options else self.pixels(clips)

    def frames_at_once(self) -> int:
        """How many frames to score in one batch."""
        pixels = PIXELS_PER_SCORING_BATCH.get(self.device.type, PIXELS_PER_SCORING_BATCH["cpu"])
        return pixels // self.task.crop.size**2

    @property
    def _frame_encoder(self) -> FrameEncoder:
        assert self.feature_options is not None
        return FrameEncoder(self.feature_options, self.task)

    def compared_with(self, videos: Sequence[Video]) -> str:
        return self._frame_encoder.compared_with(self.backbone.fitted, videos)

    def learn_features(self, data: Any) -> None:
        if not self.feature_options:
            return
        encoder, self._rows = self._frame_encoder, {}
        samplers = [sampler for sampler in (data.sampler, data.source_sampler) if sampler]
        seen, unlabelled = [video for sampler in samplers for video in sampler.videos], self.task.supervision == "none"
        # A source may measure something else, so it speaks only where the target has no labels.
        labelled = samplers[-1 if unlabelled else 0].videos
        with progress_bar() as bar:
            encoder.collect(bar.track(seen + data.val_set, description="Collecting features"))
        with threadpool_limits(1):  # so that every process gets the very same numbers
            fitted = self.backbone.fitted or encoder.projection.fit(seen if unlabelled else labelled)
            self.backbone.fitted = encoder.with_calm(fitted, labelled)
        for videos in (*(sampler.videos for sampler in samplers), data.val_set):
            for own in by_person(videos):
                self._rows |= self._encode(own)
        for sampler in samplers:
            sampler.content = Encoded(self._rows)

    def _encode(self, videos: Sequence[Video]) -> dict[Video, np.ndarray]:
        if all(video in self._rows for video in videos):
            return {video: self._rows[video] for video in videos}
        videos = [video for video in videos if video.timeline.has_face.any()]
        with threadpool_limits(1):
            rows = self._frame_encoder.encode(self.backbone.fitted, videos) if videos else []
        return {video: smoothed(own, self.task.fps) for video, own in zip(videos, rows, strict=True)}

    # Scoring

    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        traces = {video: np.full(len(video.timeline), np.nan) for video in videos}
        stretches = [s for video in videos for s in tiles(video, range(len(video.timeline)), self.task.clip_length)]
        content = Encoded(self._encode(videos)) if self.feature_options else None
        for stretch, scores in zip(stretches, self.score_stretches(stretches, content), strict=True):
            traces[stretch.video][stretch.ticks.start : stretch.ticks.stop] = scores[: len(stretch.ticks)]
        return list(traces.values())

    @torch.no_grad()
    def score_stretches(self, stretches: Sequence[Stretch], content: Decoded | Encoded | None) -> np.ndarray:
        """Level numbers (stretches, clip length), NaN where a clip's mask is false."""
        length = self.task.clip_length
        count = max(1, self.frames_at_once() // length)
        groups = (stretches[start : start + count] for start in range(0, len(stretches), count))
        scores, load = [np.empty((0, length))], partial(load_clips, length=length, content=content)
        for clips in prefetched(load, groups, loading_threads(self.device)):
            scores.append(self.score(clips.to(self.device)).float().cpu().where(clips.mask, torch.nan).numpy())
        return np.concatenate(scores)

    # Training

    def resting(self) -> list[nn.Module]:
        """The parts that the present stage of training leaves as they are."""
        return []

    @property
    def epochs_done(self) -> float:
        return self.global_step * self.trainer.accumulate_grad_batches / self.trainer.num_training_batches

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        losses = self.losses(batch)
        total = torch.stack(list(losses.values())).sum()
        logged = {"train/loss": total} | {f"train/{name}": loss for name, loss in losses.items()}
        self.log_dict(logged, on_step=False, on_epoch=True, batch_size=1, sync_dist=True)
        # DDP waits for a gradient from every parameter.
        return total + sum(0 * parameter.flatten()[0] for part in self.resting() for parameter in part.parameters())

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        for part in self.resting():
            part.zero_grad()  # to None, or momentum and weight decay would go on moving it

    def configure_optimizers(self) -> Any:
        return make_optimizer(self, self.optimizer_name, self.lr, self.weight_decay, self.schedule)

    def on_train_start(self) -> None:
        self._threads = torch.get_num_threads()
        if self.feature_options:  # so small a network only makes threads wait for each other, badly on a busy machine
            torch.set_num_threads(1)

    def on_train_end(self) -> None:
        torch.set_num_threads(self._threads)

    def on_train_epoch_start(self) -> None:
        """Now and then all of each long interval is scored, so that training sees the clips that earned its rating."""
        trainer = self.trainer
        sampler, items = trainer.datamodule.to_rescan(self.current_epoch)  # type: ignore[attr-defined]
        if items:
            with self.evaluating(), trainer.precision_plugin.forward_context():
                score = partial(self.score_stretches, content=sampler.content)
                found = [(item, sampler.find_suspects(item, score)) for item in items[own_share(trainer)]]
            sampler.suspects = dict(gathered(found, trainer))
