"""A column of dates, in whichever one way it is written."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal

from neurofuse.errors import UserError, listing
from neurofuse.io.cells import is_missing

DateOrder = Literal["day_first", "month_first"]

_TIME_OF_DAY = re.compile(r"[ T_]\d\d?[:_]\d\d.*")
_PLAIN = (
    "%Y %m %d",
    "%Y%m%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d %b %y",
    "%d%b%Y",
    "%b %d %Y",
    "%B %d %Y",
)
_ORDERED = {"day_first": ("%d %m %Y", "%d %m %y"), "month_first": ("%m %d %Y", "%m %d %y")}


def parse_dates(cells: Sequence[str], order: DateOrder | None, where: str) -> list[date | None]:
    """None for missing. Whether days or months come first is never guessed."""
    written = {cell for cell in cells if not is_missing(cell)}
    plain = {cell: _parsed(cell, _PLAIN) for cell in written}
    readings = [
        {cell: day or _parsed(cell, _ORDERED[each]) for cell, day in plain.items()}
        for each in ([order] if order else _ORDERED)
    ]
    if not (complete := [reading for reading in readings if all(reading.values())]):
        faulty = min(([c for c in sorted(r) if not r[c]] for r in readings), key=len)
        raise UserError(f"{where}: {listing(faulty, 3)} is no date. Write dates as 2024-12-31.")
    if doubtful := sorted(cell for cell in written if complete[0][cell] != complete[-1][cell]):
        raise UserError(
            f"{where}: {doubtful[0]} could have the day or the month first. "
            "Set date_order to day_first or month_first."
        )
    return [complete[0].get(cell) for cell in cells]


def _parsed(cell: str, formats: Sequence[str]) -> date | None:
    text = re.sub(r"[-/., ]+", " ", _TIME_OF_DAY.sub("", cell)).strip()
    for each in formats:
        try:
            if each != "%Y%m%d" or len(text) == 8:  # It would read the serial 45123 as a date too.
                return datetime.strptime(text, each).date()
        except ValueError:
            continue
    return None
