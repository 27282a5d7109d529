"""Users' own methods, backbones, features and readers. Importing a plug-in is what registers them."""

import importlib.util
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from lightning_zoo.registry import BACKBONES, FEATURES, METHODS, DuplicateName
from zoo_data.errors import InputError
from zoo_data.system.files import digest
from zoo_data.system.terminal import console

GROUP = "lightning_zoo.plugins"


def load_plugins(*files: str | Path) -> None:
    """Import the installed plug-ins and these files, each once. A broken one is named and left out."""
    _load_installed()
    for file in files:
        path = Path(file).resolve()
        if path.suffix != ".py" or not path.is_file():
            raise InputError(f"--plugin {file} is not a Python file.")
        imported = {
            vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")
        }
        if any(own and os.path.basename(own) == path.name and Path(own).resolve() == path for own in imported):  # noqa: PTH119
            continue
        if isinstance(error := _attempt(str(file), partial(_run, path)), DuplicateName):
            raise InputError(f"--plugin {file}: {error}")


@cache
def _load_installed() -> None:
    for entry in entry_points(group=GROUP):
        _attempt(f"{entry.name} ({entry.value})", entry.load)


def _run(path: Path) -> None:
    sys.path.append(str(path.parent))  # for the modules beside it
    # Under its own name if that is free, so that a later import finds it done.
    found = find_spec(path.stem) if path.stem.isidentifier() and path.stem not in sys.modules else None
    name = (
        path.stem
        if found and Path(found.origin or "").resolve() == path
        else f"lightning_zoo_plugin_{digest(path)[:8]}"
    )
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]  # so that it loads once it is mended
        raise


def _attempt(plugin: str, load: Callable[[], object]) -> BaseException | None:
    before = {registry: registry.all() for registry in (METHODS, BACKBONES, FEATURES)}
    try:
        load()
    except (Exception, SystemExit) as error:  # it is anyone's code
        for registry, members in before.items():
            registry.members = members
        console(stderr=True).print(f"The plug-in {plugin} is broken and left out: {type(error).__name__}: {error}")
        return error
    return None
