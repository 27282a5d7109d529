"""Messages and progress bars."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.status import Status


def console(*, stderr: bool = False) -> Console:
    """A console that prints users' names and paths as they are, never as markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    return Progress(*columns, TimeRemainingColumn(elapsed_when_finished=True), console=console(stderr=True))


def spinner(description: str) -> Status:
    """For work of unknown length. It shows only on a terminal, and leaves no line behind."""
    return console(stderr=True).status(description)


def some_of(lines: list[str], most: int = 20) -> str:
    """An indented list that fits a screen."""
    rest = [f"... and {len(lines) - most} more"] if len(lines) > most else []
    return "".join(f"\n  {line}" for line in lines[:most] + rest)
