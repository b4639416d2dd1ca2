"""Unusual participants. They are flagged for a person to look at, and never excluded."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.errors import listing

_FEWEST_PEOPLE = 10
_UNUSUAL_Z = 5
_UNUSUAL_SHARE = 0.1
_EXTREME_Z = 20
_SD_PER_MAD = 1.4826
_COPIES_NAMED = 3


def unusual_rows(block: Block) -> list[str]:
    """Per row, a remark if many features lie far from the cohort's, or one lies very far."""
    if len(block.values) < _FEWEST_PEOPLE or block.values.dtype.kind != "f":
        return [""] * len(block.values)
    z = np.abs(robust_z(block.values))
    remarks = []
    for row in z:
        far = np.flatnonzero(row > _UNUSUAL_Z)
        worst_first = block.features[far[np.argsort(-row[far])]]
        unusual = len(far) > _UNUSUAL_SHARE * len(row) or row.max() > _EXTREME_Z
        remarks.append(f"far from the cohort in {listing(worst_first, 3)}" if unusual else "")
    return remarks


def robust_z(values: Array) -> Array:
    values = np.where(np.isnan(values).all(axis=0), 0, values)
    deviation = values - np.nanmedian(values, axis=0)
    spread = _SD_PER_MAD * np.nanmedian(np.abs(deviation), axis=0)
    return np.nan_to_num(deviation / np.where(spread > 0, spread, np.inf))


def identical_rows(ids: Sequence[str], block: Block) -> list[str]:
    """Per row, a remark if another has the very same values, as a copied scan would."""
    remarks = [""] * len(ids)
    for rows in copies(block):
        for place, row in enumerate(rows):
            # Later rows all name the same first ones. Listing anew for each would be quadratic.
            if place <= _COPIES_NAMED:
                others = listing((ids[k] for k in rows if k != row), _COPIES_NAMED)
            remarks[row] = f"same values as {others}"
    return remarks


def copies(block: Block) -> list[list[int]]:
    """Each set of rows that have the very same values."""
    # A handful of markers, or a few dozen genotypes, can coincide by chance.
    if block.values.shape[1] < (10 if block.values.dtype.kind == "f" else 200):
        return []
    alike: dict[bytes, list[int]] = {}
    for row, values in enumerate(block.values):
        alike.setdefault(sha256(values.tobytes()).digest(), []).append(row)
    return [rows for rows in alike.values() if len(rows) > 1]
