"""Write a run's files, whole and safe for spreadsheets, and read those of anyone's run with care."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from zoo_data.errors import InputError, unknown_format
from zoo_data.system.files import replacing

FORMAT = 2  # of a run folder and its checkpoints
READABLE_FORMATS = (1, 2)
FORMULA_STARTS = tuple("=+-@\t\r")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft:
        _guarded(table).to_csv(draft, index=False, lineterminator="\n")


def csv_text(table: pd.DataFrame) -> str:
    return _guarded(table).to_csv(index=False, lineterminator="\n")


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def safe(texts: Iterable[Any]) -> dict[str, str]:
        risky = (text for text in texts if isinstance(text, str) and text.startswith(FORMULA_STARTS))
        return {text: f"'{text}" for text in risky if not NEGATIVE_NUMBER.fullmatch(text)}

    guarded = table.rename(columns=safe(table.columns))
    for column in guarded.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = guarded[column].replace(safe(guarded[column].unique()))
    return guarded


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong while a file's content is taken apart is that file's fault."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} is missing. Copy the whole folder, or repeat the run.") from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{path} is damaged ({cause}). Copy it again, or repeat the run.") from None


def read_versioned(path: Path) -> dict[str, Any]:
    with reading(path):
        content = json.loads(path.read_bytes())
        if (found := content["format"]) not in READABLE_FORMATS:
            raise InputError(f"{unknown_format(path, found, FORMAT)}.")
    return content
