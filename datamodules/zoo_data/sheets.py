"""Turn a CSV file or a workbook into rows of text. `tables` finds the header and gives the cells meaning."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from zoo_data.errors import InputError

MAX_ROWS = 2_000_000
MAX_BYTES = 256 * 2**20
MAX_WORKBOOK_BYTES = 128 * 2**20  # unpacked; in memory a workbook is ten times that
HEADER_SEARCH_ROWS = 100
DELIMITERS = ",;\t|"
SAVE_AS = 'Save it as "CSV UTF-8" or as .xlsx.'


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, or one way to split a text file. Only `top` has been read so far."""

    top: list[list[str]]
    rows: Callable[[], list[list[str]]]
    name: str | None = None
    delimiter: str | None = None
    doubts: dict[tuple[int, int], str] = field(default_factory=dict)  # (row, column) from 0 -> what is wrong


def read_sheets(path: Path) -> Iterator[Sheet]:
    """A workbook's visible sheets, or a text file split by each delimiter, the likeliest first."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, the limit for a table. Split it up.")
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Name a CSV or .xlsx file.") from None
    return _workbook_sheets(path, content) if content.startswith(b"PK\3\4") else _text_sheets(path, content)


def _text_sheets(path: Path, content: bytes) -> Iterator[Sheet]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text (see line {line}) or a workbook. {SAVE_AS}") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text or a workbook. {SAVE_AS}")
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + 1:
        raise InputError(f"{path} has over {MAX_ROWS:,} rows, the limit for a table. Split it up.")
    start = text[:100_000]
    for delimiter in sorted(DELIMITERS, key=start.count, reverse=True):
        lines = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
        top = list(islice(lines, HEADER_SEARCH_ROWS))
        yield Sheet(top, partial(_split, path, text, delimiter), delimiter=delimiter)


def _split(path: Path, text: str, delimiter: str) -> list[list[str]]:
    # Strictly, or one stray quote would swallow the rows below it. Padding after a quote is harmless.
    text = re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', text)
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(lines)
    except csv.Error:
        raise InputError(
            f"{path}, row {len(rows) + 1}: a cell opens with a quotation mark but does not end with one. "
            "Remove the mark, or close it at the end of the cell."
        ) from None
    return rows


def _workbook_sheets(path: Path, content: bytes) -> Iterator[Sheet]:
    workbook = _open_workbook(path, content, results=False)
    # openpyxl gives formulas or their results, never both, and only the first tells empty from uncomputed.
    has_formulas = any(cell.data_type == "f" for sheet in workbook for cell in _cells(sheet))
    results = _open_workbook(path, content, results=True) if has_formulas else workbook
    for sheet in workbook:
        if sheet.sheet_state == "visible":
            yield _read_sheet(sheet, results[sheet.title])


def _open_workbook(path: Path, content: bytes, *, results: bool) -> Any:
    import openpyxl  # slow to import, and most tables are CSV

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked <= MAX_WORKBOOK_BYTES:
            with warnings.catch_warnings(action="ignore"):  # about styles and drop-downs that it skips
                return openpyxl.load_workbook(io.BytesIO(content), data_only=results)
    except Exception as error:  # a damaged file surfaces as whatever the zip or XML parser raises
        raise InputError(f"{path} is damaged, or is not an .xlsx workbook. {SAVE_AS}") from error
    raise InputError(
        f'{path} unpacks to over {MAX_WORKBOOK_BYTES >> 20} MB, the limit for a workbook. Save it as "CSV UTF-8".'
    )


def _cells(sheet: Any) -> Iterator[Any]:
    # `iter_rows` would create every empty cell up to the last one that was ever formatted.
    return (cell for cell in sheet._cells.values() if cell.value is not None)


def _read_sheet(sheet: Any, results: Any) -> Sheet:
    texts: dict[tuple[int, int], str] = {}
    doubts: dict[tuple[int, int], str] = {}
    for typed in _cells(sheet):
        place = typed.row - 1, typed.column - 1
        cell = results.cell(typed.row, typed.column)
        if cell.value is None and cell.data_type == "n":
            texts[place] = str(typed.value)
            doubts[place] = "is a formula with no stored result. Open the file in a spreadsheet and save it."
        elif (seconds := _clock_seconds(cell.value)) is not None:
            minutes, rest = divmod(round(seconds, 3), 60)
            texts[place] = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:06.3f}".removesuffix(".000")
            if _may_mean_minutes(seconds, cell.number_format):
                doubts[place] = (
                    "is how the spreadsheet stored this time: it takes a typed 10:00 for ten hours. "
                    "Type seconds (600) or all three parts (0:10:00) in a cell formatted as text or h:mm:ss."
                )
        elif cell.value is not None:
            texts[place] = _as_text(cell)
    last_row = max((row for row, _ in texts), default=-1)
    for merged in sheet.merged_cells.ranges:  # downwards only: what is merged across is a title
        first, column = merged.min_row - 1, merged.min_col - 1
        if (first, column) in texts:
            for row in range(first + 1, min(merged.max_row, last_row + 1)):
                texts[row, column] = texts[first, column]
    rows: list[list[str]] = [[] for _ in range(last_row + 1)]
    for (row, column), text in texts.items():
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = text
    return Sheet(rows[:HEADER_SEARCH_ROWS], lambda: rows, name=sheet.title, doubts=doubts)


def _as_text(cell: Any) -> str:
    if isinstance(cell.value, bool):
        return str(cell.value).upper()
    if not isinstance(cell.value, int | float):
        return str(cell.value).removesuffix(" 00:00:00") if cell.is_date else str(cell.value)
    if not float(cell.value).is_integer():
        return f"{cell.value:.15g}"
    shown_digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
    return str(int(cell.value)).zfill(shown_digits)


def _clock_seconds(value: object) -> float | None:
    if isinstance(value, datetime.time):
        return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return None


def _may_mean_minutes(seconds: float, number_format: str) -> bool:
    """A typed 10:00 gets the format h:mm, a typed 45:00 becomes 45:00:00, and mm:ss hides the hours."""
    shown = re.sub(r"\[\$.*?\]", "", number_format.lower())
    hides_hours = "h" not in shown and "[m" not in shown and "[s" not in shown
    return seconds >= (3600 if hides_hours else 24 * 3600) or (seconds > 0 and "s" not in shown)
