"""Methods by name, and trained ones from their files."""

from pathlib import Path
from typing import Any

import torch

from lightning_zoo.devices import default_device
from lightning_zoo.methods.base import Method
from lightning_zoo.nn.backbones import backbone_names
from lightning_zoo.options import checked_options
from lightning_zoo.plugins import load_plugins
from lightning_zoo.registry import FEATURES, METHODS, Entry
from lightning_zoo.runs.checkpoint import Trained, making_sense_of
from lightning_zoo.runs.recipe_files import RECIPES, read_recipe
from zoo_data.corpora.opening import readers
from zoo_data.system.terminal import console


def create(name: str, **options: Any) -> Method:
    """An untrained method for a Lightning Trainer. `options` change those of its recipe, recipes/NAME.yaml."""
    load_plugins()
    method, recipe = METHODS.named(name), RECIPES / f"{name}.yaml"
    shipped = read_recipe(recipe)["model"].get("init_args", {}) if recipe.is_file() else {}
    return method(**method.completed(checked_options(method, shipped | options)))


def load(run: str | Path, device: torch.device | str | None = None) -> Method:
    """A trained method, ready to score. `run` is a run folder or a checkpoint. By default any working GPU is used."""
    load_plugins()
    trained = Trained.open(Path(run))
    with making_sense_of(trained.path):
        method = METHODS.named(trained.record.method)
    return method.restored(trained).to(device or default_device())


def print_listing() -> list[Entry]:
    load_plugins()
    entries, terminal = [method.entry for method in METHODS.all().values()], console()
    for entry in entries:
        terminal.print(f"{entry.name:<16} {entry.paper}", style="bold")
        terminal.print(f"{'':<16} Supervision: {', '.join(entry.supervision)}")
        if entry.departures:
            terminal.print(f"{'':<16} Departures: {entry.departures}")
    terminal.print(f"\nBackbones: {', '.join(backbone_names())}, or any timm model")
    terminal.print(f"Features: {', '.join(FEATURES.all())}")
    terminal.print(f"Readers: {', '.join(readers())}\nRecipes:")
    for recipe in sorted(RECIPES.rglob("*.yaml"), key=lambda path: (path.parent, path.name)):
        terminal.print(f"  {recipe.relative_to(RECIPES.parent).as_posix()}")
    return entries
