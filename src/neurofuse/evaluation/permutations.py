"""Labels as they might have fallen if the features said nothing about them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from neurofuse.data import Array


def permuted_labels(labels: Array, persons: Array, sites: Sequence[str], seed: int) -> Array:
    """Whole persons exchange labels, within a site.

    If anyone's label changes between rows, persons exchange their run of labels, and so only
    with those who have as many rows.
    """
    rows_of: dict[int, list[int]] = defaultdict(list)
    for row, person in enumerate(persons.tolist()):
        rows_of[person].append(row)
    steady = all(len(set(labels[rows].tolist())) == 1 for rows in rows_of.values())
    strata: dict[tuple[str, ...], list[list[int]]] = defaultdict(list)
    for rows in rows_of.values():
        own = [sites[row] for row in rows]
        strata[tuple(sorted(set(own)) if steady else own)].append(rows)
    rng, permuted = np.random.default_rng(seed), labels.copy()
    for peers in strata.values():
        for rows, donor in zip(peers, rng.permutation(len(peers)).tolist(), strict=True):
            permuted[rows] = labels[peers[donor][0] if steady else peers[donor]]
    return permuted


def p_value(observed: float, null: Array) -> float:
    """The observed labels count as one of the permutations (Phipson and Smyth 2010)."""
    return (1 + np.count_nonzero(null >= observed - 1e-9)) / (1 + len(null))
