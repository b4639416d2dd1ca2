"""The meaning of table cells, as people and spreadsheets spell them."""

import math
import re
from collections.abc import Sequence

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UserError

_MISSING = frozenset(["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", ".", "?"])
_DASHES = frozenset(["-", "--", "\N{EN DASH}", "\N{EM DASH}"])
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(\D|$))")


class NotNumeric(UserError):
    """Cells that are neither numbers nor missing, by their position in the list given."""

    def __init__(self, positions: Sequence[int], cause: str) -> None:
        super().__init__(cause)
        self.positions = positions


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def spelling_key(text: str) -> str:
    """What spellings of one header or label share: `AD` and `ad `, or `1` and `1.0`."""
    return re.sub(r"(?<=\d)[.,]0+$", "", " ".join(text.split()).casefold())


def parse_numbers(cells: Sequence[str]) -> Array:
    """Floats with NaN for missing. The cells share one decimal mark, so pass a whole table."""
    try:
        numbers = np.array([float(cell or "nan") for cell in cells])
        if not np.isinf(numbers).any() and "_" not in "".join(cells):
            return numbers
    except ValueError:
        pass
    cells = [_SPACED_THOUSANDS.sub("", cell).replace("\N{MINUS SIGN}", "-") for cell in cells]
    decimal = _decimal_mark(cells)
    parsed = [_parse(cell, decimal) for cell in cells]
    if bad := [position for position, number in enumerate(parsed) if number is None]:
        raise NotNumeric(bad, "not a number")
    return np.array(parsed, dtype=float)


def _decimal_mark(cells: Sequence[str]) -> str:
    votes = {".": 0, ",": 0}
    doubtful = []
    for position, cell in enumerate(cells):
        last = max(cell.rfind("."), cell.rfind(","))
        if last < 0 or not _NUMBER.fullmatch(cell):
            continue
        if not _GROUPED[cell[last]].fullmatch(cell):
            votes[cell[last]] += 1
        elif cell.count(cell[last]) > 1:
            votes["." if cell[last] == "," else ","] += 1
        elif cell[last] == ",":
            doubtful.append(position)
    if doubtful and not any(votes.values()):
        raise NotNumeric(doubtful, "ambiguous, as the comma may mark decimals or thousands")
    return max(votes, key=votes.__getitem__)


def _parse(cell: str, decimal: str) -> float | None:
    if is_missing(cell) or cell in _DASHES:
        return math.nan
    thousands = "," if decimal == "." else "."
    whole, mark, fraction = cell.partition(decimal)
    if _GROUPED[thousands].fullmatch(whole):
        whole = whole.replace(thousands, "")
    if not _NUMBER.fullmatch(cell) or thousands in whole + fraction:
        return None
    try:
        number = float(whole + ("." if mark else "") + fraction)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
