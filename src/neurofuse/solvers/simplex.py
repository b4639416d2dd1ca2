"""Problems over rows that are not negative and sum to 1."""

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import compiled, finite_input

MAX_STEPS = 5000


def project_rows(points: Array) -> Array:
    """The nearest point of the simplex to each row."""
    rows = finite_input(points, "points", (len(points), points.shape[-1])).copy()
    if not rows.shape[1]:
        raise ValueError("a simplex needs at least one coordinate")
    _project_rows(rows)
    return rows


def minimise_rows(
    quadratic: Array, linear: Array, start: Array, tol: float = 1e-7
) -> tuple[Array, bool]:
    """Minimise s'As - b's for each row b of `linear`, and say whether every row converged.

    A is symmetric and positive definite. A row has converged when a projected gradient step
    moves no entry by more than `tol`.
    """
    rows = project_rows(start)
    quadratic = finite_input(quadratic, "quadratic", (rows.shape[1],) * 2)
    linear = finite_input(linear, "linear", rows.shape)
    # No eigenvalue exceeds the largest absolute row sum.
    bound = np.abs(quadratic).sum(axis=1).max()
    return rows, _minimise_rows(quadratic / bound, linear / (2 * bound), rows, float(tol))


@compiled
def _project_rows(rows: Array) -> None:
    for i in range(len(rows)):
        # Entries that dwarf 1 would otherwise absorb it.
        rows[i] -= rows[i].max()
        _project(rows[i], -1.0)


@compiled
def _project(point: Array, guess: float) -> float:
    """Project in place, by Newton's method from a guess at the level to subtract. Return it."""
    level, previous = guess, -1
    for _ in range(len(point) + 3):
        total, count = 0.0, 0
        for j in range(len(point)):
            total += point[j] if point[j] > level else 0.0
            count += point[j] > level
        if count == previous:
            break
        level, previous = (total - 1) / count if count else point.max() - 1, count
    for j in range(len(point)):
        point[j] = max(point[j] - level, 0.0)
    return level


@compiled
def _minimise_rows(quadratic: Array, linear: Array, rows: Array, tol: float) -> bool:
    """Projected gradient steps of length 1, with momentum that restarts when it points uphill."""
    size, converged = rows.shape[1], True
    ahead, trial = np.empty(size), np.empty(size)
    for i in range(len(rows)):
        row, level, run = rows[i], 0.0, 0
        for j in range(size):
            ahead[j] = row[j]
        for _ in range(MAX_STEPS):
            for j in range(size):
                trial[j] = ahead[j] + linear[i, j]
            for k in range(size):
                weight = ahead[k]
                if weight != 0:
                    for j in range(size):
                        trial[j] -= weight * quadratic[k, j]
            level = _project(trial, level)
            moving, uphill = 0, 0.0
            for j in range(size):
                moving += abs(trial[j] - ahead[j]) > tol
                uphill += (ahead[j] - trial[j]) * (trial[j] - row[j])
            run = 0 if uphill > 0 else run + 1
            momentum = run / (run + 3)
            for j in range(size):
                ahead[j] = trial[j] + momentum * (trial[j] - row[j])
                row[j] = trial[j]
            if not moving:
                break
        else:
            converged = False
    return converged
