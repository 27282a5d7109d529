"""`lightning list`."""

from lightning_zoo.nn.backbones import backbone_names
from lightning_zoo.plugins import load_plugins
from lightning_zoo.registry import FEATURES, METHODS, Entry
from lightning_zoo.runs.recipe import RECIPES
from zoo_data.opening import readers
from zoo_data.terminal import console


def list_methods() -> list[Entry]:
    """Print the methods, readers and recipes, and return the methods' entries."""
    load_plugins()
    entries = [method.entry for method in METHODS.all().values()]
    terminal = console()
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
