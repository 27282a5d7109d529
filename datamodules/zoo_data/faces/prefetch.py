"""Decode ahead in a thread."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from zoo_data.video import Frame

AHEAD = 4


def prefetch(frames: Generator[Frame, None, None], convert: bool = False) -> Generator[Frame, None, None]:
    """The same frames and errors, in order. Closing this ends the thread and closes `frames`.

    With `convert`, the thread also makes each frame's pixels ready.
    """

    def take() -> Frame | None:
        frame = next(frames, None)
        if frame and convert:
            _ = frame.image
        return frame

    with closing(frames), ThreadPoolExecutor(1, "decode") as thread:
        coming = deque(thread.submit(take) for _ in range(AHEAD))
        while (frame := coming.popleft().result()) is not None:
            coming.append(thread.submit(take))
            yield frame
