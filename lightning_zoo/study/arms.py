"""A study's arms as checked recipes. Mistakes show here, before any job starts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from lightning_zoo.options import Option, typed
from lightning_zoo.reports.text import short_paths
from lightning_zoo.runs.recipe_files import find_recipe, read_recipe
from lightning_zoo.study.design import ArmDesign, Design
from lightning_zoo.training.recipe import Recipe
from zoo_data.errors import InputError
from zoo_data.modules.base import unused_source
from zoo_data.system.terminal import console

# Other options change what validation measures, as a window's length does, or how long a value gets to train.
SWEEPABLE = ("model.*", "data.size", "data.source_stride", "data.balance", "data.augmentation*")
# Where validation watches the loss, most of a method's options change that too: a smaller margin always wins.
SWEEPABLE_BY_LOSS = ("model.lr", "model.weight_decay", "model.optimizer", "model.schedule", "data.augmentation*")


@dataclass(frozen=True, eq=False)
class Variant:
    """An arm at one value of its sweep. `settings` is the whole recipe as plain values."""

    recipe: Recipe
    settings: dict[str, Any]
    sweep: dict[str, Any] | None = None

    @property
    def devices(self) -> int:
        return int(self.settings["trainer"]["devices"])


@dataclass(frozen=True, eq=False)
class Arm:
    name: str
    variants: list[Variant]
    start_from: str | None
    curve: str | None


@contextmanager
def naming(arm: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the arm '{arm}': {error}") from None


def make_arms(design: Design) -> list[Arm]:
    designs = _varied(design.arms)
    _require_ancestors(designs)
    _require_fair_sweeps(designs)
    parse, blank, recipes, strays = cache(_parse), cache(_without_corpora), {}, {}
    for name, own in designs.items():
        with naming(name):
            recipes[name] = [("config", _sized(file, design.paper)) for file in own.recipe]
            plugins = [option for option in design.options + own.options if option[0] == "plugin"]
            strays[name] = _strays(design.options, blank(*recipes[name], *plugins))
    mistyped = set.intersection(*strays.values())  # these stay in, for the parser to explain

    arms = []
    for name, own in designs.items():
        if skipped := strays[name] - mistyped:
            console().print(f"{name} has no {', '.join(f'--{option}' for option in sorted(skipped))}, so goes without.")
        options = [*recipes[name], *(option for option in design.options if option[0] not in skipped), *own.options]
        with naming(name):
            variants = [
                replace(parse(*options, (option, typed(value))), sweep={"option": option, "value": value})
                for option, values in own.sweep.items()
                for value in values
            ] or [parse(*options)]
            _require_sensible(own, variants[0].settings)
        if (first := variants[0].recipe).datamodule.source and not (needs := first.model.needs()).source:
            console().print(f"{name}: {unused_source(needs)}")
        arms.append(Arm(name, variants, own.start_from, own.curve))
    return arms


def _without_corpora(*options: Option) -> dict[str, Any]:
    """A recipe's reader may still lack its root, which the study's options bring."""
    return Recipe([*options, ("data.target", "null"), ("data.source", "null")]).resolved()


def _parse(*options: Option) -> Variant:
    recipe = Recipe(options)
    if recipe.config.data.target is None and dict(options).get("data.source") == "null":
        # With neither, the synthetic faces would bring their source along.
        domain = recipe.datamodule.synthetic[0]
        return _parse(*options, ("data.target", "SyntheticFaces"), ("data.target.domain", domain))
    if recipe.config.out:
        raise InputError("A study chooses its runs' folders. Remove `out` from the recipe.")
    if not str(devices := recipe.config.trainer.devices).isdecimal():
        raise InputError(
            f"A study hands out the GPUs itself, so --trainer.devices is a count for each job, not {devices}. "
            "Choose among the GPUs with CUDA_VISIBLE_DEVICES."
        )
    return Variant(recipe, recipe.resolved())


def _varied(designs: dict[str, ArmDesign]) -> dict[str, ArmDesign]:
    """Each value under `vary` is an arm of its own, and together they make a curve."""
    arms: dict[str, ArmDesign] = {}
    for name, own in designs.items():
        options = [(option, typed(value)) for option, values in own.vary.items() for value in values]
        short = short_paths(value for _, value in options)  # an arm's name goes to W&B and into the page
        named = [(f"{name}, {key.rpartition('.')[2]} {short[value]}", [(key, value)]) for key, value in options]
        for full_name, more in named or [(name, [])]:
            if full_name in arms:
                raise InputError(f"Two arms are called '{full_name}'. Rename or remove one.")
            curve = own.curve or (name if named else None)
            arms[full_name] = own.model_copy(update={"options": own.options + more, "curve": curve})
    return arms


def _require_ancestors(designs: dict[str, ArmDesign]) -> None:
    ancestors = {name: [own.start_from] for name, own in designs.items() if own.start_from}
    for name, (ancestor,) in ancestors.items():
        if ancestor not in designs:
            raise InputError(f"The arm '{name}' starts from '{ancestor}', but the arms are: {'; '.join(designs)}.")
    try:
        TopologicalSorter(ancestors).prepare()
    except CycleError as error:
        raise InputError(f"These arms start from each other: {'; '.join(error.args[1])}. One must go first.") from None


def _require_fair_sweeps(designs: dict[str, ArmDesign]) -> None:
    tries = {}
    for name, own in designs.items():
        for option, values in own.sweep.items():
            if len(set(map(typed, values))) < len(values):
                raise InputError(f"The arm '{name}' sweeps a value of {option} twice. List each once.")
            tries[name] = len(values)
    if len(set(tries.values())) > 1:
        counts = ", ".join(f"{count} in '{name}'" for name, count in tries.items())
        raise InputError(f"An arm that tries more values has an edge. Give each sweep equally many, not {counts}.")


def _require_sensible(design: ArmDesign, settings: dict[str, Any]) -> None:
    if design.start_from and settings["model"]["init_args"].get("init_from", True):
        raise InputError("start_from needs a method that takes --model.init_from, and that option left unset.")
    allowed = SWEEPABLE_BY_LOSS if settings["early_stopping"]["monitor"].endswith("loss") else SWEEPABLE
    for option in design.sweep:
        if option == "model.class_path" or not any(fnmatchcase(option, pattern) for pattern in allowed):
            raise InputError(
                f"Values of {option} would not meet on equal terms in validation. Write `vary` for `sweep`, which "
                f"makes an arm of each. This arm can sweep: {', '.join(allowed)}."
            )


def _sized(file: str, paper: bool) -> str:
    path = find_recipe(file)
    twin = path.parent / "paper" / path.name
    if paper and not twin.is_file() and "model" in read_recipe(path) and path.parent.name != "paper":
        console().print(f"{file} has no twin in {twin.parent.name}/, so keeps its size.")
    return str(twin if paper and twin.is_file() else path)


def _strays(options: Sequence[Option], settings: dict[str, Any]) -> set[str]:
    """The options for all arms that this arm's method, or its kind of data, does not have."""
    known = {"model": {"class_path", "init_args", *settings["model"]["init_args"]}, "data": settings["data"]}
    paths = {name: name.removesuffix("+").split(".") for name, _ in options}
    return {name for name, (section, *keys) in paths.items() if keys and keys[0] not in known.get(section, keys)}
