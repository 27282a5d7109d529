"""A recipe's Trainer, with the shared callbacks and the defaults that depend on the hardware."""

from datetime import timedelta
from typing import Any

import torch
from jsonargparse import Namespace
from lightning import Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.plugins import TorchSyncBatchNorm
from lightning.pytorch.strategies import DDPStrategy

from lightning_zoo.devices import cuda_works, gpu_fault
from lightning_zoo.runs.callbacks import TrainingBar, checkpoint_callbacks, stopping_defaults
from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.training.recipe import Recipe
from zoo_data.errors import InputError

LONGEST_SOLVE = timedelta(days=7)


class SyncBatchNorms(TorchSyncBatchNorm):
    """Torch's own conversion drops the activation that timm builds into some of its norms."""

    def apply(self, model: torch.nn.Module) -> torch.nn.Module:
        from timm.layers import convert_sync_batchnorm

        return convert_sync_batchnorm(model)


def make_trainer(recipe: Recipe, folder: RunFolder, **overrides: Any) -> Trainer:
    settings, stopping = recipe.config.trainer, recipe.config.early_stopping
    _require_supported(settings, stopping, recipe.model.monitors)
    show_bar = settings.enable_progress_bar is not False
    callbacks = checkpoint_callbacks(folder, stopping.monitor, stopping.mode)
    recipe.trainer_defaults["callbacks"] = callbacks + [TrainingBar()] * show_bar

    chosen: dict[str, Any] = {
        "default_root_dir": folder.path,
        "enable_progress_bar": show_bar,
        "enable_model_summary": bool(settings.enable_model_summary),
    }
    if settings.logger is None:
        chosen["logger"] = False  # ours need the data's description, and join later
    try:
        trainer = recipe.instantiate_trainer(**chosen | overrides, **_for_hardware(settings))
    except (MisconfigurationException, ValueError) as error:
        raise InputError(f"The --trainer options do not work: {error}") from None
    if (
        not recipe.model.by_gradient
        and isinstance(trainer.strategy, DDPStrategy)
        and isinstance(settings.strategy, str)
    ):
        # The others wait while the first process solves. Only the Trainer knows whether its options mean DDP.
        trainer.strategy._timeout = LONGEST_SOLVE
    return trainer


def has_several_devices(settings: Namespace) -> bool:
    """Or may have, as with `auto`."""
    count = len(settings.devices) if isinstance(settings.devices, list) else settings.devices
    return str(count) != "1" or settings.num_nodes > 1


def _for_hardware(settings: Namespace) -> dict[str, Any]:
    if (fault := gpu_fault()) and settings.accelerator in ("gpu", "cuda"):
        raise InputError(
            f"--trainer.accelerator {settings.accelerator} was asked for, but {fault}. Update the driver, install a "
            "build of torch that fits the card, or leave the option out."
        )
    if not (settings.accelerator in ("auto", "gpu", "cuda") and cuda_works()):
        return {"accelerator": "cpu"} if settings.accelerator == "auto" else {}
    mixed = "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    chosen = {"precision": settings.precision or mixed}
    if has_several_devices(settings) and not settings.plugins:
        chosen["plugins"] = [SyncBatchNorms()]  # so that more GPUs do not change the experiment
    return chosen


def _require_supported(settings: Namespace, stopping: Namespace, scores: tuple[str, ...]) -> None:
    if stopping.monitor not in (monitors := [f"val/{name}" for name in scores]):
        raise InputError(f"--early_stopping.monitor must be one of: {', '.join(monitors)}.")
    if stopping.mode != (mode := stopping_defaults(stopping.monitor)["mode"]):
        raise InputError(f"Watching {stopping.monitor} needs --early_stopping.mode {mode}, or the worst would be kept.")
    if settings.max_steps < 1 and (settings.max_epochs or 0) < 1:
        raise InputError("Schedules need an end. Give a positive --trainer.max_epochs or --trainer.max_steps.")
    if settings.val_check_interval is not None:
        raise InputError(
            "In place of --trainer.val_check_interval, set the steps between validations with --data.steps_per_epoch."
        )
    if str(settings.strategy).startswith(("ddp_fork", "ddp_notebook", "ddp_spawn")):
        raise InputError(
            f"--trainer.strategy {settings.strategy} is not supported. Leave it out: --trainer.devices is enough, in a "
            "notebook too."
        )
    if str(settings.precision).removeprefix("32-true").endswith(("true", "64")):
        raise InputError(f"--trainer.precision {settings.precision} is not supported. Use 32, bf16-mixed or 16-mixed.")
