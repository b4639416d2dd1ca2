"""What a model knows of one modality's features, and how new ones are matched to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neurofuse.cohort.variables import names_a_site
from neurofuse.data import NO_CALL, Array, Block, as_floats
from neurofuse.errors import UserError, listing
from neurofuse.frozen.typical import Typical
from neurofuse.io.cells import spelling_key

_TOLERATED_GAPS = 0.5


@dataclass(frozen=True)
class Features:
    names: Array
    unit: str
    are_calls: bool
    used: Array
    """The positions of those that come out of the Steps."""
    most_missing: float
    """The largest share of them that a person may lack."""
    typical: Typical

    @classmethod
    def of(cls, block: Block, used: Array, persons: Array) -> "Features":
        present = block.present
        values = as_floats(block.columns(used).values[present])
        gaps = missing_shares(np.isnan(values), block.features[used])
        most_missing = max(_TOLERATED_GAPS, float(gaps.max()))
        typical = Typical.of(values, persons[present])
        are_calls = bool(block.values.dtype == np.int8)
        return cls(block.features, block.unit, are_calls, used, most_missing, typical)

    def blank(self, rows: int) -> Array:
        return np.full((rows, len(self.names)), np.int8(NO_CALL) if self.are_calls else np.nan)

    def columns(self, categories: Sequence[str]) -> list[str]:
        """The names of the features that are no level of a category."""
        return [
            name
            for name in self.names.tolist()
            if not any(is_level(name, each) for each in categories)
        ]

    def matched(self, block: Block, ids: Sequence[str], categories: Sequence[str]) -> Block:
        """The model's features, taken from the Block by name. One that it lacks is missing."""
        if len(block.values) and block.unit != self.unit:
            raise UserError(
                f"the model was trained on {self.unit or 'no unit'}, but these features are in "
                f"{block.unit or 'no unit'}. Give the same kind of map."
            )
        exact = {name: at for at, name in enumerate(block.features.tolist())}
        loose = {spelling_key(name): at for name, at in exact.items()}
        names = self.names[self.used].tolist()
        found = np.array([exact.get(n, loose.get(spelling_key(n), -1)) for n in names])
        given = as_floats(block.values.take(found[found >= 0], axis=1))
        values = np.full((len(given), len(names)), np.nan)
        values[:, found >= 0] = given
        for category in categories:
            _fill_levels(values, names, block, ids, category)
        if self.are_calls and not np.isin(given[~np.isnan(given)], (0, 1, 2)).all():
            raise UserError("allele counts must be 0, 1, 2 or missing.")
        whole = self.blank(len(values))
        whole[:, self.used] = np.where(np.isnan(values), whole[:, self.used], values)
        return replace(block, values=whole, features=self.names)


def missing_shares(missing: Array, names: Array) -> Array:
    """By row. All the levels of a category count as one feature."""
    columns = np.unique([name.partition("=")[0] for name in names.tolist()], return_index=True)[1]
    return missing[:, columns].mean(axis=1)


def is_level(feature: str, category: str) -> bool:
    return spelling_key(feature).startswith(f"{spelling_key(category)}=")


def _fill_levels(
    values: Array, names: Sequence[str], block: Block, ids: Sequence[str], category: str
) -> None:
    """Someone with one level of a category has 0 for the others, which their table may lack."""
    levels = {spelling_key(name): at for at, name in enumerate(names) if is_level(name, category)}
    for at, name in enumerate(block.features.tolist()):
        if not is_level(name, category):
            continue
        rows = np.flatnonzero(block.values[:, at] == 1)
        own = levels.get(spelling_key(name))
        if own is None and len(rows) and not names_a_site(category):
            known = listing(names[each][len(category) + 1 :] for each in levels.values())
            raise UserError(
                f"'{category}' is '{name[len(category) + 1 :]}' for "
                f"{listing((ids[row] for row in rows.tolist()), 3)}, which the model never saw. "
                f"Write it as one of: {known}. If it is none of them, leave it empty."
            )
        columns = np.array(list(levels.values()), int)
        values[np.ix_(rows, columns)] = np.nan if own is None else columns == own
