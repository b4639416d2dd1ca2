"""The meaning of table cells, as people and spreadsheets spell them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UserError

_MISSING = frozenset(["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", ".", "?"])
_DASHES = frozenset(["-", "--", "\N{EN DASH}", "\N{EM DASH}"])
_USUALLY_MISSING = _MISSING | set(map(str.upper, _MISSING)) | _DASHES
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(\D|$))")


class NotNumeric(UserError):
    """Cells that are neither numbers nor missing, by their position in the list given."""

    def __init__(self, positions: Sequence[int], ambiguous: bool = False) -> None:
        doubt = "ambiguous, as its separator may mark decimals or thousands"
        super().__init__(doubt if ambiguous else "not a number")
        self.positions, self.ambiguous = positions, ambiguous


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def spelling_key(text: str) -> str:
    """What spellings of one header or label share: `AD` and `ad `, or `1` and `1.0`."""
    return re.sub(r"(?<=\d)[.,]0+$", "", " ".join(text.split()).casefold())


def one_spelling(cells: Sequence[str]) -> list[str]:
    """Each cell as its value is most often spelled, or empty if it is missing."""
    counts = Counter(cells)
    commonest: dict[str, str] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        commonest.setdefault(spelling_key(cell), "" if is_missing(cell) else cell)
    respelled = {cell: commonest[spelling_key(cell)] for cell in counts}
    return [respelled[cell] for cell in cells]


def parse_numbers(cells: Sequence[str], width: int = 1) -> Array:
    """Floats with NaN for missing, from the cells of `width` columns, row after row."""
    if (numbers := _plain_numbers(cells)) is not None:
        return numbers
    cells = [_SPACED_THOUSANDS.sub("", cell).replace("\N{MINUS SIGN}", "-") for cell in cells]
    evidence = list(map(_evidence, cells))
    in_table = set(evidence) & {".", ","}
    marks = [_decimal_mark(cells[c::width], evidence[c::width], in_table) for c in range(width)]
    if doubtful := [n for n, e in enumerate(evidence) if "?" in e and not marks[n % width]]:
        raise NotNumeric(doubtful, ambiguous=True)
    parsed = [_parse(cell, marks[n % width] or ".") for n, cell in enumerate(cells)]
    if bad := [position for position, number in enumerate(parsed) if number is None]:
        raise NotNumeric(bad)
    return np.array(parsed, dtype=float)


def _plain_numbers(cells: Sequence[str]) -> Array | None:
    """None unless the table has no mark, or one that some cell proves to be the decimal one."""
    filled = [cell not in _USUALLY_MISSING for cell in cells]
    cells = list(compress(cells, filled))
    marks = set(filter("".join(cells).__contains__, ".,_"))
    if len(marks) > 1 or (marks and marks.isdisjoint(map(_evidence, cells))):
        return None
    dotted = (cell.replace(",", ".") for cell in cells) if "," in marks else cells
    numbers = np.full(len(filled), np.nan)
    try:
        numbers[np.array(filled, bool)] = np.fromiter(map(float, dotted), float)
    except ValueError:
        return None
    return None if np.isinf(numbers).any() else numbers


def _evidence(cell: str) -> str:
    """The decimal mark that a cell proves; `.?` for 1.234, `,?` for 1,234; or nothing."""
    last = max(cell.rfind("."), cell.rfind(","))
    if last < 0 or is_missing(cell) or not _NUMBER.fullmatch(cell):
        return ""
    mark = cell[last]
    if not _GROUPED[mark].fullmatch(cell):
        return mark
    return _OTHER_MARK[mark] if cell.count(mark) > 1 else f"{mark}?"


def _decimal_mark(cells: Sequence[str], evidence: Sequence[str], in_table: set[str]) -> str:
    """A column's own cells decide, else the table's. Empty if it cannot be told."""
    counts = Counter(evidence)
    if counts["."] or counts[","] or not (counts[".?"] or counts[",?"]):
        return "," if counts[","] > counts["."] else "."
    seen = "," if counts[",?"] else "."
    if in_table == {seen}:
        return seen
    # Beside 987, the cell 1.125 is surely over a thousand. Beside 2.512 it may well not be.
    beside_hundreds = any(re.fullmatch(r"[+-]?\d{3}", cell) for cell in cells)
    if in_table == {_OTHER_MARK[seen]}:
        return _OTHER_MARK[seen] if beside_hundreds else ""
    return "." if seen == "." and not beside_hundreds and not in_table else ""


def _parse(cell: str, decimal: str) -> float | None:
    if is_missing(cell) or cell in _DASHES:
        return math.nan
    thousands = _OTHER_MARK[decimal]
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
