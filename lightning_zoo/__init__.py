"""Read pain and hypomimia from face video. Each command of `lightning` is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lightning_zoo.commands.fit import fit
    from lightning_zoo.commands.list_methods import list_methods
    from lightning_zoo.commands.predict import predict
    from lightning_zoo.commands.prepare import prepare
    from lightning_zoo.commands.test import test

__all__ = ["fit", "list_methods", "predict", "prepare", "test"]


def __getattr__(name: str) -> Any:
    # Late, because importing Lightning takes seconds that `lightning --help` should not.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.commands.{name}"), name)
