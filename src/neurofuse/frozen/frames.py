"""From pandas tables of features, and back to one of scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from neurofuse.cohort.variables import Variables
from neurofuse.data import NO_CALL, Array, Block
from neurofuse.errors import UserError, listing, suggestion
from neurofuse.frozen.features import Features, is_level
from neurofuse.frozen.manifest import Manifest
from neurofuse.frozen.newcomers import Measured, Newcomers
from neurofuse.io.artifacts import Record
from neurofuse.io.cells import is_missing, spelling_key

_ID = "participant_id"


def newcomers_in(
    tables: Mapping[str, pd.DataFrame],
    participants: pd.DataFrame | None,
    manifest: Manifest,
    features: Mapping[str, Features],
) -> tuple[Newcomers, dict[str, object]]:
    """With the user's own key for each id, which may be a number."""
    needed = list(features)
    if not isinstance(tables, Mapping):
        raise UserError(f"give a dict with a table for each of {listing(needed)}.")
    lacking = [modality for modality in needed if modality not in tables]
    if lacking == needed or (lacking and not manifest.keeps_incomplete):
        raise UserError(f"the model needs a table for {listing(lacking)}.")
    frames = {m: _Frame(tables[m], f"the table of {m}") for m in needed if m in tables}
    people = _Frame(pd.DataFrame() if participants is None else participants, "`participants`")
    ids = {i: k for f in (*frames.values(), people) for i, k in zip(f.ids, f.keys, strict=True)}
    confounds: Variables = {
        name: dict(
            zip(people.ids, people.text(name) if levels else people.numbers(name), strict=True)
        )
        for name, levels in manifest.confounds.items()
    }
    column = next(filter(people.has, ["site", manifest.site_column or "site"]), None)
    sites = dict(zip(people.ids, people.text(column), strict=True)) if column else {}
    measured = {
        m: _measured(m, features[m], manifest, frame, people) for m, frame in frames.items()
    }
    return Newcomers({i: sites.get(i, "") for i in ids}, measured, confounds), ids


def frame_of(records: list[Record], columns: list[str], keys: Mapping[str, object]) -> pd.DataFrame:
    scores = pd.DataFrame(records, columns=columns).set_index(_ID).rename(index=keys)
    scores[["flags", "reason"]] = scores[["flags", "reason"]].astype(object).fillna("")
    return scores.astype({"unlike_training": "boolean"})


class _Frame:
    """A table whose columns are found in any letter case, and whose faults are UserErrors."""

    def __init__(self, table: pd.DataFrame, title: str) -> None:
        if not isinstance(table, pd.DataFrame):
            raise UserError(f"{title} must be a pandas DataFrame with named columns.")
        self._table, self._title = table, title
        self._loose = {spelling_key(str(name)): name for name in table.columns}
        self.keys = list(self._column(_ID) if self.has(_ID) else table.index)
        self.ids = [str(key).strip() for key in self.keys]
        for names in pd.Index(self.ids), table.columns:
            if names.has_duplicates:
                raise UserError(f"{title} lists {listing(names[names.duplicated()])} twice.")

    def has(self, name: str) -> bool:
        return spelling_key(name) in self._loose

    def text(self, name: str) -> list[str]:
        cells = ["" if pd.isna(cell) else str(cell).strip() for cell in self._column(name)]
        return ["" if is_missing(cell) else cell for cell in cells]

    def numbers(self, name: str) -> Array:
        column = self._column(name)
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if bad := [x for x in column[~np.isfinite(numbers)].dropna() if not is_missing(str(x))]:
            raise UserError(f"{self._title}: '{name}' holds {listing(bad, 3)}, which is no number.")
        return numbers

    def levels(self, category: str) -> dict[str, Array]:
        """From a column of text, or from a column per level as in features/."""
        own = [name for name in map(str, self._table) if is_level(name, category)]
        if own and not self.has(category):
            return {name: self.numbers(name) for name in own}
        cells = np.array(self.text(category), str)
        return {
            f"{category}={level}": np.where(cells == "", np.nan, cells == level)
            for level in set(cells) - {""}
        }

    def _column(self, name: str) -> pd.Series:
        if not self.has(name):
            hint = suggestion(name, list(map(str, self._table))) if self._loose else "Give it."
            raise UserError(f"{self._title} has no column '{name}'. {hint}")
        return self._table[name if name in self._table else self._loose[spelling_key(name)]]


def _measured(
    modality: str, features: Features, manifest: Manifest, frame: _Frame, people: _Frame
) -> Measured:
    recipe = manifest.recipes[modality]
    names = features.columns(recipe.categories)
    if features.are_calls:
        names = list(filter(frame.has, features.names[features.used].tolist()))
    columns = {name: frame.numbers(name) for name in names}
    for category in recipe.categories:
        columns |= frame.levels(category)
    values = np.array(list(columns.values()), float).reshape(len(columns), len(frame.ids)).T
    if features.are_calls:
        values[values == NO_CALL] = np.nan
    block = Block(values, np.array(list(columns), str), features.unit)
    if not recipe.nuisance:
        return Measured(frame.ids, block)
    spellings = [recipe.defaults.get(recipe.nuisance), recipe.nuisance]
    column = next(
        filter(people.has, [f"{modality}.{recipe.nuisance}", *filter(None, spellings)]),
        spellings[0] or f"{modality}.{recipe.nuisance}",
    )
    size_of = dict(zip(people.ids, people.numbers(column), strict=True))
    sizes = np.array([size_of.get(id_, np.nan) for id_ in frame.ids])
    rows = np.flatnonzero(sizes > 0)
    reasons = dict.fromkeys(frame.ids, f"there is no positive {column} to adjust for")
    block = Block(values, block.features, block.unit, sizes[:, None]).rows(rows)
    return Measured([frame.ids[row] for row in rows], block, reasons)
