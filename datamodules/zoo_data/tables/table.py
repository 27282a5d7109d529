"""The one reader for tables that people type: it finds the header and reads text, numbers and times."""

import math
import re
import sys
import unicodedata
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from zoo_data.errors import InputError
from zoo_data.tables.sheets import Sheet, read_sheets

# "none" is left out on purpose: among pain ratings it may well mean 0.
MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?", "-", "\u2013", "\u2014"})
NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
SURELY_THOUSANDS = re.compile(r"[1-9]\d{0,2}([\s'\u2019]|,(?=.*\.)|\.(?=.*,))\d{3}(\1\d{3})*([.,]\d+)?")
SUMMARY = re.compile(r"\s*((grand )?totals?|sum|mean|average):?\s*", re.IGNORECASE)
CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
HEADER_WITH_NOTE = re.compile(r"(.+?)[(\[]([^()\[\]]*)[)\]]\W*", re.DOTALL)
SECONDS_PER_UNIT = {
    **dict.fromkeys(["", "s", "sec", "secs", "second", "seconds", "ss_ms", "ss_msec"], 1.0),
    **{clock + rest: 1.0 for clock in ["m_ss", "mm_ss", "h_mm_ss", "hh_mm_ss"] for rest in ["", "_ms", "_fff"]},
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 0.001),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
}
BLOCK_CELLS, FEWEST_BLOCK_ROWS = 50_000, 32
MAX_CELLS = 2**28  # only rows far shorter than their header fit more into a file
PADDING = " \t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\ufeff"


def is_missing(text: str) -> bool:
    return text.casefold() in MISSING


def parse_number(text: str) -> float:
    """Read a finite number with a decimal point or comma. Raise `ValueError` on anything else."""
    if grouped := SURELY_THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    if NUMBER.fullmatch(text):
        value = float(text.replace(",", ".").replace("\u2212", "-"))
        if math.isfinite(value):
            return value
    raise ValueError(f"{text!r} is not a number")


def parse_seconds(text: str) -> float:
    """Read seconds or `[h:]mm:ss[.f]`. Raise `ValueError` on anything else."""
    if clock := CLOCK.fullmatch(text.strip()):
        hours, minutes, seconds = clock.groups("0")
        return float(hours) * 3600 + float(minutes) * 60 + parse_number(seconds)
    return parse_number(text.strip())


@lru_cache(maxsize=4096)
def normalise(header: str) -> str:
    """The name of a column, however it was typed: "Frame Labels " is `frame_labels`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", header).casefold()))


def _shows_decimal(cell: str, mark: str) -> bool:
    return cell.rstrip("0123456789").endswith(mark) and not MAYBE_THOUSANDS.fullmatch(cell)


def _key(name: str) -> str:
    return re.sub(r"(?<!\d)_|_(?!\d)", "", normalise(name))  # d_1_11 is not d_11_1


def _name_and_note(header: str) -> tuple[str, str]:
    match = HEADER_WITH_NOTE.fullmatch(header)
    return (normalise(match[1]), normalise(match[2])) if match else (normalise(header), "")


def _positions(headers: Sequence[str]) -> dict[str, list[int]]:
    """Where each name is. "Start (s)" also answers to `start`, unless a column is called just that."""
    exact: dict[str, list[int]] = {}
    short: dict[str, list[int]] = {}
    for position, header in enumerate(headers):
        exact.setdefault(_key(header), []).append(position)
        short.setdefault(_key(_name_and_note(header)[0]), []).append(position)
    return short | exact


class Table:
    """The rows below a header, as text. Look columns up in any spelling; `index` counts these rows from 0.

    Attributes:
        columns: The normalised headers, in order and without their notes in brackets.
        headers: The headers as typed, for messages.
        row_numbers: For each row, the number that a spreadsheet shows beside it.
    """

    def __init__(self, path: Path, sheet: Sheet, header_row: int) -> None:
        self.path = path
        self._doubts = sheet.doubts
        self._usual_decimal_mark = "," if sheet.delimiter == ";" else "."
        self._headers = sheet.top[header_row]
        self._positions = _positions(self._headers)
        self.headers = tuple(header.strip() for header in self._headers if header.strip())
        self.columns = tuple(name for header in self._headers if (name := _name_and_note(header)[0]))
        self.row_numbers = array("l")
        # A block of rows holds one string for each column. A string for each cell takes ten times the memory.
        self._blocks: list[list[str]] = []
        rows, size = self._filled_rows(sheet, header_row), max(BLOCK_CELLS // len(self._headers), FEWEST_BLOCK_ROWS)
        while block := list(islice(rows, size)):
            self._blocks.append(list(map("\0".join, zip(*block, strict=True))))
            if len(self) * len(self._headers) > MAX_CELLS:
                raise InputError(f"{path} has over {MAX_CELLS:,} cells, the limit for a table. Remove unused columns.")

    def _filled_rows(self, sheet: Sheet, header_row: int) -> Iterator[list[str]]:
        """Each as wide as the header, and without the totals that close the table."""
        width, waiting = len(self._headers), []
        for numbered in islice(enumerate(sheet.rows(), 1), header_row + 1, None):
            if numbered[1] == self._headers or not "".join(numbered[1]).strip(PADDING):  # joined files repeat it
                continue
            waiting.append(numbered)
            if SUMMARY.fullmatch(next(filter(None, numbered[1]))):
                continue
            for number, row in waiting:
                self.row_numbers.append(number)
                if len(row) > width and sheet.delimiter and "".join(row[width:]).strip(PADDING):
                    raise InputError(
                        f"{self.where(len(self) - 1)} has {len(row)} cells, but the header has {width}. If a cell "
                        f"holds a {sheet.delimiter!r}, put it in quotes; otherwise name the extra column."
                    )
                yield row if len(row) == width else (row + [""] * width)[:width]
            waiting.clear()

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, column: str) -> bool:
        return _key(column) in self._positions

    def where(self, *indices: int) -> str:
        """Locate rows for a message, as in "ratings.csv, rows 4 and 9"."""
        numbers = " and ".join(str(self.row_numbers[index]) for index in sorted(indices))
        return f"{self.path}, {'rows' if len(indices) > 1 else 'row'} {numbers}"

    def error(self, index: int, column: str, problem: str) -> InputError:
        """An error about one cell. `problem` follows its value: "is negative. Count from 0."."""
        cell = self._cells(self._position(column))[index]
        return InputError(
            f"{self.where(index)}, column '{column}': {repr(cell[:80]) if cell else 'the cell'} {problem}"
        )

    def text(self, column: str) -> list[str]:
        """A column's cells without padding. A column that the table lacks is all empty."""
        if column not in self:
            return [""] * len(self)
        position = self._position(column)
        if self._doubts:
            for index, number in enumerate(self.row_numbers):
                if doubt := self._doubts.get((number - 1, position)):
                    raise self.error(index, column, doubt)
        return self._cells(position)

    def numbers(self, column: str) -> np.ndarray:
        """A column as floats, with NaN where it is empty or says n/a."""
        return self._floats(column, parse_number, "is not a number. Write one, such as 3 or 2.5, or nothing.")

    def seconds(self, column: str, unit: str | None = None) -> np.ndarray:
        """A column of seconds or `[h:]mm:ss` as floats. The unit is by default the header's, as in "Time (ms)"."""
        problem = (
            "is not a time. Write seconds (90.5) or [h:]mm:ss (1:30.5) into the video, "
            "or rename the column if it means something else."
        )
        values = self._floats(column, parse_seconds, problem)
        header = self._headers[self._position(column)] if column in self else ""
        factor = SECONDS_PER_UNIT.get(_name_and_note(header)[1] if unit is None else unit)
        if factor is None or (factor != 1 and ":" in "".join(self.text(column))):
            raise InputError(
                f"{self.path}: the unit of the column '{header}' is unclear. End its name with '(s)' and write "
                "seconds or [h:]mm:ss, or with '(min)' or '(ms)' and write numbers."
            )
        return values * factor

    def labels(self, column: str) -> list[float | str | None]:
        """A column of numbers or else of class names, with None where there is no label."""
        cells = self.text(column)
        if any(NUMBER.fullmatch(cell) for cell in cells):
            problem = "is text among numbers. Write a number or nothing, or use names in every row."
            values = self._floats(column, parse_number, problem)
            return [None if math.isnan(value) else value for value in values.tolist()]
        spellings: dict[str, float | str | None] = dict.fromkeys(MISSING - {"-"} if "+" in cells else MISSING)
        for cell, _ in Counter(sorted(cells)).most_common():  # "pd" and "PD" are one class
            spellings.setdefault(cell.casefold(), cell)
        return [spellings[cell.casefold()] for cell in cells]

    def other_columns(self, known: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
        """The header and cells of every column but these. One without a header is called by its number."""
        skipped = {position for name in known for position in self._positions.get(_key(name), ())}
        for position, header in enumerate(self._headers):
            if position not in skipped:
                yield header.strip() or f"column {position + 1}", self._cells(position)

    def _cells(self, position: int) -> list[str]:
        cells = (cell for block in self._blocks for cell in block[position].split("\0"))
        return [sys.intern(cell.strip(PADDING)) for cell in cells]  # most repeat, and so share one string

    def _position(self, column: str) -> int:
        first, *others = self._positions[_key(column)]
        for other in others:
            if self._cells(other) != self._cells(first):
                raise InputError(
                    f"{self.path}: columns {first + 1} and {other + 1} are both called '{column}', "
                    "and they differ. Rename or remove one."
                )
        return first

    def _floats(self, column: str, parse: Callable[[str], float], problem: str) -> np.ndarray:
        cells = self.text(column)
        joined = "\n".join(cells)
        self._refuse_thousands(column, cells, {mark for mark in ".," if mark in joined})
        if "_" not in joined:  # Python reads 1_0 as ten
            try:
                values = np.array(joined.replace(",", ".").split("\n") if "," in joined else cells, float)
                if len(values) == len(cells) and np.isfinite(values).all():
                    return values
            except ValueError:
                pass
        parsed = dict.fromkeys(cells, math.nan)
        for cell in parsed:
            try:
                parsed[cell] = math.nan if is_missing(cell) else parse(cell)
            except ValueError:
                raise self.error(cells.index(cell), column, problem) from None
        return np.array([parsed[cell] for cell in cells], float)

    def _refuse_thousands(self, column: str, cells: list[str], marks: set[str]) -> None:
        """1,200 is 1.2 only if another cell, such as 0,5, or the kind of file makes the comma decimal."""
        decimal = {mark for mark in marks if any(_shows_decimal(cell, mark) for cell in cells)}
        for mark in marks - (decimal or {self._usual_decimal_mark}):
            for index, cell in enumerate(cells):
                if mark in cell and MAYBE_THOUSANDS.fullmatch(cell):
                    whole, fraction = cell.replace(mark, ""), parse_number(cell)
                    problem = f"could mean {whole} or {fraction:g}. Write {whole}, or {cell}0."
                    raise self.error(index, column, problem)


def read_table(path: Path, required: Sequence[str | tuple[str, ...]]) -> Table:
    """Read a CSV or xlsx table. Its header is the first row with all `required` columns.

    Args:
        path: The file.
        required: Column names. A tuple is met by any one of its names.
    """
    choices = [(names,) if isinstance(names, str) else names for names in required]
    matches: list[tuple[Sheet, int]] = []
    closest: list[str] = []
    closest_rank, lacking = (0, 0), choices
    for sheet in read_sheets(path):
        for index, row in enumerate(sheet.top):
            positions = _positions(row)
            absent = [names for names in choices if not any(_key(name) in positions for name in names)]
            if not absent:
                if sheet.delimiter:
                    return Table(path, sheet, index)
                matches.append((sheet, index))
                break
            filled = [cell.strip() for cell in row if cell.strip()]
            if (rank := (len(choices) - len(absent), len(filled))) > closest_rank:
                closest, closest_rank, lacking = filled, rank, absent
    if len(matches) == 1:
        return Table(path, *matches[0])
    if matches:
        sheets = " and ".join(repr(sheet.name) for sheet, _ in matches)
        raise InputError(
            f"{path}: the sheets {sheets} could each be the table. Put all rows on one, or hide the others."
        )
    wanted = " and no column ".join(" or ".join(map(repr, names)) for names in lacking)
    if not closest:
        raise InputError(f"{path} is empty: it has no column {wanted}. Add a header and rows.")
    raise InputError(
        f"{path} has no column {wanted}. Add or rename it in the header, which seems to be: {', '.join(closest)[:200]}"
    )
