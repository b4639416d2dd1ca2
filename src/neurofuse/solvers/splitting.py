"""Peaceman-Rachford steps for the problem of `neurofuse.solvers.hinge`.

A state has a row per target: the weights as the row penalty sees them, the rows' scores, and, if
blocks are penalised, the weights as that penalty sees them. Each part has a closed-form proximal
map. A step reflects through those maps, then through the subspace on which the parts agree.
Steps are averaged with their first state (Halpern), which makes them converge.
"""

from typing import NamedTuple

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import compiled


class Penalty(NamedTuple):
    features: float
    """Multiplies the sum of each feature's norm over the targets. It is positive."""
    blocks: float = 0.0
    """Multiplies the sum of each block's norm within each target."""
    squared: bool = False
    """Whether the sum over features is squared and halved."""


class Terms(NamedTuple):
    columns: Array
    """The centred features, one per row."""
    bounds: Array
    """Where each block starts, and where the last ends."""
    y: Array
    upper: Array
    penalty: Penalty
    stretch: float
    """The scores' step length over the weights'."""
    inverse: Array
    """From `projection_inverse`."""


def projection_inverse(columns: Array, stretch: float, copies: int) -> Array:
    """What projecting needs, by features or by rows, whichever are fewer."""
    gram = columns @ columns.T if len(columns) <= columns.shape[1] else columns.T @ columns
    return np.linalg.inv(gram + copies * stretch * np.eye(len(gram)))


@compiled
def proximal(terms: Terms, step: float, state: Array, out: Array) -> None:
    d, n = terms.columns.shape
    norms = np.zeros(d)
    for target in range(len(state)):
        for j in range(d):
            norms[j] += state[target, j] ** 2
    for j in range(d):
        norms[j] = np.sqrt(norms[j])
    cut = step * terms.penalty.features
    if terms.penalty.squared:
        cut = _squared_cut(norms, cut)
    for target in range(len(state)):
        given, moved = state[target], out[target]
        y, upper = terms.y[target], terms.upper[target]
        for j in range(d):
            moved[j] = given[j] * (1 - cut / norms[j]) if norms[j] > cut else 0.0
        scores, raised = given[d:], moved[d:]
        for i in range(n):
            push = min(max(1 - y[i] * scores[i], 0.0), step * terms.stretch * upper[i])
            raised[i] = scores[i] + y[i] * push
        for m in range(len(terms.bounds) - 1 if terms.penalty.blocks else 0):
            first, last = d + n + terms.bounds[m], d + n + terms.bounds[m + 1]
            block, shrunk = given[first:last], moved[first:last]
            norm, limit = np.sqrt(_dot(block, block)), step * terms.penalty.blocks
            for j in range(len(block)):
                shrunk[j] = block[j] * (1 - limit / norm) if norm > limit else 0.0


@compiled
def _squared_cut(norms: Array, strength: float) -> float:
    """The cut that equals `strength` times the sum of what it leaves (Michelot's iteration)."""
    cut, before = 0.0, len(norms) + 1
    while True:
        total, count = 0.0, 0
        for j in range(len(norms)):
            total += norms[j] if norms[j] > cut else 0.0
            count += norms[j] > cut
        if count >= before:
            return cut
        cut, before = strength * total / (1 + strength * count), count


@compiled
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@compiled
def _project(terms: Terms, point: Array, agreed: Array, side: Array) -> None:
    """The nearest point at which the copies are equal and the scores are Xw plus a constant."""
    columns, stretch = terms.columns, terms.stretch
    d, n = columns.shape
    wanted, copy, scores = point[d : d + n], point[d + n :], agreed[d : d + n]
    intercept, copies = wanted.sum() / n, 2 if len(copy) else 1
    for j in range(d):
        agreed[j] = point[j] + (copy[j] if copies == 2 else 0.0)
    if d <= n:
        for j in range(d):
            side[j] = stretch * agreed[j] + _dot(columns[j], wanted)
        for i in range(n):
            scores[i] = intercept
        for j in range(d):
            agreed[j] = weight = _dot(terms.inverse[j], side)
            for i in range(n):
                scores[i] += weight * columns[j, i]
    else:
        for i in range(n):
            side[i] = copies * (intercept - wanted[i])
        for j in range(d):
            weight = agreed[j]
            for i in range(n):
                side[i] += weight * columns[j, i]
        # The scores hold the constraint's multipliers until the weights have used them.
        for i in range(n):
            scores[i] = _dot(terms.inverse[i], side)
        for j in range(d):
            agreed[j] = (agreed[j] - _dot(columns[j], scores)) / copies
        for i in range(n):
            scores[i] = wanted[i] + stretch * scores[i]
    for j in range(len(copy)):
        agreed[d + n + j] = agreed[j]


@compiled
def advance(
    terms: Terms, step: float, state: Array, anchor: Array, done: int, steps: int, halfway: Array
) -> None:
    """Move `state` on in place. `halfway` gets the last step's midpoint, which estimates best."""
    mirrored, agreed = np.empty_like(state), np.empty(state.shape[1])
    scratch = np.empty(len(terms.inverse))
    for count in range(done, done + steps):
        proximal(terms, step, state, mirrored)
        for target in range(len(state)):
            now, point, first = state[target], mirrored[target], anchor[target]
            for k in range(len(now)):
                point[k] = 2 * point[k] - now[k]
            _project(terms, point, agreed, scratch)
            share, middle = 1 / (count + 2), halfway[target]
            for k in range(len(now)):
                image = 2 * agreed[k] - point[k]
                middle[k] = (now[k] + image) / 2
                now[k] = image + share * (first[k] - image)
