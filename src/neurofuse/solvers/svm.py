"""The dual of the soft-margin SVM, on precomputed kernels.

With signed duals a = alpha * y, it minimises a'Ka / 2 - y'a over sum(a) = 0 and
low <= a <= high. The `residual` y - Ka is the intercept that would put each row on its margin.
At the optimum, no row whose dual can rise has a larger residual than one whose dual can fall.

Pair steps (SMO) are cheap, but zigzag for thousands of steps when the kernel has low rank and C
is large. They therefore alternate with pivot steps, which move all rows on the margin at once.
"""

import warnings
from typing import NamedTuple

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import compiled, compiled_exactly, finite_input, sign_input

MAX_ROUNDS = 200
MAX_BASIS = 400
MIN_CURVATURE = 1e-12
NO_ROW = -(2**63)


class SvmFit(NamedTuple):
    """A row with kernel values k against the training rows scores k @ dual + intercept."""

    dual: Array
    intercept: float
    converged: bool


def fit_svm(
    kernel: Array, y: Array, upper: Array, start: Array | None = None, tol: float = 1e-6
) -> SvmFit:
    """Fit one SVM with 0 <= alpha <= upper. `start` holds signed duals, feasible or not."""
    y = sign_input(y)
    kernel = finite_input(kernel, "kernel", (len(y), len(y)))
    low, high = _box(y, upper)
    dual = np.zeros(len(y)) if start is None else _feasible(start, low, high)
    residual = y - kernel @ dual
    converged = _solve(kernel, low, high, dual, residual, float(tol))
    return SvmFit(dual, _intercept(low, high, dual, residual), converged)


def score_kernel_mixes(
    train: Array,
    test: Array,
    y: Array,
    row_weights: Array,
    mixes: Array,
    costs: Array,
    tol: float = 1e-3,
) -> Array:
    """Decision values, candidates by test rows.

    Candidate b is the SVM on sum_m mixes[b, m] * train[m] with upper = costs[b] * row_weights.
    Any order works; it is fastest grouped by mix, with the same ascending costs in each.
    """
    y = sign_input(y)
    train = finite_input(train, "train", (len(train), len(y), len(y)))
    test = finite_input(test, "test", (len(train), test.shape[1], len(y)))
    mixes = finite_input(mixes, "mixes", (len(costs), len(train)))
    costs = finite_input(costs, "costs", (len(mixes),))
    if (mixes < 0).any() or (costs <= 0).any():
        raise ValueError("mixes must not be negative, and costs must be positive")
    levels = np.unique(costs)
    low, high = _box(y, row_weights)
    level_of = np.searchsorted(levels, costs)
    scores, converged = _score_mixes(train, test, y, low, high, mixes, levels, level_of, float(tol))
    if not converged:
        warnings.warn("an SVM of the search did not converge", RuntimeWarning, stacklevel=2)
    return scores


def _box(y: Array, upper: Array) -> tuple[Array, Array]:
    upper = finite_input(upper, "row bounds", y.shape)
    low, high = np.minimum(y * upper, 0.0), np.maximum(y * upper, 0.0)
    if (upper < 0).any() or not (low.any() and high.any()):
        raise ValueError("row bounds must not be negative, and both classes need a positive one")
    return low, high


def _feasible(start: Array, low: Array, high: Array) -> Array:
    return balance(np.clip(finite_input(start, "start", low.shape), low, high))


def balance(dual: Array) -> Array:
    """Shrink the heavier class, in place, until the signed duals sum to zero."""
    excess = dual.sum()
    if excess:
        heavier = dual * np.sign(excess) > 0
        dual[heavier] *= -dual[~heavier].sum() / dual[heavier].sum()
    return dual


@compiled
def _score_mixes(
    train: Array,
    test: Array,
    y: Array,
    unit_low: Array,
    unit_high: Array,
    mixes: Array,
    costs: Array,
    cost_of: Array,
    tol: float,
) -> tuple[Array, bool]:
    n = len(y)
    kernel, test_kernel = np.empty((n, n)), np.empty((test.shape[1], n))
    scores = np.empty((len(mixes), len(test_kernel)))
    latest, solved = np.zeros((len(costs), n)), np.zeros(len(costs), np.bool_)
    low, high, residual = np.empty(n), np.empty(n), np.empty(n)
    converged = True
    for b in range(len(mixes)):
        if b == 0 or _differ(mixes[b], mixes[b - 1]):
            _mix(train, mixes[b], kernel)
            _mix(test, mixes[b], test_kernel)
        # Start from the last mix at this cost, or else from the last candidate, rescaled.
        level = cost_of[b]
        source = level if solved[level] or b == 0 else cost_of[b - 1]
        dual = latest[level]
        for i in range(n):
            low[i], high[i] = costs[level] * unit_low[i], costs[level] * unit_high[i]
            residual[i] = y[i]
        for i in range(n):
            if source != level:
                dual[i] = latest[source, i] / costs[source] * costs[level]
                dual[i] = min(max(dual[i], low[i]), high[i])
            if dual[i] != 0:
                for j in range(n):
                    residual[j] -= dual[i] * kernel[i, j]
        converged &= _solve(kernel, low, high, dual, residual, tol)
        solved[level] = True
        intercept = _intercept(low, high, dual, residual)
        for row in range(len(test_kernel)):
            score = 0.0
            for i in range(n):
                score += test_kernel[row, i] * dual[i]
            scores[b, row] = score + intercept
    return scores, converged


@compiled
def _differ(first: Array, second: Array) -> bool:
    differ = False
    for m in range(len(first)):
        differ |= first[m] != second[m]
    return differ


@compiled
def _mix(kernels: Array, mix: Array, mixed: Array) -> None:
    for i in range(len(mixed)):
        for j in range(mixed.shape[1]):
            mixed[i, j] = 0.0
        for m in range(len(mix)):
            share = mix[m]
            if share != 0:
                for j in range(mixed.shape[1]):
                    mixed[i, j] += share * kernels[m, i, j]


@compiled
def _intercept(low: Array, high: Array, dual: Array, residual: Array) -> float:
    """The middle of the optimal interval. A dual within rounding of a bound is on it."""
    slack = 0.0
    for i in range(len(dual)):
        slack = max(slack, 1e-10 * abs(dual[i]))
    floor, ceiling = -np.inf, np.inf
    for i in range(len(dual)):
        if dual[i] < high[i] - slack:
            floor = max(floor, residual[i])
        if dual[i] > low[i] + slack:
            ceiling = min(ceiling, residual[i])
    return (floor + ceiling) / 2


@compiled_exactly
def _solve(
    kernel: Array, low: Array, high: Array, dual: Array, residual: Array, tol: float
) -> bool:
    """Improve `dual` and `residual` in place, and say whether they are now optimal."""
    n = len(dual)
    for attempt in range(MAX_ROUNDS):
        if _pair_steps(kernel, low, high, dual, residual, tol, n * (1 + attempt)):
            return True
        _pivot_steps(kernel, low, high, dual, residual, tol)
    return False


@compiled_exactly
def _tagged(value: float, row: int, row_mask: int) -> int:
    """An integer that sorts as `value` does and ends in `row`, so that argmax vectorises."""
    bits = np.float64(value).view(np.int64)
    return int((bits ^ ((bits >> 63) & (2**63 - 1))) & ~row_mask | row)


@compiled_exactly
def _row_mask(n: int) -> int:
    mask = 1
    while mask < n:
        mask = 2 * mask + 1
    return mask


@compiled_exactly
def _extremes(low: Array, high: Array, dual: Array, residual: Array) -> tuple[int, int]:
    """The rows that most want to rise and to fall, among those that can."""
    mask = _row_mask(len(dual))
    rising = falling = NO_ROW
    for i in range(len(dual)):
        tag = _tagged(residual[i], i, mask)
        rising = max(rising, tag if dual[i] < high[i] else NO_ROW)
        falling = max(falling, tag ^ ~mask if dual[i] > low[i] else NO_ROW)
    return rising & mask, falling & mask


@compiled_exactly
def _pair_steps(
    kernel: Array, low: Array, high: Array, dual: Array, residual: Array, tol: float, steps: int
) -> bool:
    """SMO with the second-order choice of pairs and the stopping rule of LIBSVM."""
    n, mask = len(dual), _row_mask(len(dual))
    diagonal = np.empty(n)
    for k in range(n):
        diagonal[k] = kernel[k, k]
    for _ in range(steps):
        i, j = _extremes(low, high, dual, residual)
        if residual[i] - residual[j] < tol:
            return True
        best = NO_ROW
        for k in range(n):
            gap = residual[i] - residual[k]
            curvature = max(diagonal[i] + diagonal[k] - 2 * kernel[i, k], MIN_CURVATURE)
            tag = _tagged(gap * abs(gap) / curvature, k, mask)
            best = max(best, tag if dual[k] > low[k] else NO_ROW)
        j = best & mask
        curvature = max(diagonal[i] + diagonal[j] - 2 * kernel[i, j], MIN_CURVATURE)
        room_i, room_j = high[i] - dual[i], dual[j] - low[j]
        step = min((residual[i] - residual[j]) / curvature, room_i, room_j)
        dual[i] = high[i] if step == room_i else dual[i] + step
        dual[j] = low[j] if step == room_j else dual[j] - step
        for k in range(n):
            residual[k] -= step * (kernel[i, k] - kernel[j, k])
    return False


@compiled_exactly
def _pivot_steps(
    kernel: Array, low: Array, high: Array, dual: Array, residual: Array, tol: float
) -> None:
    """An active-set method: move one row while the rows of a basis keep equal residuals.

    Place 0 of `rows` is the moving row and places 1 to `size` are the basis. `inverse` inverts
    the basis's kernel bordered by ones. Its rounding errors can only slow the descent, as
    each step is an exact line search.
    """
    n = len(dual)
    capacity = min(n, MAX_BASIS) + 1
    inverse, rows = np.empty((capacity, capacity)), np.empty(capacity, np.int64)
    solved, direction, change = np.empty(capacity), np.empty(capacity), np.empty(n)
    size, moving = 0, _extremes(low, high, dual, residual)[0]
    for _ in range(5 * n):
        if size == 0:
            inverse[0, 0], inverse[0, 1] = -kernel[moving, moving], 1.0
            inverse[1, 0], inverse[1, 1] = 1.0, 0.0
            rows[1], size, moving = moving, 1, -1
        if moving < 0:
            i, j = _extremes(low, high, dual, residual)
            if residual[i] - residual[j] < tol or size + 1 == capacity:
                return
            moving = i if residual[i] + residual[j] > 2 * residual[rows[1]] else j
            for a in range(1, size + 1):
                if rows[a] == moving:
                    return
        rows[0] = moving

        for a in range(size + 1):
            solved[a] = inverse[0, a]
        for b in range(1, size + 1):
            entry = kernel[moving, rows[b]]
            for a in range(size + 1):
                solved[a] += entry * inverse[b, a]
        direction[0] = 0.0
        for a in range(1, size + 1):
            direction[a] = -solved[a]
            direction[0] += solved[a]
        for k in range(n):
            change[k] = 0.0
        for a in range(size + 1):
            row, share = rows[a], direction[a]
            for k in range(n):
                change[k] += share * kernel[row, k]

        slope = curvature = 0.0
        for a in range(size + 1):
            slope += direction[a] * residual[rows[a]]
            curvature += direction[a] * change[rows[a]]
        step, blocked, stop = slope / max(curvature, MIN_CURVATURE), -1, 0.0
        for a in range(size + 1):
            row = rows[a]
            bound = high[row] if direction[a] * slope > 0 else low[row]
            if abs(bound - dual[row]) < abs(step * direction[a]):
                step, blocked, stop = (bound - dual[row]) / direction[a], a, bound
        if not np.isfinite(step):
            return
        for a in range(size + 1):
            row = rows[a]
            moved = min(max(dual[row] + step * direction[a], low[row]), high[row])
            dual[row] = stop if a == blocked else moved
        for k in range(n):
            residual[k] -= step * change[k]

        if blocked > 0:
            _leave_basis(inverse, solved, size, blocked)
            rows[blocked] = rows[size]
            size -= 1
            continue
        if blocked < 0 and curvature > MIN_CURVATURE:
            size += 1
            rows[size] = moving
            _join_basis(inverse, solved, size, curvature)
        moving = -1


@compiled_exactly
def _join_basis(inverse: Array, solved: Array, last: int, curvature: float) -> None:
    solved[last] = -1.0
    for a in range(last + 1):
        inverse[a, last] = inverse[last, a] = 0.0
    _add_outer(inverse, solved, last + 1, 1 / curvature)


@compiled_exactly
def _leave_basis(inverse: Array, scratch: Array, last: int, place: int) -> None:
    """Eliminate `place`, and move the last row and column there."""
    for a in range(last + 1):
        scratch[a] = inverse[place, a]
    _add_outer(inverse, scratch, last + 1, -1 / scratch[place])
    for a in range(last + 1):
        inverse[place, a] = inverse[last, a]
    for a in range(last):
        inverse[a, place] = inverse[a, last]


@compiled_exactly
def _add_outer(matrix: Array, vector: Array, size: int, scale: float) -> None:
    for a in range(size):
        factor = scale * vector[a]
        for b in range(size):
            matrix[a, b] += factor * vector[b]
