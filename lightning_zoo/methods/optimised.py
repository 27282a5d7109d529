"""The base of methods that train by gradient."""

import math
from abc import abstractmethod
from functools import partial
from typing import Any, Literal

import torch
from jsonargparse.typing import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from lightning_zoo.methods.base import Method
from zoo_data.batch import Batch

WARM_UP_SHARE = 0.05
OPTIMIZERS = {"adamw": torch.optim.AdamW, "sgd": partial(torch.optim.SGD, momentum=0.9), "plain_sgd": torch.optim.SGD}


class Optimised(Method):
    """A subclass says how to get its `losses`.

    Args:
        optimizer: Sgd has momentum 0.9, and plain_sgd none.
        lr: The learning rate.
        weight_decay: The optimiser's weight decay.
        schedule: Cosine warms up and then falls to 0 at the last step. Late_steps holds the rate for 20 epochs
            and then multiplies it by 0.9 every 5.
    """

    def __init__(
        self,
        optimizer: Literal["adamw", "sgd", "plain_sgd"] = "adamw",
        lr: PositiveFloat = 1e-3,
        weight_decay: NonNegativeFloat = 1e-5,
        schedule: Literal["cosine", "late_steps", "constant"] = "cosine",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.optimizer_name, self.schedule = optimizer, schedule
        self.lr, self.weight_decay = float(lr), float(weight_decay)

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Named terms, which are logged and added up."""

    def resting(self) -> list[nn.Module]:
        """The parts that the present stage of training leaves as they are."""
        return []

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
        kind: Any = OPTIMIZERS[self.optimizer_name]
        # Fused SGD leaves its momentum uninitialised if the scaler of 16-mixed skips the first step. And Lightning
        # cannot clip for a fused optimiser in mixed precision.
        fused = self.optimizer_name == "adamw" and not self.trainer.gradient_clip_val
        optimizer = kind(self.parameters(), lr=self.lr, weight_decay=self.weight_decay, fused=fused or None)
        if self.schedule == "constant":
            return optimizer
        steps = self.trainer.estimated_stepping_batches

        def cosine(step: int) -> float:
            return min(1, (step + 1) / (WARM_UP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2

        def late_steps(epoch: int) -> float:
            return 0.9 ** max(0, (epoch - 15) // 5)

        factor, interval = (cosine, "step") if self.schedule == "cosine" else (late_steps, "epoch")
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": interval}}
