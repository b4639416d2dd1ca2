"""Betweenness of nested binary graphs: Brandes' algorithm with sets of nodes held as bits.

Intersecting a node's neighbours with one level of the search leaves exactly the edges that lie
on shortest paths, so no other edge is ever visited. Each pair is counted from its higher node.
"""

from typing import Any

import numpy as np
from numba import extending, int64, njit
from numba.core import cgutils

from neurofuse.data import Array
from neurofuse.solvers.compiled import cached_njit

_ONE = np.uint64(1)
_intrinsic: Any = extending.intrinsic  # Its annotation would have callers pass the context.


@cached_njit(error_model="numpy")
def binary_betweenness(n_nodes: int, first: Array, second: Array, sizes: Array) -> Array:
    """A row for each of the ascending `sizes`: the graph of that many edges `first`-`second`."""
    neighbours = np.zeros((n_nodes, (n_nodes + 63) // 64), np.uint64)
    betweenness = np.zeros((len(sizes), n_nodes))
    added = 0
    for graph, size in enumerate(sizes):
        for edge in range(added, size):
            _insert(neighbours, first[edge], second[edge])
            _insert(neighbours, second[edge], first[edge])
        added = size
        _add_dependencies(neighbours, betweenness[graph])
    return betweenness


@njit(error_model="numpy")
def _add_dependencies(neighbours: Array, betweenness: Array) -> None:
    n_nodes, n_words = neighbours.shape
    levels = np.zeros((n_nodes + 1, n_words), np.uint64)
    seen, lower = np.zeros(n_words, np.uint64), np.zeros((1, n_words), np.uint64)
    order = np.zeros(n_nodes, np.uint32)  # nodes by level; level d begins at starts[d]
    starts = np.zeros(n_nodes + 2, np.uint32)
    paths = np.zeros(n_nodes)
    credit = np.zeros(n_nodes)  # what a node hands to each shortest path into it
    for source in range(n_nodes):
        seen[:] = levels[0] = 0
        _insert(levels, 0, source)
        order[0], starts[1], found, depth = source, 1, 1, 0
        while starts[depth] < found < n_nodes:
            depth += 1
            for word in range(n_words):
                seen[word] |= levels[depth - 1, word]
                reached = np.uint64(0)
                for position in range(starts[depth - 1], starts[depth]):
                    reached |= neighbours[order[position], word]
                levels[depth, word] = reached & ~seen[word]
                found += _bit_count(levels[depth, word])
            end = starts[depth]
            for word in range(n_words):
                if found == n_nodes:  # The last level leads nowhere, so only its targets matter.
                    levels[depth, word] &= lower[0, word]
                fresh = levels[depth, word]
                while fresh:
                    order[end] = node = np.uint32(64 * word + _lowest_bit(fresh))
                    if depth <= 2:  # One path leads to each node of the level before.
                        paths[node] = _count_shared(neighbours, node, levels, depth - 1)
                    else:
                        paths[node] = _sum_shared(neighbours, node, levels, depth - 1, paths)
                    credit[node] = (node < source) / paths[node]
                    fresh &= fresh - _ONE
                    end += _ONE
            starts[depth + 1] = end
        for level in range(depth - 1, 0, -1):
            for position in range(starts[level], starts[level + 1]):
                node = order[position]
                onward = _sum_shared(neighbours, node, levels, level + 1, credit)
                betweenness[node] += paths[node] * onward
                credit[node] += onward
        _insert(lower, 0, source)


@njit(inline="always")
def _insert(sets: Array, row: int, node: int) -> None:
    sets[row, node // 64] |= _ONE << np.uint64(node % 64)


@njit(inline="always")
def _count_shared(neighbours: Array, node: Any, levels: Array, depth: int) -> int:
    count = 0
    for word in range(neighbours.shape[1]):
        count += _bit_count(neighbours[node, word] & levels[depth, word])
    return count


@njit(inline="always")
def _sum_shared(neighbours: Array, node: Any, levels: Array, depth: int, values: Array) -> float:
    total = 0.0
    for word in range(neighbours.shape[1]):
        shared = neighbours[node, word] & levels[depth, word]
        while shared:
            total += values[np.uint64(64 * word + _lowest_bit(shared))]
            shared &= shared - _ONE
    return total


@_intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    return int64(word), lambda context, llvm, _, args: llvm.cttz(args[0], cgutils.true_bit)


@_intrinsic
def _bit_count(_: Any, word: Any) -> Any:
    return int64(word), lambda context, llvm, _, args: llvm.ctpop(args[0])
