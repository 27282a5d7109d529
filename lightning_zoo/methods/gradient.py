"""The base of methods that train by gradient."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from jsonargparse.typing import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from lightning_zoo.methods.base import Method
from lightning_zoo.nn.normalisation import standardise
from zoo_data.batch import Batch, Clips
from zoo_data.labelled import Video
from zoo_data.loading import Stretch, load_clips, loading_threads, prefetched, tiles

PIXELS_PER_SCORING_BATCH = {"cpu": 1 << 21, "cuda": 1 << 24}
WARM_UP_SHARE = 0.05


class GradientMethod(Method):
    """A subclass says how to get its `losses` and how to `score` clips.

    Args:
        init_from: A run whose best weights are the start.
        standardise: Give every clip the same brightness and contrast first.
        optimizer: SGD has momentum 0.9.
        lr: The learning rate.
        weight_decay: The optimiser's weight decay.
        schedule: Cosine warms up and then falls to 0 at the last step. Late_steps holds the rate for 20 epochs
            and then multiplies it by 0.9 every 5.
    """

    def __init__(
        self,
        init_from: Path | None = None,
        standardise: bool = False,
        optimizer: Literal["adamw", "sgd"] = "adamw",
        lr: PositiveFloat = 1e-3,
        weight_decay: NonNegativeFloat = 1e-5,
        schedule: Literal["cosine", "late_steps"] = "cosine",
    ) -> None:
        super().__init__()
        self.init_from, self.optimizer_name, self.schedule = init_from, optimizer, schedule
        self.standardise, self.lr, self.weight_decay = standardise, float(lr), float(weight_decay)

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Named terms, which are logged and added up."""

    @abstractmethod
    def score(self, clips: Clips) -> Tensor:
        """A level number for each frame: (clips, frames)."""

    def resting(self) -> list[nn.Module]:
        """The parts that the present stage of training leaves as they are."""
        return []

    def pixels(self, clips: Clips) -> Tensor:
        """A network's input: float (clips, 3, frames, size, size), from about 0 to 1."""
        return standardise(clips.pixels()) if self.standardise else clips.pixels()

    def describe_backbone(self, name: str, weights: str | Path) -> str:
        size = sum(parameter.numel() for parameter in self.get_submodule("backbone").parameters())
        start = "another run" if self.init_from else weights if weights in ("pretrained", "random") else "a file"
        return f"{name} ({size:,} parameters, start: {start})"

    @property
    def epochs_done(self) -> float:
        return self.global_step * self.trainer.accumulate_grad_batches / self.trainer.num_training_batches

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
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
        kind = partial(torch.optim.SGD, momentum=0.9) if self.optimizer_name == "sgd" else torch.optim.AdamW
        fused = not self.trainer.gradient_clip_val  # Lightning cannot clip for a fused optimiser in mixed precision
        optimizer = kind(self.parameters(), lr=self.lr, weight_decay=self.weight_decay, fused=fused)
        steps = self.trainer.estimated_stepping_batches

        def cosine(step: int) -> float:
            return min(1, (step + 1) / (WARM_UP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2

        def late_steps(epoch: int) -> float:
            return 0.9 ** max(0, (epoch - 15) // 5)

        factor, interval = (cosine, "step") if self.schedule == "cosine" else (late_steps, "epoch")
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": interval}}

    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        traces = {video: np.full(len(video.timeline), np.nan) for video in videos}
        stretches = [s for video in videos for s in tiles(video, range(len(video.timeline)), self.task.clip_length)]
        for stretch, scores in zip(stretches, self.score_stretches(stretches), strict=True):
            traces[stretch.video][stretch.ticks.start : stretch.ticks.stop] = scores[: len(stretch.ticks)]
        return list(traces.values())

    @torch.no_grad()
    def score_stretches(self, stretches: Sequence[Stretch]) -> np.ndarray:
        """Level numbers (stretches, clip length), NaN where a clip's mask is false."""
        length = self.task.clip_length
        pixels = PIXELS_PER_SCORING_BATCH.get(self.device.type, PIXELS_PER_SCORING_BATCH["cpu"])
        count = max(1, pixels // (length * self.task.crop.size**2))
        groups = (stretches[start : start + count] for start in range(0, len(stretches), count))
        scores = [np.empty((0, length))]
        for clips in prefetched(partial(load_clips, length=length), groups, loading_threads(self.device)):
            scores.append(self.score(clips.to(self.device)).float().cpu().where(clips.mask, torch.nan).numpy())
        return np.concatenate(scores)
