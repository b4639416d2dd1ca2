"""A two-class random forest: bootstrap samples, Gini splits, fully grown trees.

Each feature is sorted once. A node then orders its rows by marking their ranks in a bit set and
reading the bits back, which takes the place of a sort per node and feature.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from neurofuse.data import Array
from neurofuse.solvers.compiled import compiled, finite_input, kernel_input, sign_input

NO_CUT = -1
RANK_BITS = 24


class Forest(NamedTuple):
    """The nodes of all trees, end to end. `Forest(**np.load(file))` reads a saved one."""

    roots: Array
    feature: Array
    """The column that a node tests, or -1 at a leaf."""
    threshold: Array
    left: Array
    """Where values up to the threshold go. Larger ones go to the node after it."""
    share: Array
    """The share of a node's in-bag rows that are positive."""


def grow_forest(
    x: Array,
    y: Array,
    trees: int,
    features_per_split: int,
    seed: int,
    row_weights: Array | None = None,
) -> Forest:
    """Grow a forest. As in scikit-learn, the bootstrap draws rows in proportion to weight."""
    y = sign_input(y)
    x = finite_input(x, "x", (len(y), x.shape[-1]))
    if min(trees, features_per_split, *x.shape) < 1:
        raise ValueError("a forest needs at least one tree, row, feature and feature per split")
    rng = np.random.default_rng(seed)
    if row_weights is None:
        draws = rng.integers(len(y), size=(trees, len(y)))
    else:
        row_weights = finite_input(row_weights, "row_weights", y.shape)
        draws = rng.choice(len(y), size=(trees, len(y)), p=row_weights / row_weights.sum())
    order = np.argsort(x.T, axis=1, kind="stable")
    rank = np.empty(order.shape, np.uint32)
    np.put_along_axis(rank, order, np.arange(len(y), dtype=np.uint32), axis=1)
    capacity = 2 * draws.size
    nodes = Forest(
        np.empty(trees, np.int32),
        np.empty(capacity, np.int32),
        np.empty(capacity),
        np.empty(capacity, np.int32),
        np.empty(capacity),
    )
    used = _grow(
        kernel_input(np.take_along_axis(x.T, order, axis=1)),
        kernel_input(order, np.uint32),
        rank,
        y,
        draws,
        int(features_per_split),
        rng.integers(2**64, size=1, dtype=np.uint64),
        *nodes,
    )
    return Forest(nodes.roots, *(column[:used].copy() for column in nodes[1:]))


def leaves(forest: Forest, x: Array) -> Array:
    """The node at which each row ends, trees by rows."""
    x = finite_input(x, "x", (len(x), x.shape[-1]))
    if forest.feature.max() >= x.shape[1]:
        raise ValueError("x has fewer columns than the forest was grown on")
    return _descend(
        x,
        kernel_input(forest.roots, np.int32),
        kernel_input(forest.feature, np.int32),
        kernel_input(forest.threshold),
        kernel_input(forest.left, np.int32),
    )


def positive_share(forest: Forest, x: Array) -> Array:
    """Each row's probability of the positive class: the mean over trees of its leaf's share."""
    return forest.share[leaves(forest, x)].mean(axis=0)


def proximity(forest: Forest, x: Array) -> Array:
    """The share of trees in which two rows reach the same leaf, rows by rows."""
    return _agreement(kernel_input(leaves(forest, x).T, np.int32))


@intrinsic
def _trailing_zeros(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return word(word), generate


@compiled
def _random_below(state: Array, limit: int) -> int:
    """A draw from the high bits of Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(state[0] >> np.uint64(33)) * limit >> 31)


@compiled
def _grow(
    values: Array,
    order: Array,
    rank: Array,
    y: Array,
    draws: Array,
    features_per_split: int,
    state: Array,
    roots: Array,
    feature: Array,
    threshold: Array,
    left: Array,
    share: Array,
) -> int:
    """Fill the node arrays and count the nodes. `values` and `order` are features by ranks."""
    n_features, n = rank.shape
    candidates = np.arange(n_features)
    counts, rows = np.empty((n, 2)), np.empty(n, np.uint32)
    marks = np.zeros((n + 63) // 64, np.uint64)
    starts, stops = np.empty(2 * n, np.int64), np.empty(2 * n, np.int64)
    used = 0
    for tree in range(len(draws)):
        root = roots[tree] = node = used
        starts[0], stops[0] = 0, _fill_bag(draws[tree], y, counts, rows)
        used += 1
        while node < used:
            start, stop = starts[node - root], stops[node - root]
            members = rows[start:stop]
            total = positive = 0.0
            for row in members:
                total += counts[row, 0]
                positive += counts[row, 1]
            feature[node], threshold[node], left[node] = -1, 0.0, -1
            share[node] = positive / total
            best = NO_CUT
            for tried in range(n_features if 0 < positive < total else 0):
                if tried >= features_per_split and best != NO_CUT:
                    break
                pick = tried + _random_below(state, n_features - tried)
                f = candidates[pick]
                candidates[pick], candidates[tried] = candidates[tried], f
                found = _best_cut(values, order, rank, f, members, counts, total, positive, marks)
                if found >> RANK_BITS > best >> RANK_BITS:
                    best, feature[node] = found, f
            if best != NO_CUT:
                f, above = feature[node], best & (2**RANK_BITS - 1)
                size, below = _partition(members, rank[f], above)
                # Between neighbouring floats, the midpoint may round up to the larger.
                middle = values[f, below] / 2 + values[f, above] / 2
                threshold[node] = middle if middle < values[f, above] else values[f, below]
                cut = start + size
                left[node] = used
                starts[used - root], stops[used - root] = start, cut
                starts[used - root + 1], stops[used - root + 1] = cut, stop
                used += 2
            node += 1
    return used


@compiled
def _fill_bag(draws: Array, y: Array, counts: Array, rows: Array) -> int:
    """Count each row's draws and positive draws, and list the rows that were drawn."""
    for row in range(len(y)):
        counts[row, 0] = 0.0
    for row in draws:
        counts[row, 0] += 1.0
    size = 0
    for row in range(len(y)):
        counts[row, 1] = counts[row, 0] * (y[row] > 0)
        rows[size] = row
        size += counts[row, 0] > 0
    return size


@compiled
def _best_cut(
    values: Array,
    order: Array,
    rank: Array,
    f: int,
    members: Array,
    counts: Array,
    total: float,
    positive: float,
    marks: Array,
) -> int:
    """Feature f's best cut, or NO_CUT if it is constant.

    A cut is the bits of its Gini gain, ending in the first rank that goes right, so that the
    best is found by an integer maximum and not by an unpredictable branch.
    """
    one, shift = np.uint64(1), np.uint64(6)
    for row in members:
        place = np.uint64(rank[f, row])
        marks[place >> shift] |= one << (place & np.uint64(63))
    best, left_total, excess, previous = NO_CUT, 0.0, 0.0, np.inf
    for block in range(len(marks)):
        word, marks[block] = marks[block], 0
        while word:
            place = np.uint64(64 * block) + _trailing_zeros(word)  # type: ignore[call-arg]
            word &= word - one
            gain = np.float64(excess * excess / (left_total * (total - left_total)))
            cut = gain.view(np.int64) & -(2**RANK_BITS) | np.int64(place)
            best = max(best, cut | (np.int64(values[f, place] > previous) - 1))
            previous, row = values[f, place], order[f, place]
            left_total += counts[row, 0]
            excess += counts[row, 1] * total - counts[row, 0] * positive
    return best


@compiled
def _partition(members: Array, rank: Array, above: int) -> tuple[int, int]:
    """Move the rows below a rank to the front. Return their number and their highest rank."""
    size = below = 0
    for i in range(len(members)):
        row = members[i]
        members[i], members[size] = members[size], row
        size += rank[row] < above
        below = max(below, rank[row] * (rank[row] < above))
    return size, below


@compiled
def _descend(x: Array, roots: Array, feature: Array, threshold: Array, left: Array) -> Array:
    """Move all rows a level at a time, so that their look-ups overlap."""
    ends, moving = np.empty((len(roots), len(x)), np.int32), np.empty(len(x), np.uint32)
    for tree in range(len(roots)):
        for row in range(len(x)):
            ends[tree, row], moving[row] = roots[tree], row
        count = len(x) if feature[roots[tree]] >= 0 else 0
        while count:
            unfinished = np.uint64(0)
            for row in moving[:count]:
                node = np.uint32(ends[tree, row])
                child = left[node] + (x[row, np.uint32(feature[node])] > threshold[node])
                ends[tree, row], moving[unfinished] = child, row
                unfinished += np.uint64(feature[np.uint32(child)] >= 0)
            count = int(np.int64(unfinished))
    return ends


@compiled
def _agreement(ends: Array) -> Array:
    n, trees = ends.shape
    shares = np.empty((n, n))
    for a in range(n):
        for b in range(a + 1):
            same = np.int32(0)
            for tree in range(trees):
                same = np.int32(same + (ends[a, tree] == ends[b, tree]))
            shares[a, b] = shares[b, a] = same / trees
    return shares
