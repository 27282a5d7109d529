"""Time each fast path against the plain way to do its job, and print a Markdown table."""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.speed.jobs import JOBS, Job, measure
from benchmarks.speed.setting import Setting


@cache
def apart(function: str, setting: Setting) -> tuple[Any, float]:
    """A fresh process has its own peak memory, and none of the other side's caches or settings."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, function, setting).result()


def row(job: Job, setting: Setting) -> str:
    if job.needs_video and not setting.video:
        return f"| {job.title} | | | needs `--video` | {job.target:g}x | |"
    if job.prepare:
        apart(job.prepare, setting)
    (plain, plain_gb), (ours, ours_gb) = apart(job.baseline, setting), apart(job.ours, setting)
    plain, ours, below = job.settle(plain, ours)
    ratio = f"{plain / ours:.1f}x{'' if plain / ours >= job.target else ' (missed)'}"
    cells = job.title, _shown(plain), _shown(ours), ratio, f"{job.target:g}x", f"{plain_gb:.2f} / {ours_gb:.2f}"
    return "\n".join([f"| {' | '.join(cells)} |", *below])


def _shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--skip", nargs="+", choices=JOBS, default=[])
    parser.add_argument("--video", type=Path, help="a few seconds of one face, to crop and to score")
    parser.add_argument("--run", type=Path, help="a refmil run; by default one is trained first")
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, for a busy machine")
    options = parser.parse_args()
    for path in (options.video, options.run):
        if path and not path.exists():
            parser.error(f"{path} does not exist")
    print("| job | baseline | ours | ratio | target | peak GB, baseline / ours |\n" + "|---" * 6 + "|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(LIGHTNING_ZOO_CACHE=str(Path(scratch, "cache")), WANDB_MODE="disabled")
        setting = Setting(Path(scratch), options.video, options.run, options.cpu_time)
        for name, job in JOBS.items():
            if name in options.only and name not in options.skip:
                print(row(job, setting), flush=True)


if __name__ == "__main__":
    main()
