"""Newton steps for the problem of `neurofuse.solvers.descent`, whatever its conditioning.

The unknowns are the groups' norms. Given them, the weights are a ridge solution w = Tz, where
T = diag(norm / (lambda omega)) and (I + HT) z = target. At the optimum |z_g| = lambda omega_g
wherever the norm is positive, and no more elsewhere. A step solves these conditions, linearised.
"""

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import compiled
from neurofuse.solvers.descent import ROUNDING, Layout, evaluate

STEP_LENGTHS = (1.0, 0.5, 0.2, 0.05, 0.01)


def newton_step(hessians: Array, layout: Layout, strength: float, weights: Array) -> bool:
    """Improve `weights` in place if possible, and say whether a full step made progress."""
    limits, firsts = strength * layout.penalty, layout.bounds[:-1]
    group = np.repeat(np.arange(len(limits)), np.diff(layout.bounds))
    gradient = np.empty((len(layout.widths), hessians.shape[1]))
    objective = evaluate(hessians, layout, strength, weights, gradient)
    norms = np.sqrt(np.add.reduceat(weights**2, firsts))
    pulls = np.sqrt(np.add.reduceat(gradient[layout.design, layout.place] ** 2, firsts))
    movable = (norms > 0) | (pulls > limits)
    members = [
        np.flatnonzero(movable[group] & (layout.design == m)) for m in range(len(layout.widths))
    ]
    blocks = [hessians[own][:, layout.place[own]] for own in members]

    def ridge_system(block: Array, spread: Array) -> Array:
        system = block * spread
        system.flat[:: len(block) + 1] += 1
        return system

    spread, z, responses = (norms / limits)[group], np.zeros(len(weights)), []
    for own, block in zip(members, blocks, strict=True):
        sides = np.column_stack([layout.target[own], block])
        solution = np.linalg.solve(ridge_system(block, spread[own]), sides)
        z[own] = solution[:, 0]
        responses.append(np.ascontiguousarray(solution[:, 1:]))
    pulls = np.sqrt(np.add.reduceat(z**2, firsts))
    unit = np.divide(z, pulls[group], out=np.zeros(len(z)), where=z != 0)
    slot = np.cumsum(movable) - 1
    jacobian = np.zeros((slot[-1] + 1, slot[-1] + 1))
    for own, response in zip(members, responses, strict=True):
        _add_projected(jacobian, response, unit[own], slot[group[own]])
    goal = np.zeros(len(norms))
    goal[movable] = _solve_nonnegative(jacobian, (pulls - limits)[movable], norms[movable])

    for length in STEP_LENGTHS:
        spread = (((1 - length) * norms + length * goal) / limits)[group]
        trial = np.zeros(len(weights))
        for own, block in zip(members, blocks, strict=True):
            system = ridge_system(block, spread[own])
            trial[own] = spread[own] * np.linalg.solve(system, layout.target[own])
        change = evaluate(hessians, layout, strength, trial, gradient) - objective
        if change <= ROUNDING * abs(objective):
            weights[:] = trial
            return length == 1 and change < -ROUNDING * abs(objective)
    return False


def lasso_step(hessians: Array, layout: Layout, strength: float, weights: Array) -> bool:
    """For one design with a column per group. Improve `weights` in place, and say if it could.

    While no weight changes sign the problem is quadratic, so one solve reaches its optimum.
    """
    from scipy.linalg.lapack import dposv

    gradient, used = np.empty((1, hessians.shape[1])), np.flatnonzero(weights)
    objective = evaluate(hessians, layout, strength, weights, gradient)
    places, signs = layout.place[used], np.sign(weights[used])
    slopes = gradient[0, places] + strength * layout.penalty[used] * signs
    system = hessians[used].take(places, axis=1)
    system.flat[:: len(used) + 1] *= 1 + 1e-9  # Columns may repeat each other.
    _, step, failed = dposv(system.T, slopes, lower=True, overwrite_a=True)
    for length in () if failed else STEP_LENGTHS:
        trial = np.zeros(len(weights))
        trial[used] = signs * np.maximum(signs * (weights[used] - length * step), 0)
        if evaluate(hessians, layout, strength, trial, gradient) < objective:
            weights[:] = trial
            return True
    return False


@compiled
def _add_projected(jacobian: Array, response: Array, unit: Array, slot: Array) -> None:
    for j in range(len(unit)):
        for k in range(len(unit)):
            jacobian[slot[j], slot[k]] += unit[j] * response[j, k] * unit[k]


@compiled
def _solve_nonnegative(matrix: Array, excess: Array, start: Array) -> Array:
    """Minimise s'As / 2 - excess's over start + s >= 0, by an active-set method.

    `matrix` is kept swept on the free variables, where it is minus their inverse.
    """
    size = len(start)
    point, free = start.copy(), np.zeros(size, np.bool_)
    direction, pivot_row = np.empty(size), np.empty(size)
    for a in range(size):
        # More variables than rows of data make the matrix singular.
        matrix[a, a] += 1e-9 * matrix[a, a] + 1e-100
    for a in range(size):
        if point[a] > 0:
            _toggle(matrix, free, a, pivot_row)
    for _ in range(4 * size):
        for b in range(size):
            direction[b] = 0.0
        for a in range(size):
            if free[a] and excess[a] != 0:
                for b in range(size):
                    direction[b] -= excess[a] * matrix[a, b]
        length, chosen = 1.0, -1
        for a in range(size):
            if free[a] and point[a] + length * direction[a] < 0:
                length, chosen = -point[a] / direction[a], a
        for a in range(size):
            if free[a]:
                point[a] = 0.0 if a == chosen else max(point[a] + length * direction[a], 0.0)
                excess[a] *= 1 - length
            else:
                excess[a] += length * direction[a]
        if chosen < 0:
            for a in range(size):
                if excess[a] > (excess[chosen] if chosen >= 0 else 0.0):
                    chosen = a
        if chosen < 0:
            break
        _toggle(matrix, free, chosen, pivot_row)
    return point


@compiled
def _toggle(matrix: Array, free: Array, k: int, row: Array) -> None:
    """Goodnight's sweep on variable k, or its reverse if k is free."""
    for b in range(len(row)):
        row[b] = matrix[k, b]
    for a in range(len(row)):
        factor = row[a] / row[k]
        for b in range(len(row)):
            matrix[a, b] -= factor * row[b]
    for a in range(len(row)):
        matrix[a, k] = matrix[k, a] = (-row[a] if free[k] else row[a]) / row[k]
    matrix[k, k] = -1 / row[k]
    free[k] = not free[k]
