"""Minimise w'Hw / 2 - target'w + lambda sum_g omega_g |w_g|, where H has a block per design.

Block coordinate descent finds the groups that are not zero. Anderson extrapolation of every few
sweeps, kept only when it lowers the objective, makes up for correlated columns.
"""

from typing import NamedTuple

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import compiled

SWEEPS = 7
# Relative differences below this are taken for rounding error.
ROUNDING = 1e-12


class Layout(NamedTuple):
    """The weights, sorted by group. Row j of `hessians` is weight j's row of its own block."""

    bounds: Array
    """Group g holds the weights from bounds[g] up to bounds[g + 1]."""
    penalty: Array
    design: Array
    place: Array
    """Each weight's column in its design's block."""
    target: Array
    widths: Array
    """The size of each block."""


@compiled
def descend(
    hessians: Array, layout: Layout, strength: float, weights: Array, tol: float, iterations: int
) -> tuple[Array, bool]:
    """Improve `weights` in place. Return the objective per iteration, and whether it converged."""
    size = len(weights)
    gradient = np.empty((len(layout.widths), hessians.shape[1]))
    trial_gradient, trial = np.empty(gradient.shape), np.empty(size)
    history, trace = np.empty((SWEEPS + 1, size)), np.empty(iterations + 1)
    curvature = _curvature_bounds(hessians, layout)
    floor = 0.0
    for j in range(size):
        floor = max(floor, ROUNDING * abs(layout.target[j]))
    objective = evaluate(hessians, layout, strength, weights, gradient)
    for iteration in range(iterations + 1):
        trace[iteration] = objective
        converged = _is_optimal(layout, strength, weights, gradient, tol, floor)
        if converged or iteration == iterations:
            break
        for sweep in range(SWEEPS + 1):
            _sweep(hessians, layout, strength, curvature, weights, gradient, trial)
            for j in range(size):
                history[sweep, j] = weights[j]
        objective = _objective(layout, strength, weights, gradient)
        _extrapolate(history, trial)
        trial_objective = evaluate(hessians, layout, strength, trial, trial_gradient)
        if trial_objective <= objective:
            objective, gradient, trial_gradient = trial_objective, trial_gradient, gradient
            for j in range(size):
                weights[j] = trial[j]
    return trace[: iteration + 1], converged


@compiled
def _curvature_bounds(hessians: Array, layout: Layout) -> Array:
    """A diagonal that dominates each group's Hessian: exact if it has one column per design."""
    curvature = np.zeros(len(hessians))
    for g in range(len(layout.penalty)):
        for j in range(layout.bounds[g], layout.bounds[g + 1]):
            for k in range(layout.bounds[g], layout.bounds[g + 1]):
                if layout.design[j] == layout.design[k]:
                    curvature[j] += abs(hessians[j, layout.place[k]])
    return curvature


@compiled
def evaluate(
    hessians: Array, layout: Layout, strength: float, weights: Array, gradient: Array
) -> float:
    """Return the objective, and write the smooth part's gradient, designs by places."""
    _, _, design, place, target, widths = layout
    for j in range(len(weights)):
        gradient[design[j], place[j]] = -target[j]
    for j in range(len(weights)):
        m, weight = design[j], weights[j]
        if weight != 0:
            for k in range(widths[m]):
                gradient[m, k] += weight * hessians[j, k]
    return _objective(layout, strength, weights, gradient)


@compiled
def _objective(layout: Layout, strength: float, weights: Array, gradient: Array) -> float:
    bounds, penalty, design, place, target, _ = layout
    objective = 0.0
    for g in range(len(penalty)):
        square = 0.0
        for j in range(bounds[g], bounds[g + 1]):
            square += weights[j] ** 2
            objective += weights[j] * (gradient[design[j], place[j]] - target[j]) / 2
        objective += strength * penalty[g] * np.sqrt(square)
    return objective


@compiled
def _is_optimal(
    layout: Layout, strength: float, weights: Array, gradient: Array, tol: float, floor: float
) -> bool:
    bounds, penalty, design, place, _, _ = layout
    for g in range(len(penalty)):
        limit, square, residual = strength * penalty[g], 0.0, 0.0
        for j in range(bounds[g], bounds[g + 1]):
            square += weights[j] ** 2
        shrink = limit / np.sqrt(square) if square > 0 else 0.0
        for j in range(bounds[g], bounds[g + 1]):
            residual += (gradient[design[j], place[j]] + shrink * weights[j]) ** 2
        if not np.sqrt(residual) <= tol * limit + floor + (0.0 if square > 0 else limit):
            return False
    return True


@compiled
def _sweep(
    hessians: Array,
    layout: Layout,
    strength: float,
    curvature: Array,
    weights: Array,
    gradient: Array,
    pull: Array,
) -> None:
    """Minimise over each group in turn, under its diagonal bound."""
    bounds, penalty, design, place, _, widths = layout
    for g in range(len(penalty)):
        first, stop, limit = bounds[g], bounds[g + 1], strength * penalty[g]
        square, steepest, flattest = 0.0, 0.0, np.inf
        for j in range(first, stop):
            pull[j] = curvature[j] * weights[j] - gradient[design[j], place[j]]
            square += pull[j] ** 2
            steepest, flattest = max(steepest, curvature[j]), min(flattest, curvature[j])
        norm = 0.0
        if square > limit**2:
            # The new norm if the curvatures are equal. If not, Newton's method rises to it.
            norm = (np.sqrt(square) - limit) / steepest
            for _ in range(50 if flattest < (1 - ROUNDING) * steepest else 0):
                total = slope = 0.0
                for j in range(first, stop):
                    if pull[j] != 0:
                        scale = 1 / (curvature[j] * norm + limit)
                        total += (pull[j] * scale) ** 2
                        slope += (pull[j] * scale) ** 2 * scale * curvature[j]
                step = total * (np.sqrt(total) - 1) / slope
                norm += step
                if step < 1e-7 * norm:
                    break
        for j in range(first, stop):
            new = pull[j] * norm / (curvature[j] * norm + limit) if norm * pull[j] != 0 else 0.0
            m, change = design[j], new - weights[j]
            if change != 0:
                weights[j] = new
                for k in range(widths[m]):
                    gradient[m, k] += change * hessians[j, k]


@compiled
def _extrapolate(history: Array, trial: Array) -> None:
    """The affine combination of iterates whose steps cancel best. Zeros stay zero."""
    products, shares = np.empty((SWEEPS, SWEEPS)), np.ones(SWEEPS)
    for a in range(SWEEPS):
        for b in range(a + 1):
            product = 0.0
            for j in range(len(trial)):
                product += (history[a + 1, j] - history[a, j]) * (history[b + 1, j] - history[b, j])
            products[a, b] = product
    _solve_definite(products, shares)
    total = 0.0
    for a in range(SWEEPS):
        total += shares[a]
    for j in range(len(trial)):
        trial[j] = 0.0
        if history[SWEEPS, j] != 0:
            for a in range(SWEEPS):
                trial[j] += shares[a] / total * history[a + 1, j]


@compiled
def _solve_definite(matrix: Array, vector: Array) -> None:
    """Solve in place by Cholesky on the lower triangle, with a ridge against singularity."""
    size = len(vector)
    for a in range(size):
        matrix[a, a] *= 1 + 1e-11
        for b in range(a + 1):
            product = 0.0
            for k in range(b):
                product += matrix[a, k] * matrix[b, k]
            rest = matrix[a, b] - product
            matrix[a, b] = rest / matrix[b, b] if b < a else np.sqrt(rest)
        for k in range(a):
            vector[a] -= matrix[a, k] * vector[k]
        vector[a] /= matrix[a, a]
    for a in range(size - 1, -1, -1):
        vector[a] /= matrix[a, a]
        for k in range(a):
            vector[k] -= matrix[a, k] * vector[a]
