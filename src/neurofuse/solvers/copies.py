"""Columns that repeat each other up to sign, as linked SNPs and the levels of a yes-or-no do.

A lasso fixes only their total weight, and rounding would decide which of them get it.
"""

from functools import lru_cache

import numpy as np

from neurofuse.data import Array

_ALIKE = 1e-10


class Copies:
    def __init__(self, x: Array, penalties: Array) -> None:
        """Only columns with one penalty are copies, and NaN marks those that have none alone."""
        self._columns = np.flatnonzero(~np.isnan(penalties))
        if not len(self._columns):
            return
        # Two random projections tell columns apart in one pass.
        marks = (_probes(len(x)) @ x)[:, self._columns]
        signs = np.sign(marks[0])
        order = np.argsort(marks[0] * signs)
        marks = np.vstack([marks * signs, penalties[self._columns]])[:, order]
        differs = np.abs(np.diff(marks)).max(axis=0) > _ALIKE * np.abs(marks[:2, 1:]).sum(axis=0)
        sets = np.append(0, np.cumsum(differs))
        repeated = np.bincount(sets)[sets] > 1
        self._sets, self._signs = sets[repeated], signs[order[repeated]]
        self._columns = self._columns[order[repeated]]

    def share(self, weights: Array) -> None:
        """Give each copy an equal part, in place: of all the best answers, the shortest."""
        if len(self._columns):
            totals = np.bincount(self._sets, self._signs * weights[self._columns])[self._sets]
            weights[self._columns] = self._signs * totals / np.bincount(self._sets)[self._sets]


@lru_cache(maxsize=8)
def _probes(rows: int) -> Array:
    return np.random.default_rng(0).standard_normal((2, rows))
