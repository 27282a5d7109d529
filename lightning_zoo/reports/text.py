"""Numbers and paths as the report words them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lightning_zoo.evaluation.statistics import Estimate

ROOT = r"(?:[A-Za-z]:[\\/]|~?[\\/]+)"


def without_folders(text: str) -> str:
    """Cut each absolute path in a description to its last name, since the page may be mailed."""
    return re.sub(rf"(?<![^\s(=]){ROOT}[^,()]*[\\/]", "", text)


def short_paths(names: Iterable[str]) -> dict[str, str]:
    """Each absolute path's shortest ending that tells it from the others. Other names stay as they are."""
    short = {name: name for name in names}
    parts = {name: re.split(r"[\\/]+", name.rstrip("\\/")) for name in short if re.match(ROOT, name)}
    length = 0
    while parts:
        length += 1
        short |= {name: "/".join(own[1:][-length:]) for name, own in parts.items()}
        uses = Counter(short.values())
        parts = {name: own for name, own in parts.items() if uses[short[name]] > 1 and length < len(own)}
    return short


def number(value: float | None, decimals: int = 2) -> str:
    return "undefined" if value is None else f"{value:z.{decimals}f}"


def span(estimate: Estimate, decimals: int = 2) -> str:
    return "" if estimate.low is None else f"{number(estimate.low, decimals)} to {number(estimate.high, decimals)}"


def p_value(p: float) -> str:
    """With the digits that it takes to see on which side of 0.05 it lies."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.06 else 2}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 120:
        return f"{seconds:.0f} s" if seconds >= 1 else "< 1 s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
