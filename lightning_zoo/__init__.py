"""Read pain and hypomimia from face video. Each command of `lightning` is a function here."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lightning_zoo.errors import SomeFailed
from lightning_zoo.registry import register, register_backbone, register_features
from zoo_data.errors import InputError

if TYPE_CHECKING:
    from lightning_zoo.checks import check_method
    from lightning_zoo.cli.commands import compare, export, fit, list_methods, measure, predict, prepare, report, test
    from lightning_zoo.evaluation.torch_metrics import ICC
    from lightning_zoo.models import create, load
    from lightning_zoo.plugins import load_plugins

# On Linux, huge pages spare a large network's activations millions of page faults. Torch reads this when it starts.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

__all__ = [
    "ICC",
    "InputError",
    "SomeFailed",
    "check_method",
    "compare",
    "create",
    "export",
    "fit",
    "list_methods",
    "load",
    "load_plugins",
    "measure",
    "predict",
    "prepare",
    "register",
    "register_backbone",
    "register_features",
    "report",
    "test",
]
_HOMES = {
    "ICC": "evaluation.torch_metrics",
    "check_method": "checks",
    "create": "models",
    "load": "models",
    "load_plugins": "plugins",
}


def __getattr__(name: str) -> Any:
    # Late, because importing Lightning takes seconds that `lightning --help` should not.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'cli.commands')}"), name)


def __dir__() -> list[str]:
    return __all__
