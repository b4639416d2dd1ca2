"""Users' tables: CSV, TSV or xlsx, with named columns."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from pathlib import Path

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UserError, collecting, listing, suggestion
from neurofuse.io.cells import NotNumeric, is_missing, parse_numbers, spelling_key
from neurofuse.io.text import read_text
from neurofuse.io.workbooks import read_sheets

MOST_BYTES, MOST_CELLS = 500_000_000, 30_000_000
_SEPARATORS = "\t;,| "
_HEADER_WITHIN_ROWS = 50


@dataclass(frozen=True)
class Table:
    """Cells as text, without outer spaces. Columns are found by name in any letter case."""

    path: Path
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    """Each row's number in the file, for messages."""

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.header):
            positions[spelling_key(name)].append(position)
        return dict(positions)

    @property
    def names(self) -> list[str]:
        """The named columns. A column without a name holds row numbers, or nothing."""
        return [name for name in self.header if name]

    def has(self, name: str) -> bool:
        return spelling_key(name) in self._positions

    def position(self, name: str) -> int:
        alike = self._positions.get(spelling_key(name), [])
        found = [position for position in alike if self.header[position] == name] or alike
        if not found:
            raise UserError(f"{self.path} has no column '{name}'. {suggestion(name, self.names)}")
        if len(found) > 1:
            raise UserError(f"{self.path} has {len(found)} columns named '{name}'. Rename one.")
        return found[0]

    def positions(self, names: Iterable[str]) -> list[int]:
        problems: list[str] = []
        found = []
        for name in names:
            with collecting(problems):
                found.append(self.position(name))
        if problems:
            raise UserError(*problems)
        return found

    def text(self, name: str) -> list[str]:
        position = self.position(name)
        return [row[position] for row in self.rows]

    def without(self, name: str, values: Iterable[str]) -> "Table":
        """The rows whose cell in that column is none of these values."""
        dropped = set(values)
        return self.take([row for row, cell in enumerate(self.text(name)) if cell not in dropped])

    def take(self, kept: Sequence[int]) -> "Table":
        rows, lines = [self.rows[row] for row in kept], [self.lines[row] for row in kept]
        return Table(self.path, self.header, rows, lines)

    def ids(self, name: str) -> list[str]:
        """A column that must be filled and unique."""
        ids = self.text(name)
        if problems := self.id_problems(name, ids):
            raise UserError(*problems)
        return ids

    def id_problems(self, name: str, ids: Sequence[str]) -> list[str]:
        """Empty cells in that column, and repeats among the ids that its rows were given."""
        problems, filled = [], [not is_missing(cell) for cell in self.text(name)]
        if blank := [line for line, has_id in zip(self.lines, filled, strict=True) if not has_id]:
            problems.append(
                f"{self.path}: '{name}' is empty on row {listing(blank)}. "
                "Fill it in or remove the row."
            )
        counts = Counter(compress(ids, filled))
        if repeated := [f"{id_} ({n} times)" for id_, n in counts.items() if n > 1]:
            problems.append(
                f"{self.path}: duplicate id in '{name}': {listing(repeated)}. "
                "Give each row its own id or, for visits, name the `visit` or `date` column."
            )
        return problems

    def numbers(self, names: Sequence[str]) -> Array:
        """These columns as a matrix, with NaN for missing. Text is refused, never dropped."""
        if not (positions := self.positions(names)):
            return np.empty((len(self.rows), 0))
        cells = [row[position] for row in self.rows for position in positions]
        try:
            return parse_numbers(cells, len(names)).reshape(len(self.rows), len(names))
        except NotNumeric as error:
            by_column = defaultdict(list)
            for cell in error.positions:
                row, column = divmod(cell, len(names))
                by_column[names[column]].append(f"'{cells[cell]}' on row {self.lines[row]}")
            problems = [
                f"{self.path}: column '{name}' holds {listing(examples, 3)}: {error}. "
                "Write plain numbers such as 1234.5, with n/a for missing. "
                "If it is a category, name it under `categorical`."
                for name, examples in islice(by_column.items(), 10)
            ]
            raise UserError(*problems) from None


def read_table(path: Path, key: str, sheet: str | None = None, needs: Sequence[str] = ()) -> Table:
    """Read a table whose header is the first row that names the column `key`.

    Knowing one column settles both the separator and where any title ends. If several sheets of
    a workbook have it, the columns in `needs` choose between them.
    """
    if path.suffix.lower() in {".xls", ".ods", ".sav", ".numbers"}:
        raise UserError(f"{path} cannot be read. Save it as xlsx or CSV.")
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise _too_large(path)
    widest: list[str] = []
    for fewest in (2, 1):  # The key alone may be a title, so it is tried last.
        if path.suffix.lower() in {".xlsx", ".xlsm"}:
            table = _from_workbook(path, key, sheet, needs, widest, fewest)
        else:
            table = _from_text(path, key, widest, fewest=fewest)
        if table:
            return table
    hint = suggestion(key, widest) if len(widest) > 1 else "It holds no table."
    raise UserError(f"{path} has no column '{key}'. {hint}")


def headers_of(path: Path) -> list[str]:
    """The fullest of a table's first rows, for when no column is known."""
    widest: list[str] = []
    if path.suffix.lower() in {".xlsx", ".xlsm"}:
        _from_workbook(path, "\0", None, (), widest, 2)
    else:
        _from_text(path, "\0", widest, _SEPARATORS.strip(" "))
    return widest


def _from_text(
    path: Path, key: str, widest: list[str], separators: str = _SEPARATORS, fewest: int = 2
) -> Table | None:
    text = read_text(path)
    if max(map(text.count, _SEPARATORS.strip(" "))) + text.count("\n") > MOST_CELLS:
        raise _too_large(path)
    for separator in separators:
        rows = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        numbered = enumerate(rows, start=1)
        try:
            if header := _header_among(numbered, key, widest, fewest):
                return _table_under(path, header, list(numbered), separator, text[-1] in "\r\n")
        except csv.Error as error:
            raise UserError(f"{path} is not a valid table ({error}). Check its quotes.") from None
    return None


def _from_workbook(
    path: Path, key: str, sheet: str | None, needs: Sequence[str], widest: list[str], fewest: int
) -> Table | None:
    sheets = read_sheets(path, MOST_BYTES, MOST_CELLS)
    named = [name for name in sheets if not sheet or spelling_key(name) == spelling_key(sheet)]
    if sheet and not named:
        raise UserError(f"{path} has no sheet '{sheet}'. {suggestion(sheet, list(sheets))}")
    tables = {}
    for name in named:
        numbered = enumerate(sheets[name], start=1)
        if header := _header_among(numbered, key, widest, fewest):
            tables[name] = _table_under(path, header, list(numbered), "", whole=True)
    fitting = [name for name in tables if all(map(tables[name].has, needs))] or list(tables)
    if len(fitting) > 1:
        raise UserError(
            f"{path} has '{key}' on the sheets {listing(fitting)}. Choose with `sheet`."
        )
    return tables[fitting[0]] if fitting else None


def _header_among(
    numbered: Iterator[tuple[int, Sequence[str]]], key: str, widest: list[str], fewest: int
) -> list[str] | None:
    """Consume rows up to the one that names the key. `widest` keeps the fullest of the others."""
    for _, cells in islice(numbered, _HEADER_WITHIN_ROWS):
        filled = [cell.strip() for cell in cells if cell.strip()]
        if spelling_key(key) in map(spelling_key, filled) and len(filled) >= fewest:
            return [cell.strip() for cell in cells]
        if len(filled) > len(widest):
            widest[:] = filled
    return None


def _too_large(path: Path) -> UserError:
    return UserError(
        f"{path} is too large for a table: the limits are {MOST_BYTES:,} bytes and "
        f"{MOST_CELLS:,} cells. Keep only the rows and columns that the study needs."
    )


def _table_under(
    path: Path,
    header: list[str],
    body: list[tuple[int, Sequence[str]]],
    separator: str,
    whole: bool,
) -> Table:
    rows, lines = [], []
    width = max(position for position, name in enumerate(header, start=1) if name)
    for line, cells in body:
        row = list(map(str.strip, cells))
        if not any(row) or row == header:
            continue
        spans_lines = separator and "\n" in "".join(cells)
        if spans_lines and any("\n" in c and c.count(separator) >= width - 1 for c in cells):
            raise UserError(
                f'{path}: a quote (") on row {line} swallows the rows below it. Remove or close it.'
            )
        # A short row is only safe if no cell can have slipped, and the file was not cut off.
        unsafe = separator == " " or (line == body[-1][0] and not whole)
        if any(row[len(header) :]) or (len(row) < width and unsafe):
            raise UserError(
                f"{path}: row {line} has {len(row)} cells but the header has {len(header)}. "
                "Write n/a in empty cells, and quote any cell that holds the separator."
            )
        row += [""] * (len(header) - len(row))
        rows.append(row)
        lines.append(line)
    return Table(path, header, rows, lines)
