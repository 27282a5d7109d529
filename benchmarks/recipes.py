"""Run recipes through the command line, and print their test scores, time and peak memory as a Markdown table."""

import argparse
import json
from pathlib import Path

from benchmarks.timing import timed
from lightning_zoo.runs.recipe_files import RECIPES

SHOWN = {"intensity": ("pcc", "icc31", "mae"), "classes": ("auc", "accuracy"), "units": ("auc", "eer")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to fit.", allow_abbrev=False)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--methods", nargs="+", default=sorted(path.stem for path in RECIPES.glob("*.yaml")))
    parser.add_argument("--empty-cache", action="store_true", help="give each run a crop store of its own")
    known, options = parser.parse_known_args()
    print("| method | supervision | scores | constant | seconds | GB |\n" + "|---" * 6 + "|")
    for name in known.methods:
        run = known.out / name
        cache = {"LIGHTNING_ZOO_CACHE": str(known.out / "caches" / name)} if known.empty_cache else {}
        seconds, gb = timed("fit", f"--config=recipes/{name}.yaml", f"--out={run}", *options, environment=cache)
        metrics = json.loads((run / "metrics.json").read_bytes())
        scores = metrics.get("subjects") or metrics.get("frames") or metrics["bags"]
        ours, constant = (
            ", ".join(f"{key} {own[key]:.2f}" for key in SHOWN[metrics["kind"]] if own[key] is not None)
            for own in (scores["pooled"], scores["baseline"]["pooled"])
        )
        print(f"| `{name}` | {metrics['supervision']} | {ours} | {constant} | {seconds:.0f} | {gb:.1f} |", flush=True)


if __name__ == "__main__":
    main()
