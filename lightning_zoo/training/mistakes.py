"""When the parser refuses a recipe, find the option at fault and say so in a user's words."""

import inspect
from argparse import ArgumentError
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, get_args

import yaml
from omegaconf.errors import OmegaConfBaseException

from lightning_zoo.options import SECTIONS, Option, no_such_option, options_of
from lightning_zoo.runs.recipe_files import read_recipe
from lightning_zoo.training.option_names import methods_with
from zoo_data.corpora.opening import readers
from zoo_data.errors import InputError
from zoo_data.system.options import checked

CORPORA = ("data.target", "data.source")


@contextmanager
def explaining_mistakes(options: Sequence[Option], types: dict[str, Any], listing: str) -> Iterator[None]:
    """`types` holds the type of each option by its full name, and `listing` is the command that lists them."""
    try:
        yield
    except (ArgumentError, OmegaConfBaseException, ValueError) as error:
        if isinstance(error.__cause__, InputError):  # from a method's or reader's constructor
            raise error.__cause__ from None
        try:
            _check(_given(options), dict(types))
        except InputError as mistake:
            raise InputError(f"{mistake} See: {listing}") from None
        raise InputError(f"A recipe or option cannot be read: {' '.join(str(error).split())}") from None


def _given(options: Sequence[Option]) -> dict[str, Any]:
    """Each option's last value, from recipes too, the latest first."""
    given: dict[str, Any] = {}

    def add(name: str, value: Any) -> None:
        name = ".".join(
            part for part in name.removesuffix("+").split(".") if part not in ("", "init_args", "class_path")
        )
        if isinstance(value, dict) and name in ("", *SECTIONS, *CORPORA):
            for key, inner in value.items():
                add(f"{name}.{key}", inner)
        else:
            given.pop(name, None)
            given[name] = value

    for name, text in options:
        if name == "config":
            add("", read_recipe(Path(text)))
        elif not name.endswith(("help", "print_config")):
            add(name, _loaded(text) if text.startswith(("{", "[", "null")) else text)
    return dict(reversed(given.items()))


def _loaded(text: str) -> Any:
    with suppress(yaml.YAMLError):
        return yaml.safe_load(text)
    return text


def _check(given: dict[str, Any], types: dict[str, Any]) -> None:
    for corpus in CORPORA:
        if reader := readers().get(str(given.get(corpus)).rpartition(".")[2]):
            types |= {f"{corpus}.{name}": own.annotation for name, own in options_of(reader).items()}
            required = [name for name, own in options_of(reader).items() if own.default is inspect.Parameter.empty]
            if absent := [name for name in required if f"{corpus}.{name}" not in given]:
                raise InputError(f"--{corpus}.{absent[0]} is required.")
        elif corpus in types and any(name.startswith(f"{corpus}.") for name in given):
            raise InputError(f"--{corpus} {given.get(corpus)} names no reader. Choose one of: {', '.join(readers())}.")
    for name, kind in list(types.items()):
        for group in (own for own in (kind, *get_args(kind)) if isinstance(own, type) and is_dataclass(own)):
            types |= {f"{name}.{inner}": own.annotation for inner, own in options_of(group).items()}
    for name, value in given.items():
        parent = name.rpartition(".")[0]
        if name in types and "${" not in str(value):
            checked(f"--{name}", types[name], value)
        elif name not in types and (parent in ("", *SECTIONS) or any(own.startswith(f"{parent}.") for own in types)):
            raise InputError(_elsewhere(name, given) or no_such_option(f"--{name}", [f"--{own}" for own in types]))


def _elsewhere(name: str, given: dict[str, Any]) -> str | None:
    section, _, option = name.partition(".")
    if not given.get("model") or section not in ("model", "data") or not (owners := methods_with(section, option)):
        return None
    return f"--{name} is an option of {', '.join(owners)}, but not of {given['model']}. Leave it out."
