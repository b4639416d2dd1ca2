"""The participants' tables joined into one, and the rows of it that `where` keeps."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from neurofuse.cohort.ids import refuse_strangers
from neurofuse.config.participants import Bounds, Condition, JoinedTable, ParticipantsTable
from neurofuse.errors import UserError, collecting, listing
from neurofuse.io.cells import is_missing, spelling_key
from neurofuse.io.tables import Table, read_table


def joined_table(settings: ParticipantsTable, base: Path) -> Table:
    """A column that several tables have comes from the first."""
    needed = [] if settings.join else list(filter(None, [settings.label]))
    table = read_table(base / settings.path, settings.id, settings.sheet, needed)
    problems: list[str] = []
    for further in settings.join:
        with collecting(problems):
            table = _joined(table, further, settings, base)
    if problems:
        raise UserError(*problems)
    return table


def _joined(table: Table, further: JoinedTable, settings: ParticipantsTable, base: Path) -> Table:
    id_ = further.id or settings.id
    other = read_table(base / further.path, id_, further.sheet)
    own_ids, other_ids = table.text(id_ if table.has(id_) else settings.id), other.text(id_)
    refuse_strangers(own_ids, other_ids, further.path)
    own_keys = _keys(table, own_ids, settings.visit if further.visit else None)
    other_keys = _keys(other, other_ids, further.visit)
    counts = Counter(other_keys)
    if twice := sorted(
        {" ".join(key).strip() for key in own_keys if counts[key] > 1 and not is_missing(key[0])}
    ):
        raise UserError(
            f"{other.path} has several rows for {listing(twice)}. "
            "Keep one each, or name its `visit` column under `join`."
        )
    new = [position for position, name in enumerate(other.header) if name and not table.has(name)]
    added = {key: [row[p] for p in new] for key, row in zip(other_keys, other.rows, strict=True)}
    added = {key: cells for key, cells in added.items() if not is_missing(key[0])}
    brings_label = settings.label and other.has(settings.label) and not table.has(settings.label)
    listed = set(own_ids)
    unused = {key for key in added if key[0] in listed} - set(own_keys)
    if unused and brings_label and settings.conversion:
        raise UserError(
            f"{other.path} has diagnoses at visits that {table.path.name} lacks, such as "
            f"{' '.join(min(unused))}, and `conversion` would miss them. Make it the first table."
        )
    pairs = zip(table.rows, own_keys, strict=True)
    rows = [[*row, *added.get(key, [""] * len(new))] for row, key in pairs]
    header = [*table.header, *(other.header[position] for position in new)]
    return Table(Path(f"{table.path} (joined with {other.path.name})"), header, rows, table.lines)


def _keys(table: Table, ids: list[str], visit: str | None) -> list[tuple[str, str]]:
    visits = map(spelling_key, table.text(visit)) if visit else [""] * len(ids)
    return list(zip(ids, visits, strict=True))


def failed_conditions(table: Table, where: Mapping[str, Condition]) -> list[str]:
    """Per row, the first condition that it fails, or nothing."""
    failures, problems = [""] * len(table.rows), list[str]()
    for column, condition in sorted(where.items(), reverse=True):
        with collecting(problems, "where"):
            cells = table.text(column)
            for row in np.flatnonzero(~_passes(table, column, condition)):
                failures[row] = f"where: {column} is {cells[row] or 'empty'}"
    if problems:
        raise UserError(*problems)
    return failures


def _passes(table: Table, column: str, condition: Condition) -> np.ndarray:
    is_bounds = isinstance(condition, Bounds)
    values = condition.other_than if isinstance(condition, Bounds) else condition
    cells = ["" if is_missing(cell) else spelling_key(cell) for cell in table.text(column)]
    keys = {"" if is_missing(value) else spelling_key(value): value for value in values}
    if unknown := [value for key, value in keys.items() if key and key not in cells]:
        known = listing(sorted(set(table.text(column)) - {""}), 20)
        raise UserError(f"no row has {listing(unknown)} under '{column}'. It holds: {known}.")
    passes = np.isin(cells, list(keys)) != is_bounds
    if isinstance(condition, Bounds) and (condition.min, condition.max) != (None, None):
        numbers = np.full(len(cells), np.nan)
        numbers[passes] = table.take(np.flatnonzero(passes).tolist()).numbers([column])[:, 0]
        passes &= numbers >= (-np.inf if condition.min is None else condition.min)
        passes &= numbers <= (np.inf if condition.max is None else condition.max)
    return passes
