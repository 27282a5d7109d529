"""Turn a CSV file or a workbook into rows of text. `tables` finds the header and gives the cells meaning."""

import csv
import datetime
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from zoo_data.errors import InputError

MAX_ROWS = 2_000_000
MAX_BYTES = 256 * 2**20
MAX_WORKBOOK_BYTES = 128 * 2**20  # unpacked
MAX_LINE = 2**22  # characters
HEADER_SEARCH_ROWS = 100
HEADER_SEARCH_CHARACTERS = 100_000
NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # the latter stand for bytes that are not UTF-8
DELIMITERS = ",;\t|"
SAVE_AS = 'Save it as "CSV UTF-8" or as .xlsx.'


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, or one way to split a text file. Only `top` has been read so far."""

    top: list[list[str]]
    rows: Callable[[], Iterable[list[str]]]
    name: str | None = None
    delimiter: str | None = None
    doubts: dict[tuple[int, int], str] = field(default_factory=dict)  # (row, column) from 0 -> what is wrong


def read_sheets(path: Path) -> Iterator[Sheet]:
    """A workbook's visible sheets, or a text file split by each delimiter, the likeliest first."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, the limit for a table. Split it up.")
        with path.open("rb") as file:
            zipped = file.read(4) == b"PK\3\4"
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Name a CSV or .xlsx file.") from None
    return iter(_workbook_sheets(path)) if zipped else _text_sheets(path)


def _text_sheets(path: Path) -> Iterator[Sheet]:
    start, length = [], 0
    for line in _lines(path):
        start.append(line)
        if (length := length + len(line)) > HEADER_SEARCH_CHARACTERS:
            break
    for delimiter in sorted(DELIMITERS, key="".join(start).count, reverse=True):
        top: list[list[str]] = []
        with suppress(csv.Error):  # the wrong delimiter makes one overlong cell of a wide row
            top.extend(islice(csv.reader(start, delimiter=delimiter, skipinitialspace=True), HEADER_SEARCH_ROWS))
        yield Sheet(top, partial(_split, path, delimiter), delimiter=delimiter)


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE), ""), 1):
            if ("\0" in line or not line.isascii()) and NOT_TEXT.search(line):
                raise InputError(f"{path} is not UTF-8 text (see line {number}) or a workbook. {SAVE_AS}")
            if number > MAX_ROWS + 1:
                raise InputError(f"{path} has over {MAX_ROWS:,} rows, the limit for a table. Split it up.")
            if len(line) == MAX_LINE:
                raise InputError(f"{path}, line {number} is over {MAX_LINE >> 20} MB, the limit for a row. {SAVE_AS}")
            yield line


def _split(path: Path, delimiter: str) -> Iterator[list[str]]:
    # Strictly, or one stray quote would swallow the rows below it. Padding after a quote is harmless.
    padded = re.compile(rf'" +(?=[{delimiter}\r\n]|$)')
    lines = (padded.sub('"', line) if '" ' in line else line for line in _lines(path))
    number = 1
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield row
            number += 1
    except csv.Error:
        raise InputError(
            f"{path}, row {number}: a cell opens with a quotation mark but does not end with one. "
            "Remove the mark, or close it at the end of the cell."
        ) from None


def _workbook_sheets(path: Path) -> list[Sheet]:
    import openpyxl  # slow to import, and most tables are CSV

    try:
        # The warnings are about styles and drop-downs that it skips.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) <= MAX_WORKBOOK_BYTES:
                workbook = openpyxl.load_workbook(file, read_only=True)
                return [_read_sheet(sheet) for sheet in workbook if sheet.sheet_state == "visible"]
    except Exception as error:  # a damaged file surfaces as whatever the zip or XML parser raises
        raise InputError(f"{path} is damaged, or is not an .xlsx workbook. {SAVE_AS}") from error
    raise InputError(
        f'{path} unpacks to over {MAX_WORKBOOK_BYTES >> 20} MB, the limit for a workbook. Save it as "CSV UTF-8".'
    )


def _parser(sheet: Any, *, results: bool) -> Any:
    """What `iter_rows` uses, which itself hides merged cells and makes up every empty cell of a formatted area."""
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    formats = book.epoch, book._date_formats, book._timedelta_formats
    return WorkSheetParser(sheet._get_source(), sheet._shared_strings, results, *formats)


def _read_sheet(sheet: Any) -> Sheet:
    from openpyxl.cell.read_only import ReadOnlyCell

    rows: list[list[str]] = []
    doubts: dict[tuple[int, int], str] = {}

    def put(row: int, column: int, text: str) -> None:
        rows.extend([] for _ in range(row + 1 - len(rows)))
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = text

    # openpyxl gives formulas or their results, never both, and only the first tells empty from uncomputed.
    parser, results = _parser(sheet, results=False), _parser(sheet, results=True).parse()
    for number, cells in parser.parse():
        has_formulas = any(typed["data_type"] == "f" for typed in cells)
        computed = next(own for at, own in results if at == number) if has_formulas else cells
        for typed, result in zip(cells, computed, strict=True):
            if typed["value"] is not None:
                place = typed["row"] - 1, typed["column"] - 1
                text, doubt = _read_cell(typed["value"], ReadOnlyCell(sheet, **result))
                put(*place, text)
                if doubt:
                    doubts[place] = doubt
    # Downwards only: what is merged across is a title.
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        first, column = merged.min_row - 1, merged.min_col - 1
        for row in range(first + 1, min(merged.max_row, len(rows))):
            put(row, column, "".join(rows[first][column : column + 1]))
    return Sheet(rows[:HEADER_SEARCH_ROWS], lambda: rows, name=sheet.title, doubts=doubts)


def _read_cell(typed: object, cell: Any) -> tuple[str, str]:
    """Its text, and what is wrong with it if anything is."""
    if cell.value is None:
        doubt = "is a formula with no stored result. Open the file in a spreadsheet and save it."
        return (str(typed), doubt) if cell.data_type == "n" else ("", "")
    if (seconds := _clock_seconds(cell.value)) is None:
        return _as_text(cell), ""
    minutes, rest = divmod(round(seconds, 3), 60)
    text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:06.3f}".removesuffix(".000")
    doubt = (
        "is how the spreadsheet stored this time: it takes a typed 10:00 for ten hours. "
        "Type seconds (600) or all three parts (0:10:00) in a cell formatted as text or h:mm:ss."
    )
    return text, doubt if _may_mean_minutes(seconds, cell.number_format) else ""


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
