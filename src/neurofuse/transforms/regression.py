"""Linear fits of many features at once, each over the rows that have it."""

import numpy as np

from neurofuse.data import Array

# Only enough to settle columns that are constant or repeat each other, as a category's levels do.
_RIDGE = 1e-10


def column_means(values: Array) -> Array:
    """0 for a column with no value."""
    return np.nansum(values, axis=0) / np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)


def span_of(nuisance: Array) -> Array:
    """Each column's least, mean and greatest value."""
    mean = column_means(nuisance)
    filled = np.where(np.isnan(nuisance), mean, nuisance)
    return np.array([filled.min(axis=0), mean, filled.max(axis=0)])


def ranges_of(span: Array) -> Array:
    """Infinite for a constant column, so that dividing by it gives 0."""
    return np.where(span[2] > span[0], span[2] - span[0], np.inf)


def lifted(span: Array, bounded: int) -> Array:
    """With no limits past the first `bounded` columns."""
    span = span.copy()
    span[0, bounded:], span[2, bounded:] = -np.inf, np.inf
    return span


def deviations(nuisance: Array, span: Array) -> Array:
    """From the mean, cut to the span. A missing value is at the mean."""
    low, mean, high = span
    return np.nan_to_num(nuisance.clip(low, high) - mean)


def least_squares(design: Array, values: Array) -> Array:
    """Coefficients by column of the design and feature. The design's columns have a size near 1."""
    missing, ridge = np.isnan(values), _RIDGE * np.eye(design.shape[1])
    moments = design.T @ np.where(missing, 0, values)

    def solved(rows: Array, moments: Array) -> Array:
        gram = rows.T @ rows + ridge
        shrunk = np.linalg.solve(gram, moments)
        # A second pass takes the ridge's shrinkage out, or a classifier would find what it leaves.
        return shrunk + np.linalg.solve(gram, _RIDGE * shrunk)

    fits = solved(design, moments)
    alike: dict[bytes, list[int]] = {}
    for column in np.flatnonzero(missing.any(axis=0)).tolist():
        alike.setdefault(missing[:, column].tobytes(), []).append(column)
    for columns in alike.values():
        fits[:, columns] = solved(design[~missing[:, columns[0]]], moments[:, columns])
    return fits
