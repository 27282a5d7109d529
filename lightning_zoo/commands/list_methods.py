"""`lightning list`."""

from rich.table import Table

from lightning_zoo.registry import Entry, methods
from lightning_zoo.runs.recipe import RECIPES
from zoo_data.opening import readers
from zoo_data.terminal import console


def list_methods() -> list[Entry]:
    """Print the methods, readers and recipes, and return the methods' entries."""
    table = Table("Method", "Paper", "Supervision", box=None, pad_edge=False)
    for name, method in methods().items():
        table.add_row(name, method.entry.paper, ", ".join(method.entry.supervision))
    terminal = console()
    terminal.print(table)
    terminal.print(f"\nReaders for --data.target and --data.source:\n  {', '.join(readers())}\n\nRecipes for --config:")
    for recipe in sorted(RECIPES.rglob("*.yaml"), key=lambda path: (path.parent, path.name)):
        terminal.print(f"  {recipe.relative_to(RECIPES.parent).as_posix()}")
    return [method.entry for method in methods().values()]
