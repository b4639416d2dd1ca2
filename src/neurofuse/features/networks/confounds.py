"""A scan's nuisance signals: an fMRIPrep table, or a headerless motion file from SPM or FSL."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan, listing, suggestion
from neurofuse.io.cells import spelling_key
from neurofuse.io.series import Series, read_series
from neurofuse.preprocess.rigid import MOTION_COLUMNS, framewise_displacement

DEFAULT_COLUMNS = (*MOTION_COLUMNS, "white_matter", "csf")
# fMRIPrep writes as many of these as a scan needs, which may be none.
_MAY_BE_ABSENT = ("motion_outlier", "non_steady_state_outlier", "cosine")


class Confounds(NamedTuple):
    regressors: Array
    displacement_mm: Array
    """Each volume's framewise displacement, or NaN if the file neither gives nor implies it."""


def read_confounds(
    path: Path, columns: Sequence[str] | None, n_volumes: int, n_dropped: int
) -> Confounds:
    """The rows that are left after the first `n_dropped` volumes. Names may hold wildcards."""
    table = read_series(path)
    if len(table.rows) != n_volumes:
        raise UnusableScan(
            f"{path.name} has {len(table.rows)} rows but the scan has {n_volumes} volumes. "
            "Confounds need a row for every volume, dropped ones included."
        )
    displacement = _displacement(table)[n_dropped:]
    if columns and tuple(columns) == ("none",):
        return Confounds(np.empty((len(displacement), 0)), displacement)
    if table.header is None and columns:
        raise UnusableScan(f"{path.name} has no header to find confound_columns in. Omit that key.")
    chosen = _named(table, columns or DEFAULT_COLUMNS) if table.header else range(table.width)
    values = table.numbers(chosen)
    values[0] = np.where(np.isnan(values[0]), values[1], values[0])  # Derivatives start with n/a.
    if (gaps := np.argwhere(np.isnan(values[n_dropped:]))).size:
        row, column = gaps[0]
        raise UnusableScan(
            f"{path.name} has no value for {table.describe(chosen[column])} on line "
            f"{table.lines[n_dropped + row]}. Only the first row may be n/a."
        )
    return Confounds(values[n_dropped:], displacement)


def _named(table: Series, patterns: Sequence[str]) -> list[int]:
    names = [spelling_key(name) for name in table.header or ()]
    chosen, absent = set(), []
    for pattern in map(spelling_key, patterns):
        found = {position for position, name in enumerate(names) if fnmatchcase(name, pattern)}
        chosen |= found
        if not found and not (pattern.startswith(_MAY_BE_ABSENT) and "*" in pattern):
            absent.append(pattern)
    if absent:
        raise UnusableScan(
            f"{table.path.name} has no column {listing(absent)}. {suggestion(absent[0], names)} "
            "Name the regressors in confound_columns."
        )
    return sorted(chosen)


def _displacement(table: Series) -> Array:
    names = [spelling_key(name) for name in table.header or ()]
    if "framewise_displacement" in names:
        return table.numbers([names.index("framewise_displacement")])[:, 0]
    # Without a header, only the file's name says which three columns are rotations.
    if set(MOTION_COLUMNS) <= set(names):
        translations_first = [names.index(name) for name in MOTION_COLUMNS]
    elif not names and table.width == 6 and table.path.suffix == ".par":
        translations_first = [3, 4, 5, 0, 1, 2]
    elif not names and table.width == 6 and table.path.name.startswith("rp_"):
        translations_first = [0, 1, 2, 3, 4, 5]
    else:
        return np.full(len(table.rows), np.nan)
    return framewise_displacement(table.numbers(translations_first))
