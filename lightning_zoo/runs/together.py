"""What the processes of one run share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from lightning import Trainer

from zoo_data.errors import InputError

T = TypeVar("T")


def gathered(own: list[T], trainer: Trainer) -> list[T]:
    """All processes' items, on every process."""
    return [item for rank in range(trainer.world_size) for item in trainer.strategy.broadcast(own, rank)]


@contextmanager
def failing_together(trainer: Trainer) -> Iterator[None]:
    """Wait for all processes, and let each stop with the message if one met bad input."""
    messages = []
    try:
        yield
    except InputError as error:
        messages.append(str(error))
    if messages := gathered(messages, trainer):
        raise InputError(messages[0])
