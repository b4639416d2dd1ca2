"""Rankings of SNPs: by variance, and Zhang et al. 2014's two. None sees a label."""

from collections.abc import Iterator

import numpy as np

from neurofuse.data import NO_CALL, Array
from neurofuse.solvers.graphs import graph_of, nearest_others

NEIGHBOURS = 5
_EPSILON = 1e-8
_CALLS_PER_CHUNK = 5_000_000


def lgd(counts: Array) -> Array:
    """Global over local scatter, from a tally of 0, 1 and 2. Larger is better.

    A person's neighbourhood is themselves and the 5 nearest values, the lower of two equally near.
    """
    local = np.zeros(counts.shape[1])
    for nearest_first in (0, 1, 2), (1, 0, 2), (2, 1, 0):
        near, room = np.zeros_like(counts), NEIGHBOURS + 1
        for genotype in nearest_first:
            near[genotype] = np.minimum(counts[genotype], room)
            room = room - near[genotype]
        local += counts[nearest_first[0]] * _scatter(near)
    return _scatter(counts) / (local + _EPSILON)


def variance(counts: Array) -> Array:
    return _scatter(counts) / np.maximum(counts.sum(axis=0), 1)


def _scatter(counts: Array) -> Array:
    zeros, ones, twos = counts.astype(float)
    return (zeros * ones + ones * twos + 4 * zeros * twos) / np.maximum(zeros + ones + twos, 1)


def laplacian_scores(calls: Array, columns: Array) -> Array:
    """How roughly each SNP varies over a graph of similar people. Smaller is better."""
    from scipy.sparse import csr_array

    gram = np.zeros((len(calls), len(calls)))
    for x in _centred_chunks(calls, columns):
        gram += x @ x.T
    similarity = _heat_graph(np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram)
    degrees, edges = similarity.sum(axis=1), csr_array(similarity)
    scores = []
    for x in _centred_chunks(calls, columns):
        x -= degrees @ x / degrees.sum()
        spread = degrees @ x**2
        varies = spread > _EPSILON
        shared = np.einsum("ij,ij->j", x, edges @ x)
        scores.append(np.where(varies, 1 - shared / np.where(varies, spread, 1), np.inf))
    return np.concatenate(scores)


def _centred_chunks(calls: Array, columns: Array) -> Iterator[Array]:
    """As floats, with a missing call at the SNP's mean."""
    step = max(1, _CALLS_PER_CHUNK // len(calls))
    for start in range(0, len(columns), step):
        part = calls.take(columns[start : start + step], axis=1)
        called = part != NO_CALL
        yield (part - (part * called).sum(axis=0) / np.maximum(called.sum(axis=0), 1)) * called


def _heat_graph(squared_distances: Array) -> Array:
    """Two people are joined if either is among the other's nearest."""
    distances = np.round(squared_distances, 6)  # So that ties go by row, not by rounding error.
    nearest, near = nearest_others(distances, NEIGHBOURS)
    similarity = graph_of(nearest, np.exp(-near / (near.mean() or 1)))
    return np.maximum(similarity, similarity.T)
