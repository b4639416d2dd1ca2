"""Any table with one row per participant: CSF markers, FreeSurfer measures, test scores."""

from collections.abc import Sequence

import numpy as np

from neurofuse.data import Block
from neurofuse.errors import UserError, collecting, listing
from neurofuse.features.base import CohortKind, Files
from neurofuse.io.tables import read_table
from neurofuse.settings import OneOrMore


class FeatureTable(CohortKind):
    id: str = "participant_id"
    columns: OneOrMore[str] | None = None
    drop: OneOrMore[str] | None = None

    def read(self, files: Files) -> tuple[Sequence[str], Block]:
        table = read_table(files["path"], self.id)
        problems: list[str] = []
        with collecting(problems):
            ids = table.ids(self.id)
        with collecting(problems):
            dropped = table.positions([self.id, *(self.drop or ())])
            wanted = dict.fromkeys(table.positions(self.columns or table.names))
            names = [table.header[position] for position in wanted if position not in dropped]
            if not names:
                raise UserError(f"{table.path} has no feature column left. Check `columns`.")
            values = table.numbers(names)
            empty = [n for n, v in zip(names, values.T, strict=True) if np.isnan(v).all()]
            if self.columns and empty:
                raise UserError(f"{table.path}: {listing(empty)} holds no value. Leave it out.")
        if problems:
            raise UserError(*problems)
        return ids, Block(values, np.array(names))
