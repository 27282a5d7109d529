"""The options of a class or function, and their values: as text for a parser, and checked against their types."""

import inspect
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from jsonargparse._parameter_resolvers import get_signature_parameters

from zoo_data.corpus import Corpus
from zoo_data.errors import InputError
from zoo_data.system.options import as_list, checked

# An option without its dashes, and its value as it would be typed.
Option = tuple[str, str]
SECTIONS = ("model", "data", "trainer", "early_stopping", "logging", "slurm")


@cache
def options_of(owner: type) -> dict[str, Any]:
    """Each option's `annotation` and `default`, with those that `**kwargs` hands on."""
    return {parameter.name: parameter for parameter in get_signature_parameters(owner)}


def as_options(given: Mapping[Any, Any]) -> list[Option]:
    """`model.lr: 1` and `model: {lr: 1}` are the same. `config` and `plugin` may list several files."""
    options: list[Option] = []
    for key, value in given.items():
        name = str(key).removeprefix("--")
        if name in ("config", "plugin"):
            options += [(name, typed(file)) for file in as_list(value or [])]
        elif isinstance(value, dict) and name in SECTIONS and "class_path" not in value:
            options += [(f"{name}.{inner}", typed(own)) for inner, own in value.items()]
        else:
            options.append((name, typed(value)))
    return options


def typed(value: Any) -> str:
    return str(value) if isinstance(value, str | Path) else json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, Corpus):
        options = {name: getattr(value, name) for name in options_of(type(value)) if hasattr(value, name)}
        return {"class_path": type(value).__name__, "init_args": options}
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"A recipe cannot hold a {type(value).__name__}. Give its name and options, or use a Trainer.")


def checked_options(owner: type, given: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    known, values = options_of(owner), {}
    for name, value in given.items():
        if name not in known:
            raise InputError(no_such_option(prefix + name, [prefix + own for own in known]))
        unchecked = known[name].annotation is inspect.Parameter.empty or value is known[name].default
        values[name] = value if unchecked else checked(prefix + name, known[name].annotation, value)
    return values


def no_such_option(name: str, known: Iterable[str]) -> str:
    guesses = get_close_matches(
        name, [own for own in known if own.rpartition(".")[0] == name.rpartition(".")[0]], 1, 0.8
    )
    return f"There is no option {name}." + "".join(f" Did you mean {guess}?" for guess in guesses)
