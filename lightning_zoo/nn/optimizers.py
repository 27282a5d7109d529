"""Optimisers and their schedules."""

import math
from functools import partial
from typing import Any

import torch
from lightning import LightningModule

from zoo_data.errors import InputError

WARM_UP_SHARE = 0.05
OPTIMIZERS = {"adamw": torch.optim.AdamW, "sgd": partial(torch.optim.SGD, momentum=0.9), "plain_sgd": torch.optim.SGD}


def make_optimizer(module: LightningModule, name: str, lr: float, weight_decay: float, schedule: str) -> Any:
    """As `configure_optimizers` returns it."""
    kind: Any = OPTIMIZERS[name]
    # Fused SGD leaves its momentum uninitialised if the scaler of 16-mixed skips the first step. And Lightning
    # cannot clip for a fused optimiser in mixed precision.
    fused = name == "adamw" and not module.trainer.gradient_clip_val
    optimizer = kind(module.parameters(), lr=lr, weight_decay=weight_decay, fused=fused or None)
    if schedule == "constant":
        return optimizer
    if not 0 <= (steps := module.trainer.estimated_stepping_batches) < math.inf:
        raise InputError("A schedule needs an end. Give the Trainer max_epochs or max_steps.")

    def cosine(step: int) -> float:
        return min(1, (step + 1) / (WARM_UP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2

    def late_steps(epoch: int) -> float:
        return 0.9 ** max(0, (epoch - 15) // 5)

    factor, interval = (cosine, "step") if schedule == "cosine" else (late_steps, "epoch")
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": interval}}
