"""Any table with a row per participant or visit: CSF markers, FreeSurfer measures, test scores."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.errors import UserError, collecting, listing
from neurofuse.features.base import CohortKind, Files, Rows
from neurofuse.io.cells import one_spelling, spelling_key
from neurofuse.io.dates import DateOrder, parse_dates
from neurofuse.io.tables import Table, read_table
from neurofuse.settings import OneOrMore

_BOUNDS = "<>\N{LESS-THAN OR EQUAL TO}\N{GREATER-THAN OR EQUAL TO}"
_CENSORED = re.compile(rf"^([<>]=|[{_BOUNDS}])\s*(?=[-\d.])")
_MOST_LEVELS = 100


class FeatureTable(CohortKind):
    id: str = "participant_id"
    """The column of ids. If the participants table has a column of that name, such as `RID`, rows
    are matched to that."""
    sheet: str | None = None
    """The sheet of a workbook, where several could be meant."""
    columns: OneOrMore[str] | None = None
    """The features. By default, all other named columns."""
    drop: OneOrMore[str] | None = None
    """Columns to leave out."""
    categorical: OneOrMore[str] | None = None
    """Columns that become a 0 or 1 feature per level."""
    missing: OneOrMore[str] | None = None
    """Codes that mean missing, such as `[-1, -4]`. Otherwise they are read as numbers."""
    visit: str | None = None
    """The column that matches rows to the participants' visits."""
    date: str | None = None
    """Or the column of dates that does so, with `within_days`."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/2024, if the column's other dates leave it open."""

    def id_column(self) -> str:
        return self.id

    def read(self, files: Files, wanted: Sequence[str]) -> Rows:
        whole = read_table(files["path"], self.id, self.sheet, self.columns or ())
        # Rows of other people, of totals or of units cannot stop the run.
        others = sorted(set(whole.text(self.id)) - set(wanted)) if wanted else []
        table = whole.without(self.id, others)
        problems: list[str] = []
        if not (self.visit or self.date):
            with collecting(problems):
                table.ids(self.id)
        with collecting(problems):
            block, censored = self._features(table)
        with collecting(problems):
            visits = table.text(self.visit) if self.visit else ()
            where = f"{table.path}, column '{self.date}'"
            dates = parse_dates(table.text(self.date), self.date_order, where) if self.date else ()
        if problems:
            raise UserError(*problems)
        empty = block.features[np.isnan(block.values).all(axis=0)].tolist() if table.rows else []
        note = f"{listing(empty)} holds no value. If it is a formula, save it from a spreadsheet."
        if empty and (self.columns or len(empty) == len(block.features)):
            raise UserError(f"{table.path}: {note} Otherwise leave it out.")
        notes = [note] if empty else []
        if censored.any():
            notes.append("Values such as >1700 were read as their bound; qc/ counts them.")
        quality = {"missing_share": np.isnan(block.values).mean(axis=1), "censored": censored}
        ids = table.text(self.id)
        return Rows(ids, block, quality, notes=notes, others=others, visits=visits, dates=dates)

    def _features(self, table: Table) -> tuple[Block, Array]:
        """The Block, and how many of each row's values were censored."""
        keys = [self.id, *filter(None, [self.visit, self.date]), *(self.drop or ())]
        dropped, encoded = table.positions(keys), table.positions(self.categorical or ())
        chosen = dict.fromkeys([*table.positions(self.columns or table.names), *encoded])
        numeric = [table.header[p] for p in chosen if p not in dropped and p not in encoded]
        if not numeric and not encoded:
            raise UserError(f"{table.path} has no feature column left. Check `columns`.")
        table, censored = self._plain(table, table.positions(numeric), list(chosen))
        parts = [(numeric, table.numbers(numeric)), *(_indicators(table, p) for p in encoded)]
        names = np.array([name for own, _ in parts for name in own])
        return Block(np.hstack([values for _, values in parts]), names), censored

    def _plain(self, table: Table, numeric: list[int], used: list[int]) -> tuple[Table, Array]:
        """With censored values at their bound, and the `missing` codes made empty."""
        codes = set(map(spelling_key, self.missing or ()))
        rows, censored = [list(row) for row in table.rows], np.zeros(len(table.rows))
        for number, row in enumerate(rows):
            for position in used if codes else ():
                row[position] = "" if spelling_key(row[position]) in codes else row[position]
            if any(map("".join(row).__contains__, _BOUNDS)):
                for position in numeric:
                    row[position], found = _CENSORED.subn("", row[position])
                    censored[number] += found
        return replace(table, rows=rows), censored


def _indicators(table: Table, position: int) -> tuple[list[str], Array]:
    """A column of 0 and 1 per level. One that training lacks is constant there, so drops out."""
    name = table.header[position]
    cells = np.array(one_spelling(table.text(name)), str)
    levels = np.unique(cells[cells != ""])
    if len(levels) > _MOST_LEVELS:
        raise UserError(f"{table.path}: '{name}' has over {_MOST_LEVELS} levels. Is it a category?")
    values = np.where((cells == "")[:, None], np.nan, cells[:, None] == levels)
    return [f"{name}={level}" for level in levels], values
