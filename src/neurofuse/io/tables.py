"""Users' tables: CSV, TSV or xlsx, with named columns."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

from neurofuse.data import Array
from neurofuse.errors import UserError, collecting, listing, suggestion
from neurofuse.io.cells import NotNumeric, is_missing, parse_numbers, spelling_key
from neurofuse.io.text import read_text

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
        kept = [row for row, cell in enumerate(self.text(name)) if cell not in dropped]
        rows, lines = [self.rows[row] for row in kept], [self.lines[row] for row in kept]
        return Table(self.path, self.header, rows, lines)

    def ids(self, name: str) -> list[str]:
        """A column that must be filled and unique."""
        ids = self.text(name)
        problems = []
        if blank := [line for line, id_ in zip(self.lines, ids, strict=True) if is_missing(id_)]:
            problems.append(
                f"{self.path}: '{name}' is empty on row {listing(blank)}. "
                "Fill it in or remove the row."
            )
        counts = Counter(id_ for id_ in ids if not is_missing(id_))
        if repeated := [f"{id_} ({n} times)" for id_, n in counts.items() if n > 1]:
            problems.append(
                f"{self.path}: duplicate id in '{name}': {listing(repeated)}. "
                "Give each row its own id."
            )
        if problems:
            raise UserError(*problems)
        return ids

    def numbers(self, names: Sequence[str]) -> Array:
        """These columns as a matrix, with NaN for missing. Text is refused, never dropped."""
        positions = self.positions(names)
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
                "Write plain numbers such as 1234.5, with n/a for missing, or leave the column out."
                for name, examples in islice(by_column.items(), 10)
            ]
            raise UserError(*problems) from None


def read_table(path: Path, key: str) -> Table:
    """Read a table whose header is the first row that names the column `key`.

    Knowing one column settles both the separator and where any title ends.
    """
    wanted = spelling_key(key)
    widest: list[str] = []
    for rows, separator, ends_cleanly in _readings(path):
        numbered = enumerate(rows, start=1)
        try:
            for _, cells in islice(numbered, _HEADER_WITHIN_ROWS):
                row = [cell.strip() for cell in cells]
                if wanted in map(spelling_key, row) and sum(map(bool, row)) > 1:
                    return _table_under(path, row, list(numbered), separator, ends_cleanly)
                widest = max(widest, [cell for cell in row if cell], key=len)
        except csv.Error as error:
            raise UserError(f"{path} is not a valid table ({error}). Check its quotes.") from None
    hint = suggestion(key, widest) if len(widest) > 1 else "It holds no table."
    raise UserError(f"{path} has no column '{key}'. {hint}")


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
        row = [cell.strip() for cell in cells]
        if not any(row) or row == header:
            continue
        if separator and any("\n" in c and c.count(separator) >= width - 1 for c in cells):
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
        rows.append(row + [""] * (len(header) - len(row)))
        lines.append(line)
    return Table(path, header, rows, lines)


def _readings(path: Path) -> Iterator[tuple[Iterable[Sequence[str]], str, bool]]:
    """Each way to see the file as rows: a workbook's sheets, or text split by each separator.

    With the rows come the separator, and whether the last row is known to be complete.
    """
    if path.suffix.lower() in {".xlsx", ".xlsm"}:
        yield from ((sheet, "", True) for sheet in _sheets(path))
        return
    text = read_text(path)
    for separator in _SEPARATORS:
        rows = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        yield rows, separator, text.endswith(("\n", "\r"))


def _sheets(path: Path) -> list[list[list[str]]]:
    from openpyxl import load_workbook

    try:
        workbook = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (FileNotFoundError, PermissionError, BadZipFile, KeyError) as error:
        raise UserError(f"cannot read the workbook {path} ({error}). Check the file.") from None
    return [
        [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
        for sheet in workbook.worksheets
    ]
