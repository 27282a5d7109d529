"""Methods, backbones and per-frame features by name."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from zoo_data.errors import InputError
from zoo_data.system.origins import origin_of

if TYPE_CHECKING:
    from zoo_data.labels.spec import Supervision

T = TypeVar("T")


class DuplicateName(InputError):
    pass


class Registry(Generic[T]):
    """The built-in members are those that register when `package` and its modules are imported."""

    def __init__(self, kind: str, package: str | None = None) -> None:
        self.kind, self._package = kind, package
        self.members: dict[str, T] = {}
        self.contested: set[str] = set()

    def add(self, name: str, member: T) -> None:
        """The same definition may come again, as when a notebook's cell runs twice."""
        if name in self.all() and origin_of(self.members[name]) != origin_of(member):
            self.contested.add(name)
            raise self._duplicate(name)
        self.members[name] = member

    def register(self, name: str) -> Callable[[T], T]:
        def add(member: T) -> T:
            self.add(name, member)
            return member

        return add

    def all(self) -> dict[str, T]:
        package, self._package = self._package, None
        if package:
            for module in pkgutil.walk_packages(getattr(import_module(package), "__path__", []), f"{package}."):
                import_module(module.name)
        return dict(sorted(self.members.items()))

    def named(self, name: str) -> T:
        if name not in (known := self.all()):
            raise InputError(
                f"There is no {self.kind} '{name}'. Choose one of {', '.join(known)}, or add --plugin FILE if "
                "it is your own."
            )
        if name in self.contested:
            raise self._duplicate(name)
        return known[name]

    def _duplicate(self, name: str) -> DuplicateName:
        return DuplicateName(f"The {self.kind} name '{name}' is registered twice. Rename or remove the plug-in's.")


METHODS: Registry[Any] = Registry("method", "lightning_zoo.methods")
BACKBONES: Registry[Any] = Registry("backbone", "lightning_zoo.nn.backbones")
FEATURES: Registry[Any] = Registry("kind of features", "lightning_zoo.features")
register_backbone, register_features = BACKBONES.register, FEATURES.register


@dataclass(frozen=True)
class Entry:
    """`supervision` lists the kinds of label that the method can learn from, its favourite first."""

    name: str
    paper: str
    supervision: "tuple[Supervision, ...]"
    departures: str


def register(
    name: str, *, paper: str, supervision: "tuple[Supervision, ...]", departures: str = ""
) -> Callable[[T], T]:
    """Make a method known to every command. `departures` says in a sentence where it differs from its paper."""

    def add(method: Any) -> Any:
        if not name.isidentifier() or name.startswith("_"):
            raise InputError(f"A method's name is a letter, then letters, digits and underscores, unlike '{name}'.")
        if missing := sorted(method.__abstractmethods__):
            raise TypeError(f"{method.__name__} must define {', '.join(missing)}")
        method.entry = Entry(name, paper, supervision, departures)
        METHODS.add(name, method)
        return method

    return add
