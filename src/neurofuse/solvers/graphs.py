"""Distances between people, and graphs over them."""

import numpy as np

from neurofuse.data import Array


def squared_distances(x: Array) -> Array:
    """Between the rows of x, which should be near the origin for the sake of rounding."""
    products = x @ x.T
    norms = products.diagonal()
    return np.maximum(norms[:, None] + norms - 2 * products, 0)


def laplacian(similarity: Array) -> Array:
    symmetric = (similarity + similarity.T) / 2
    return np.diag(symmetric.sum(axis=1)) - symmetric


def nearest_others(distances: Array, k: int) -> tuple[Array, Array]:
    """Each row's k nearest other rows, or all if there are fewer, and how far they are.

    The nearest comes first, and ties go to the earlier row.
    """
    apart, k = distances.astype(float), min(k, len(distances) - 1)
    np.fill_diagonal(apart, np.inf)
    # Only those within the k-th distance are worth sorting.
    within = np.flatnonzero(apart <= np.partition(apart, k - 1, axis=1)[:, [k - 1]])
    rows, columns = np.divmod(within, len(apart))
    ordered = columns[np.lexsort((apart.flat[within], rows))]
    neighbours = ordered[np.searchsorted(rows, range(len(apart)))[:, None] + np.arange(k)]
    return neighbours, np.take_along_axis(distances, neighbours, axis=1)


def graph_of(neighbours: Array, weights: Array | float) -> Array:
    graph = np.zeros((len(neighbours), len(neighbours)))
    np.put_along_axis(graph, neighbours, weights, axis=1)
    return graph


def adaptive_neighbours(distances: Array, k: int) -> tuple[Array, Array]:
    """A graph of two or more rows that each sum to 1, and what each row was divided by.

    Each of the k nearest weighs as much as it is nearer than the next after them, or than the
    furthest if there is no next. If all are equally far, they weigh the same.
    """
    neighbours, apart = nearest_others(distances, k + 1)
    leads = apart[:, -1:] - apart[:, :k]
    totals = leads.sum(axis=1)
    leads[totals == 0] = 1
    return graph_of(neighbours[:, :k], leads / leads.sum(axis=1, keepdims=True)), totals
