"""Tables with a row per volume, as text or a DPARSF .mat file. They may have no header."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from neurofuse.data import Array
from neurofuse.errors import UnusableScan, UserError
from neurofuse.io.cells import NotNumeric, is_missing, parse_numbers
from neurofuse.io.text import read_text

_MAT_VARIABLE = "ROISignals"
_INFINITE = frozenset(["Inf", "-Inf", "inf", "-inf"])
_NUMBER_LIKE = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]+([eE][-+]?\d+)?")
_SPACE_BETWEEN_CELLS = re.compile(r"[^,\s] +[^,\s]")


@dataclass(frozen=True)
class Series:
    """Cells as text, so that columns which nobody uses may hold anything."""

    path: Path
    header: Sequence[str] | None
    """None if the first row is all numbers: only the caller can tell codes from signals."""
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    """Each row's number in the file, for messages."""

    def __post_init__(self) -> None:
        if len(self.rows) < 2:
            raise UnusableScan(f"{self.path.name} holds no time series: it has under two rows.")

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def under_first_row(self) -> "Series":
        return Series(self.path, self.rows[0], self.rows[1:], self.lines[1:])

    def describe(self, column: int) -> str:
        return f"column '{self.header[column]}'" if self.header else f"column {column + 1}"

    def numbers(self, columns: Sequence[int]) -> Array:
        """These columns as a matrix, with NaN where a value is missing or infinite."""
        cells = [row[column] for row in self.rows for column in columns]
        try:
            numbers = parse_numbers(["" if cell in _INFINITE else cell for cell in cells])
        except NotNumeric as error:
            row, column = divmod(error.positions[0], len(columns))
            raise UnusableScan(
                f"{self.path.name}: {self.describe(columns[column])} holds "
                f"'{cells[error.positions[0]][:40]}' on line {self.lines[row]}: {error}."
            ) from None
        return numbers.reshape(len(self.rows), len(columns))


def whole_number(cell: str) -> int | None:
    """The integer that `2001`, `2001,0` or `2.001e+03` spells, if any."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


def read_series(path: Path) -> Series:
    path.stat()  # A file that has vanished is a passing fault, and must exclude nobody.
    if path.suffix.lower() == ".mat":
        return _read_mat(path)
    try:
        return _parse(path, read_text(path))
    except UserError as error:
        raise UnusableScan(*error.problems) from None
    except csv.Error as error:
        raise UnusableScan(f"{path.name} is not a valid table ({error}).") from None


def _parse(path: Path, text: str) -> Series:
    comments: list[str] = []
    body: dict[int, str] = {}
    for number, line in enumerate(text.splitlines(), start=1):
        if line.lstrip(' "').startswith("#") and not is_missing(line.lstrip(' "')[:4]):
            comments += [] if body else [line.replace("#", "")]
        # A row of bare separators amid the data is a volume without values, so it stays.
        elif line.strip(" " if body else " \t,;|"):
            body[number] = line
    while body and not body[last := next(reversed(body))].strip(" \t,;|"):
        del body[last]
    if not body:
        raise UnusableScan(f"{path.name} holds no time series: it has no rows.")

    separator = _separator(body[last])
    rows = [_split(line, separator) for line in body.values()]
    named = any(map(_is_name, rows[0]))
    if not any(row[-1] for row in rows[named:]):  # MATLAB ends each line with a separator.
        width = len(rows[0]) - (not rows[0][-1])
        rows = [row[:-1] if row[width:] == [""] else row for row in rows]
    for number, row in zip(body, rows, strict=True):
        if len(row) != len(rows[0]):
            raise UnusableScan(
                f"{path.name} has {len(row)} cells on line {number} but {len(rows[0])} on its "
                "first row. Check that the file is whole."
            )
    if header := _header_among(comments, separator, rows[0]):
        return Series(path, header, rows, list(body))
    table = Series(path, None, rows, list(body))
    return table.under_first_row() if named else table


def _separator(data_line: str) -> str:
    for separator in "\t;|":
        if separator in data_line:
            return separator
    return " " if _SPACE_BETWEEN_CELLS.search(data_line) or "," not in data_line else ","


def _split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells] or [""]


def _is_name(cell: str) -> bool:
    return not (is_missing(cell) or cell in _INFINITE or _NUMBER_LIKE.fullmatch(cell))


def _header_among(
    comments: Sequence[str], separator: str, first_row: list[str]
) -> list[str] | None:
    """The last `#` line with a label for each column, unless the first row is a header itself."""
    if sum(map(_is_name, first_row)) > len(first_row) / 2:
        return None
    for comment in reversed(comments):
        for mark in (separator, " ", ",", "\t"):
            if len(labels := _split(comment.rstrip(f" {mark}"), mark)) == len(first_row):
                return labels
    return None


def _read_mat(path: Path) -> Series:
    from scipy.io import loadmat

    content = io.BytesIO(path.read_bytes())
    try:
        variables = loadmat(content)
    except MemoryError:
        raise
    except Exception as error:  # Damage shows as almost any type, and the disk is not involved.
        raise UnusableScan(
            f"{path.name} is not a readable MATLAB file ({error}). Save it with -v7, or as text."
        ) from None
    if "ROICorrelation" in "".join(variables) and _MAT_VARIABLE not in variables:
        raise UnusableScan(f"{path.name} is a correlation matrix. Name the ROISignals file.")
    signals = variables.get(_MAT_VARIABLE)
    if signals is None or signals.ndim != 2 or signals.dtype.kind not in "iuf":
        raise UnusableScan(f"{path.name} has no matrix of numbers named {_MAT_VARIABLE}.")
    rows = [list(map(repr, row)) for row in signals.tolist()]
    return Series(path, None, rows, range(1, len(rows) + 1))
