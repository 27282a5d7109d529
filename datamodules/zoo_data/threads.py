"""Work ahead in threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Request = TypeVar("Request")
Loaded = TypeVar("Loaded")


def prefetched(load: Callable[[Request], Loaded], requests: Iterable[Request], threads: int) -> Iterator[Loaded]:
    """Load ahead, in order. Decoders and networks release the GIL, so threads serve and nothing is forked or copied."""
    if not threads:
        yield from map(load, requests)
        return
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[Loaded]] = deque()
        for request in requests:
            ahead.append(pool.submit(copy_context().run, load, request))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
