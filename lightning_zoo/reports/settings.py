"""The settings that differ between arms."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from lightning_zoo.reports.arms import ArmResults
from lightning_zoo.reports.runs import Run
from lightning_zoo.reports.text import short_paths, without_folders
from lightning_zoo.runs.files import reading
from lightning_zoo.runs.recipe_files import read_recipe

# These say who was tested and where logs went, which is no part of a method.
IGNORED = ("logging", "data.val", "data.test", "trainer.logger", "trainer.default_root_dir")
MOST_SETTINGS = 100_000


def settings(arms: Sequence[ArmResults]) -> tuple[list[str], dict[str, list[str | None]]]:
    """The arms' names, and each option's value in each. A lone arm shows its model and data instead."""
    found = {arm: own for arm in arms if arm.runs and (own := _of_arm(arm))}
    rows = {}
    for option in dict.fromkeys(option for own in found.values() for option in own):
        cells = [own.get(option) for own in found.values()]
        # That one method lacks another's options is no news.
        methods = {arm.commonest("method") for arm, own in found.items() if option in own}
        compared = [
            own.get(option, "null")
            for arm, own in found.items()
            if not option.startswith("model.") or arm.commonest("method") in methods
        ]
        lone = len(found) == 1 and option.startswith(("model", "data", "seed")) and cells != ["null"]
        if lone or len(set(compared)) > 1:
            short = short_paths(filter(None, cells))
            rows[option] = [cell and without_folders(short[cell]) for cell in cells]
    return [arm.name for arm in found], rows


def _of_arm(arm: ArmResults) -> dict[str, str]:
    first, *others = (_of_run(run) for run in dict.fromkeys((arm.runs[0], arm.runs[-1])))
    found = {
        option: value if all(own.get(option) == value for own in others) else "varies by run"
        for option, value in first.items()
    }
    return found | {arm.swept.replace(".init_args", ""): "swept"} if arm.swept and found else found


def _of_run(run: Run) -> dict[str, str]:
    """A folder of `lightning test` has no recipe."""
    if not (path := run.folder / "config.yaml").exists():
        return {}
    with reading(path):
        allowed = iter(range(MOST_SETTINGS))
        return {option: _text(value, allowed) for option, value in _flat(read_recipe(path), "", allowed)}


def _flat(value: Any, option: str, allowed: Iterator[int]) -> Iterator[tuple[str, Any]]:
    _count(allowed)
    if option in IGNORED:
        return
    if not (isinstance(value, dict) and value):
        yield option, value
        return
    for key, own in value.items():
        name = option if key in ("init_args", "class_path") else f"{option}.{key}".removeprefix(".")
        yield from _flat(own, name, allowed)


def _text(value: Any, allowed: Iterator[int]) -> str:
    _count(allowed)
    if isinstance(value, list):
        return f"[{', '.join(without_folders(_text(own, allowed)) for own in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {without_folders(_text(own, allowed))}' for key, own in value.items())}}}"
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def _count(allowed: Iterator[int]) -> None:
    # YAML's aliases let a few lines stand for billions of values.
    if next(allowed, None) is None:
        raise ValueError("it holds more settings than any recipe")
