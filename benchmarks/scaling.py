"""Time the commands on an input and on one ten times as large. No time or memory should grow more than the data."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import timed


def faces(**options: object) -> list[str]:
    return ["--data.target=SyntheticFaces", *(f"--data.target.{name}={value}" for name, value in options.items())]


def commands(times: int, out: Path) -> Iterator[tuple[str, list[object]]]:
    def fit(method: str, data: list[str], name: str | None = None) -> list[object]:
        return ["fit", f"--config=recipes/{method}.yaml", *data, f"--out={out / (name or method)}"]

    people = faces(people=25 * times, videos=1, seconds=4)
    yield "25 people: `prepare`", ["prepare", *people, f"--out={out / 'sheets'}"]
    for method in ("refmil", "mir"):
        yield f"25 people: `fit` `{method}`", fit(method, people)
    yield "25 people: an epoch of `wsdaor`", fit("wsdaor", [*people, "--trainer.max_epochs=1"])
    yield "25 people: `test` `refmil`", ["test", out / "refmil"]
    yield (
        "25 people: `report` on three runs",
        ["report", *(out / m for m in ("refmil", "mir", "wsdaor")), f"--out={out}"],
    )
    clips = faces(people=87, videos=10 * times, seconds=0.2)
    yield "870 clips of 5 frames: `fit` `refmil`", fit("refmil", clips, "clips")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| input and command | seconds | GB | ten times: seconds | GB |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LIGHTNING_ZOO_CACHE"] = str(Path(scratch, "cache"))
        for (title, small), (_, large) in zip(*(commands(n, Path(scratch, str(n))) for n in (1, 10)), strict=True):
            cells = (f"{seconds:.0f} | {gb:.1f}" for seconds, gb in (timed(*small), timed(*large)))
            print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
