"""The tables in a folder, and which of their columns look like ids and labels."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from neurofuse.errors import UserError
from neurofuse.io.cells import is_missing, one_spelling
from neurofuse.io.tables import Table, headers_of, read_table

_MOST_TABLES, _MOST_ID_COLUMNS, _MOST_CLASSES = 20, 4, 8
_ID_NAME = re.compile(r"(?i)participant|subj|(^|[\W_]|pt|r)id$|code|name")
_LABEL_NAME = re.compile(r"(?i)diagnos|(^|[\W_])dx|group|label|class|status|condition")
_VISIT_NAME = re.compile(r"(?i)vis(it|code)|ses(sion)?(_id)?$|time_?point")
_CONTROL = re.compile(r"(?i)(cn|hc|nc|nl|ctl|ctrl|controls?|healthy.*|normal|young|no|0)$")


def tables_in(folder: Path) -> Iterator[Table]:
    """Those in the folder itself, else those one level down. participants.* comes first."""
    for depth in "*", "*/*":
        paths = [
            path
            for path in folder.glob(depth)
            if path.suffix.lower() in (".csv", ".tsv", ".xlsx") and path.name[0] not in ".~"
        ]
        for path in sorted(paths, key=lambda p: (p.stem != "participants", p))[:_MOST_TABLES]:
            with suppress(UserError):
                if header := headers_of(path):
                    yield read_table(path, header[0])
        if paths:
            return


def id_columns(table: Table) -> list[str]:
    """Those that are filled and nearly unique, the likeliest first."""
    counts = Counter(table.header)
    found = []
    for name in (name for name in table.names if counts[name] == 1):
        cells = [cell for cell in table.text(name) if not is_missing(cell)]
        is_measure = any(re.fullmatch(r"-?\d*[.,]\d+", cell) for cell in cells)
        least_share = 0.05 if _ID_NAME.search(name) and visit_column(table) else 0.8
        if len(set(cells)) >= least_share * len(table.rows) > 0 and not is_measure:
            found.append(name)
    counting = [str(number) for number in range(1, len(table.rows) + 1)]
    found.sort(key=lambda name: (not _ID_NAME.search(name), table.text(name) == counting))
    return found[:_MOST_ID_COLUMNS]


def visit_column(table: Table) -> str | None:
    return next(filter(_VISIT_NAME.match, table.names), None)


def label_columns(table: Table) -> dict[str, Counter[str]]:
    """Those with a few values, and how often each occurs."""
    found = {}
    for name in table.names:
        with suppress(UserError):
            counts = Counter(filter(None, one_spelling(table.text(name))))
            if 2 <= len(counts) <= min(_MOST_CLASSES, len(table.rows) / 2):
                found[name] = counts
    return found


def is_named_like_label(column: str) -> bool:
    return bool(_LABEL_NAME.search(column))


def control_label(labels: Counter[str]) -> str | None:
    return next((label for label in labels if _CONTROL.match(label)), None)
