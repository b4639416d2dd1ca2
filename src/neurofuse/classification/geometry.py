"""Sizes and distances of rows, by which a classifier's parameters suit any width."""

import numpy as np

from neurofuse.data import Array


def mean_squared_length(x: Array) -> float:
    return float(np.vdot(x, x)) / len(x)


def mean_squared_distance(x: Array) -> float:
    """Over all pairs of different rows."""
    # Subtracting one row first makes it exactly zero when all rows are equal.
    return 2 * float((x - x[0]).var(axis=0, ddof=1).sum())


def squared_distances(rows: Array, train: Array) -> Array:
    """Rows by training rows. Moving the origin to a training row keeps the digits."""
    rows, train = rows - train[0], train - train[0]
    lengths = np.einsum("ij,ij->i", rows, rows)[:, None] + np.einsum("ij,ij->i", train, train)
    return np.maximum(lengths - 2 * rows @ train.T, 0)
