"""Methods by name."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from zoo_data.errors import InputError

if TYPE_CHECKING:
    from lightning_zoo.methods.base import Method
    from zoo_data.labelled import Supervision

MethodType = TypeVar("MethodType", bound="type[Method]")
_methods: "dict[str, type[Method]]" = {}


@dataclass(frozen=True)
class Entry:
    """`supervision` lists the kinds of label that the method can learn from, its favourite first."""

    name: str
    paper: str
    supervision: "tuple[Supervision, ...]"


def register(name: str, *, paper: str, supervision: "tuple[Supervision, ...]") -> Callable[[MethodType], MethodType]:
    def add(method: MethodType) -> MethodType:
        if name in _methods:
            raise InputError(f"Two methods are registered as '{name}'. Rename {method.__qualname__}'s.")
        method.entry = Entry(name, paper, supervision)
        # LightningCLI finds a class by its name and import path. This twin has the registered name, here.
        _methods[name] = type(name, (method,), {"__module__": __name__, "__doc__": method.__doc__})
        return method

    return add


def methods() -> "dict[str, type[Method]]":
    built_in = importlib.import_module("lightning_zoo.methods")
    for module in pkgutil.iter_modules(built_in.__path__):
        importlib.import_module(f"{built_in.__name__}.{module.name}")
    return dict(sorted(_methods.items()))


def method_named(name: str) -> "type[Method]":
    known = methods()
    if name not in known:
        raise InputError(f"There is no method '{name}'. Choose one of: {', '.join(known)}.")
    return known[name]


def __getattr__(name: str) -> "type[Method]":
    if name not in _methods:
        raise AttributeError(name)
    return _methods[name]
