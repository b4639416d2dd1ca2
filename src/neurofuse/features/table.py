"""Any table with one row per participant: CSF markers, FreeSurfer measures, test scores."""

from collections.abc import Sequence

import numpy as np

from neurofuse.data import Block
from neurofuse.errors import UserError, collecting, listing
from neurofuse.features.base import CohortKind, Files, Rows
from neurofuse.io.tables import read_table
from neurofuse.settings import OneOrMore


class FeatureTable(CohortKind):
    id: str = "participant_id"
    columns: OneOrMore[str] | None = None
    drop: OneOrMore[str] | None = None

    def read(self, files: Files, wanted: Sequence[str]) -> Rows:
        whole = read_table(files["path"], self.id)
        # Rows of other people, of totals or of units cannot stop the run.
        others = sorted(set(whole.text(self.id)) - set(wanted)) if wanted else []
        table = whole.without(self.id, others)
        problems: list[str] = []
        with collecting(problems):
            ids = table.ids(self.id)
        with collecting(problems):
            dropped = table.positions([self.id, *(self.drop or ())])
            chosen = dict.fromkeys(table.positions(self.columns or table.names))
            names = [table.header[position] for position in chosen if position not in dropped]
            if not names:
                raise UserError(f"{table.path} has no feature column left. Check `columns`.")
            values = table.numbers(names)
        if problems:
            raise UserError(*problems)
        empty = [
            n for n, column in zip(names, values.T, strict=True) if ids and np.isnan(column).all()
        ]
        note = f"{listing(empty)} holds no value. If it is a formula, save it from a spreadsheet."
        if empty and (self.columns or empty == names):
            raise UserError(f"{table.path}: {note} Otherwise leave it out.")
        quality = {"missing_share": np.isnan(values).mean(axis=1)}
        block = Block(values, np.array(names))
        return Rows(ids, block, quality, notes=[note] if empty else [], others=others)
