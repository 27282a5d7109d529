"""Work ahead in threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Request = TypeVar("Request")
Loaded = TypeVar("Loaded")


def prefetched(
    load: Callable[[Request], Loaded], requests: Iterable[Request], threads: int, ahead: int = 0
) -> Generator[Loaded, None, None]:
    """Load ahead, in order. Decoders and networks release the GIL, so threads serve and nothing is forked or copied."""
    if not threads:
        yield from map(load, requests)
        return
    with ThreadPoolExecutor(threads) as pool:
        coming: deque[Future[Loaded]] = deque()
        for request in requests:
            coming.append(pool.submit(copy_context().run, load, request))
            if len(coming) > max(threads, ahead):
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
