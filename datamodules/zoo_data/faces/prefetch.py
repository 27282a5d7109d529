"""Decode ahead in a thread."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")


def prefetch(items: Generator[T, None, None], ahead: int = 4) -> Generator[T, None, None]:
    """The same items and errors, in order. Closing this ends the thread and closes `items`."""

    def take() -> T | None:
        return next(items, None)

    with closing(items), ThreadPoolExecutor(1, "decode") as thread:
        coming = deque(thread.submit(take) for _ in range(ahead))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(take))
            yield item
