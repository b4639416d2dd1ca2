"""Newton's method for |w|^2 / 2 + C * sum(weight * log(1 + exp(-y * (x @ w + b)))), along C."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.lapack import dposv
from scipy.special import expit

from neurofuse.data import Array

_MOST_STEPS = 100
_MOST_HALVINGS = 40
# The last step's expected gain over the objective. The error after it is about the square.
_TOLERANCE = 1e-8
# Lets a singular Gram matrix be factored, for rows of about unit length.
_JITTER = 1e-11


def logistic_path(
    x: Array, y: Array, weights: Array, costs: Sequence[float]
) -> Iterator[tuple[Array, float, bool]]:
    """For each C: w, b and whether they converged. Each fit starts from the one before."""
    n, width = x.shape
    # w lies in the span of the rows, so a wide table can give way to its Gram matrix's factor.
    wide = width > n
    design = cholesky(x @ x.T + _JITTER * np.eye(n), lower=True) if wide else x
    signed = np.column_stack([design, np.ones(n)]) * y[:, None]
    solution = np.zeros(signed.shape[1])
    for cost in costs:
        solution, converged = _minimise(signed, cost * weights, solution)
        w = solution[:-1]
        if wide:
            w = solve_triangular(design, w, lower=True, trans="T", check_finite=False) @ x
        yield w, float(solution[-1]), converged


def _minimise(signed: Array, costs: Array, solution: Array) -> tuple[Array, bool]:
    """`signed` holds each row times its label. Its last column, the intercept's, is free."""
    penalised = np.append(np.ones(len(solution) - 1), 0)
    ridge = np.diag(penalised)

    def objective(at: Array) -> float:
        return float(at[:-1] @ at[:-1] / 2 + costs @ np.logaddexp(0, -(signed @ at)))

    value = objective(solution)
    for _ in range(_MOST_STEPS):
        wrong = expit(-(signed @ solution))
        gradient = penalised * solution - (costs * wrong) @ signed
        root = signed * np.sqrt(costs * wrong * (1 - wrong))[:, None]
        _, step, failed = dposv((root.T @ root + ridge).T, gradient, lower=True, overwrite_a=True)
        if failed:
            break
        if (gain := gradient @ step) <= _TOLERANCE * value:
            return solution - step, True
        for _ in range(_MOST_HALVINGS):
            if (lower := objective(solution - step)) <= value - 1e-4 * gain:
                break
            step, gain = step / 2, gain / 2
        solution, value = solution - step, lower
    return solution, False
