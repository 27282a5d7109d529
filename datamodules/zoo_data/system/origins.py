"""Tell a definition that has merely run again from another of the same name."""

import sys
from pathlib import Path


def origin_of(definition: object) -> tuple[object, ...]:
    """Its file and name. A notebook has no file, and all of it counts as one place."""
    module = getattr(definition, "__module__", "")
    file = getattr(sys.modules.get(module), "__file__", None)
    return (Path(file).resolve(), getattr(definition, "__qualname__", "")) if file else (module,)
