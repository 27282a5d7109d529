"""Corpora, face crops and DataModules. Nothing here imports lightning_zoo."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zoo_data.modules import ActionUnitDataModule, BagDataModule, FaceCropDataModule

__all__ = ["ActionUnitDataModule", "BagDataModule", "FaceCropDataModule"]


def __getattr__(name: str) -> Any:
    # Late, because importing Lightning takes seconds that cropping and reports should not.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("zoo_data.modules"), name)
