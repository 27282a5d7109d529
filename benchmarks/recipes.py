"""Run recipes through the command line, and print their test scores, time and peak memory as a Markdown table."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from lightning_zoo.runs.recipe import RECIPES

SHOWN = ("pcc", "icc31", "mae")


def row(name: str, supervision: str, scores: dict[str, float | None], cost: str = " | ") -> str:
    cells = ("undefined" if scores[key] is None else f"{scores[key]:.2f}" for key in SHOWN)
    return f"| {name} | {supervision} | {' | '.join(cells)} | {cost} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to fit.", allow_abbrev=False)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--methods", nargs="+", default=sorted(path.stem for path in RECIPES.glob("*.yaml")))
    parser.add_argument("--empty-cache", action="store_true", help="give each run a crop store of its own")
    known, options = parser.parse_known_args()
    print("| method | supervision | PCC | ICC(3,1) | MAE | seconds | GB |\n" + "|---" * 7 + "|")
    for name in known.methods:
        run = known.out / name
        cache = {"LIGHTNING_ZOO_CACHE": str(known.out / "caches" / name)} if known.empty_cache else {}
        command = [sys.executable, "-m", "lightning_zoo", "fit", f"--config=recipes/{name}.yaml", f"--out={run}"]
        start = time.perf_counter()
        process = subprocess.Popen([*command, *options], stdout=sys.stderr, env=os.environ | cache)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed.")
        cost = f"{time.perf_counter() - start:.0f} | {usage.ru_maxrss / 1e6:.1f}"
        metrics = json.loads((run / "metrics.json").read_bytes())
        scores = metrics.get("frames") or metrics["bags"]
        print(row(f"`{name}`", metrics["supervision"], scores["pooled"], cost), flush=True)
    print(row(f"always {scores['baseline']['value']:g}", "", scores["baseline"]["pooled"]))


if __name__ == "__main__":
    main()
