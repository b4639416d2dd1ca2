"""The lasso with a penalty on triples of rows. With P = XW and row weights u that sum to 1, it
minimises

    sum_i u_i |p_i - y_i|^2  +  lambda sum abs(W)  +  strength * T
    T = sum_ijk u_i u_j u_k [(y_i - y_j).(y_j - y_k) - (p_i - p_j).(p_j - p_k)]^2

X and Y must be centred under u. T then costs no more than the squared error does. It is not
convex, so the answer is the stationary point that descent reaches from the start given.
"""

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import compiled, finite_input
from neurofuse.solvers.sparse import SparseFit

MAX_ITERATIONS = 20_000
ROUNDING = 1e-14


def fit_triplets(
    x: Array, y: Array, u: Array, sparsity: float, strength: float, start: Array, tol: float = 1e-5
) -> SparseFit:
    """`y` and `start` have a row per target. `sparsity` is lambda.

    A fit has converged when a proximal step moves no weight by over tol * lambda * its length.
    """
    columns = finite_input(x.T, "x", (start.shape[1], len(u)))
    y, u = finite_input(y, "y", (len(start), len(u))), finite_input(u, "u", (len(u),))
    weights, trace = finite_input(start, "start", start.shape).copy(), np.empty(MAX_ITERATIONS)
    count, converged = _descend(
        columns, y, u, float(sparsity), float(strength), weights, tol, trace
    )
    return SparseFit(weights, trace[:count].copy(), converged)


@compiled
def smooth_loss(scores: Array, y: Array, u: Array, strength: float, gradient: Array) -> float:
    """The squared error plus strength * T. `gradient` gets its derivative by the scores."""
    targets, n = y.shape
    excess, value = np.zeros(n), 0.0
    for a in range(targets):
        for i in range(n):
            excess[i] += y[a, i] ** 2 - scores[a, i] ** 2
    for i in range(n):
        value += strength * u[i] * excess[i] ** 2
    for a in range(targets):
        for i in range(n):
            error = scores[a, i] - y[a, i]
            value += u[i] * error**2
            gradient[a, i] = u[i] * (2 * error - 4 * strength * excess[i] * scores[a, i])
        for b in range(targets):
            yy = yp = pp = 0.0
            for i in range(n):
                yy += u[i] * y[b, i] * y[a, i]
                yp += u[i] * y[b, i] * scores[a, i]
                pp += u[i] * scores[b, i] * scores[a, i]
            value += 3 * strength * (yy**2 - 2 * yp**2 + pp**2)
            for i in range(n):
                gradient[a, i] += 12 * strength * u[i] * (pp * scores[b, i] - yp * y[b, i])
    return value


@compiled
def _score(columns: Array, weights: Array, scores: Array) -> float:
    """Fill `scores`, and return the sum of the weights' sizes."""
    size = 0.0
    for a in range(len(weights)):
        for i in range(scores.shape[1]):
            scores[a, i] = 0.0
        for j in range(len(columns)):
            weight = weights[a, j]
            if weight != 0:
                size += abs(weight)
                for i in range(scores.shape[1]):
                    scores[a, i] += weight * columns[j, i]
    return size


@compiled
def _descend(
    columns: Array,
    y: Array,
    u: Array,
    sparsity: float,
    strength: float,
    weights: Array,
    tol: float,
    trace: Array,
) -> tuple[int, bool]:
    """Accelerated proximal gradient with backtracking, restarted if the objective would rise."""
    targets, d = weights.shape
    ahead, trial, slopes = weights.copy(), weights.copy(), weights.copy()
    scores, gradient = y.copy(), y.copy()
    size = _score(columns, weights, scores)
    trace[0] = smooth_loss(scores, y, u, strength, gradient) + sparsity * size
    step, streak = 1.0, 0
    for count in range(1, len(trace)):
        _score(columns, ahead, scores)
        before = smooth_loss(scores, y, u, strength, gradient)
        for a in range(targets):
            for j in range(d):
                slope = 0.0
                for i in range(len(u)):
                    slope += columns[j, i] * gradient[a, i]
                slopes[a, j] = slope
        step *= 1.1
        while True:
            bound, largest = before * (1 + ROUNDING) + ROUNDING, 0.0
            for a in range(targets):
                for j in range(d):
                    moved = ahead[a, j] - step * slopes[a, j]
                    trial[a, j] = moved - min(max(moved, -step * sparsity), step * sparsity)
                    change = trial[a, j] - ahead[a, j]
                    bound += change * (slopes[a, j] + change / (2 * step))
                    largest = max(largest, abs(change))
            size = _score(columns, trial, scores)
            after = smooth_loss(scores, y, u, strength, gradient)
            if after <= bound:
                break
            step /= 2
            if step == 0:
                return count, False
        rose = streak > 0 and after + sparsity * size > trace[count - 1]
        trace[count] = trace[count - 1] if rose else after + sparsity * size
        streak = 0 if rose else streak + 1
        for a in range(targets):
            for j in range(d):
                kept = weights[a, j] if rose else trial[a, j]
                ahead[a, j] = kept + streak / (streak + 3) * (kept - weights[a, j])
                weights[a, j] = kept
        if not rose and largest <= tol * sparsity * step:
            return count + 1, True
    return len(trace), False
