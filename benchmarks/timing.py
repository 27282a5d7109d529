"""One `lightning` command in a process of its own, timed. Linux and macOS only."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping

BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024


def timed(*arguments: object, environment: Mapping[str, str] | None = None) -> tuple[float, float]:
    """Seconds, and the peak GB of its largest process."""
    command = [sys.executable, "-m", "lightning_zoo", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=sys.stderr, env={**os.environ, **(environment or {})})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * BYTES_PER_UNIT / 1e9
