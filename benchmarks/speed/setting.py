"""What every measurement is given."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Setting:
    scratch: Path
    video: Path | None = None
    run: Path | None = None
    cpu_time: bool = False

    def now(self) -> float:
        if not self.cpu_time:
            return time.perf_counter()
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    def fastest(self, work: Callable[[], object], repeats: int = 3) -> float:
        """Seconds. The best of several tries leaves out warming up, for both sides alike."""
        seconds = []
        for _ in range(repeats):
            start = self.now()
            work()
            seconds.append(self.now() - start)
        return min(seconds)
