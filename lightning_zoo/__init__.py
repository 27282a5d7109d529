"""Read pain and hypomimia from face video. Each command of `lightning` is a function here."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lightning_zoo.registry import register, register_backbone, register_features

if TYPE_CHECKING:
    from lightning_zoo.checks import check_method
    from lightning_zoo.commands.compare import compare
    from lightning_zoo.commands.export import export
    from lightning_zoo.commands.fit import fit
    from lightning_zoo.commands.list_methods import list_methods
    from lightning_zoo.commands.predict import predict
    from lightning_zoo.commands.prepare import prepare
    from lightning_zoo.commands.report import report
    from lightning_zoo.commands.test import test
    from lightning_zoo.plugins import load_plugins

# On Linux, huge pages spare a large network's activations millions of page faults. Torch reads this when it starts.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

__all__ = [
    "check_method",
    "compare",
    "export",
    "fit",
    "list_methods",
    "load_plugins",
    "predict",
    "prepare",
    "register",
    "register_backbone",
    "register_features",
    "report",
    "test",
]


def __getattr__(name: str) -> Any:
    # Late, because importing Lightning takes seconds that `lightning --help` should not.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"check_method": "checks", "load_plugins": "plugins"}.get(name, f"commands.{name}")
    return getattr(import_module(f"{__name__}.{module}"), name)
