"""The one rule for when two spellings name the same person."""

import re
import unicodedata


def name_key(name: str) -> tuple[str, ...]:
    """Equal for names that differ only in case, spacing or leading zeros, or as a spreadsheet's 2 and 2.0 do."""
    plain = re.sub(r"^(\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", name).casefold().strip())
    return tuple(word.lstrip("0") for word in re.findall(r"\d+|[^\d\s_-]+", plain))


def two_spellings(names: list[str]) -> tuple[int, int, str] | None:
    """The places of the first two that spell one name differently, and what to tell the user."""
    firsts: dict[tuple[str, ...], int] = {}
    for place, name in enumerate(names):
        if names[first := firsts.setdefault(name_key(name), place)] != name:
            problem = f"the subjects '{names[first]}' and '{name}' differ only in case, spacing or leading zeros."
            return first, place, f"{problem} Spell one person one way, or name two people more clearly."
    return None
