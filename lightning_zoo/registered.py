"""LightningCLI finds a class by its name and import path, so each method has a subclass here of its registered name."""

from functools import cache as _cache

from lightning_zoo import registry as _registry


def __getattr__(name: str) -> type:
    if name.startswith("_") or name not in _registry.METHODS.all():
        raise AttributeError(name)
    return _named(name, _registry.METHODS.members[name])


@_cache
def _named(name: str, method: type) -> type:
    return type(name, (method,), {"__module__": __name__, "__doc__": method.__doc__})
