"""Where LightningCLI imports a method by its registered name."""

from lightning_zoo import registry as _registry


def __getattr__(name: str) -> type:
    if name not in _registry.METHODS.members:
        raise AttributeError(name)
    return _registry.METHODS.members[name]
