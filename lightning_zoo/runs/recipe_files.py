"""Recipes as files: those that ship, and a run's own."""

import re
from pathlib import Path
from typing import Any

import yaml

from lightning_zoo.runs.files import write_text
from zoo_data.errors import InputError

PACKAGE = Path(__file__).parent.parent
# Inside the package in a wheel, and beside it in a checkout.
RECIPES = PACKAGE / "recipes" if (PACKAGE / "recipes").is_dir() else PACKAGE.parent / "recipes"


def find_recipe(file: str) -> Path:
    """`recipes/NAME.yaml` works in any folder."""
    if (path := Path(file)).exists():
        return path
    if path.parts[:1] != ("recipes",) or not (RECIPES.parent / path).is_file():
        raise InputError(f"There is no recipe {file}. `lightning list` shows those that ship.")
    return RECIPES.parent / path


def write_recipe(path: Path, recipe: dict[str, Any]) -> None:
    write_text(path, recipe_text(recipe))


def recipe_text(recipe: dict[str, Any]) -> str:
    return yaml.safe_dump(_literal(recipe), sort_keys=False, allow_unicode=True)


def read_recipe(path: Path) -> dict[str, Any]:
    """The values that `write_recipe` was given. Nothing is interpolated, since the file may be someone else's."""
    try:
        with path.open("rb") as file:
            recipe = yaml.safe_load(file)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}. Indent with spaces.") from None
    if not isinstance(recipe, dict):
        raise InputError(f"{path} is not a recipe. Give it sections such as `model:` and `data:`.")
    try:
        return _unescaped(recipe, {})
    except RecursionError:
        raise InputError(f"{path} is damaged: a part of it contains itself. Mend it, or copy it again.") from None


def _literal(value: Any) -> Any:
    """Keep text from being read as an interpolation or a number, as a person called ${x} or 1e3 would be."""
    if isinstance(value, dict):
        return {key: _literal(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_literal(inner) for inner in value]
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[-+]?[\d_.]+[eE][-+]?\d+", value):
        # Quotes would not last: to interpolate anything, the parser dumps all without them and reads it again.
        return f"${{oc.decode:\"'{value}'\"}}"
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)


def _unescaped(value: Any, done: dict[int, Any]) -> Any:
    """Undoes `_literal`. With YAML's aliases a small file can repeat a part endlessly, so each is `done` once."""
    if id(value) in done:
        return done[id(value)]
    plain = value
    if isinstance(value, dict):
        plain = {key: _unescaped(inner, done) for key, inner in value.items()}
    elif isinstance(value, list):
        plain = [_unescaped(inner, done) for inner in value]
    elif isinstance(value, str):
        number = re.fullmatch(r"""\$\{oc\.decode:"'(.*)'"\}""", value)
        plain = number[1] if number else re.sub(r"(?<!\\)(\\*)\1\\\$\{", r"\1${", value)
    return done.setdefault(id(value), plain)
