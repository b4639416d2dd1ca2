"""Linear SVMs, one per target, that are made sparse together. With p_c = X w_c + b_c, it minimises

    sum_c sum_i upper_ci max(0, 1 - y_ci p_ci)  +  features * R  +  blocks * sum_c sum_m |w_c^m|

where R is the sum over features of their weights' norm, or half its square, and w_c^m is block m
of w_c. Refitting an SVM on reweighted features solves this too, but slowly and without ever
reaching zero. Here, restarted splitting steps run on a working set of features until the duality
gap is closed and no other feature wants to enter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import finite_input, kernel_input, sign_input
from neurofuse.solvers.sparse import SparseFit
from neurofuse.solvers.splitting import Penalty, Terms, advance, projection_inverse, proximal
from neurofuse.solvers.svm import balance

STEPS_PER_ITERATION = 40
MAX_ITERATIONS = 1000
MIN_GROWTH = 40
# The relative duality gap that is enough while the working set may still change.
ROUGH = 3e-2
# The scores' step length over the weights', per row. From 0.1 to 3, the speed changes little.
STRETCH = 0.3


@dataclass
class _Estimate:
    """The primal and dual variables, a row per target, which carry over between penalties."""

    weights: Array
    scores: Array
    dual: Array
    block_dual: Array
    """The part of X'dual that the block penalty answers for."""
    step: float = 1.0


class HingeProblem:
    """One training set. It is quickest with centred columns of mean square about 1, and with
    `upper` summing to about 1 for each target. `widths` are the blocks' numbers of columns."""

    def __init__(self, x: Array, y: Array, upper: Array, widths: Sequence[int]) -> None:
        self._y = np.array([sign_input(signs) for signs in y])
        x = finite_input(x, "x", (self._y.shape[1], sum(widths)))
        self._columns = kernel_input((x - x.mean(axis=0)).T)
        self._upper = finite_input(upper, "upper", self._y.shape)
        if (self._upper <= 0).any() or not np.ptp(self._y, axis=1).all():
            raise ValueError("upper must be positive, and each target needs both classes")
        self._bounds = np.cumsum([0, *widths])

    def solve_path(self, penalties: Sequence[Penalty], tol: float = 1e-6) -> list[SparseFit]:
        """A fit per penalty, in the order given, with a row of weights per target.

        A fit has converged when its objective is proven to be within a share `tol` of the least.
        """
        if any(each.features <= 0 or each.blocks < 0 for each in penalties):
            raise ValueError("the feature penalty must be positive, the block penalty not negative")
        shape = len(self._y), len(self._columns)
        dual = _balanced(self._y * self._upper)
        estimate = _Estimate(np.zeros(shape), np.zeros(self._y.shape), dual, np.zeros(shape))
        fits = {}
        for features, blocks, squared in sorted(set(penalties), reverse=True):
            penalty = Penalty(float(features), float(blocks), squared)
            fits[penalty] = self._solve(penalty, estimate, tol)
        return [fits[penalty] for penalty in penalties]

    def _solve(self, penalty: Penalty, estimate: _Estimate, tol: float) -> SparseFit:
        working = _norms(estimate.weights) > 0
        trace: list[float] = []
        accuracy = np.inf
        while True:
            pull = np.where(working, 0.0, _norms(estimate.dual @ self._columns.T))
            limit = penalty.features * (_norms(estimate.weights).sum() if penalty.squared else 1)
            violated = pull.max() > limit
            if (accuracy <= tol and not violated) or len(trace) >= MAX_ITERATIONS:
                break
            if violated:
                room = max(MIN_GROWTH, int(working.sum()) // 2)
                strongest = np.argsort(-pull, kind="stable")[:room]
                working[strongest[pull[strongest] > 0.8 * limit]] = True
            goal = max(tol, ROUGH) if violated and not working.all() else tol
            accuracy = self._improve(np.flatnonzero(working), penalty, estimate, goal, trace)
        converged = bool(accuracy <= tol and not violated)
        return SparseFit(estimate.weights.copy(), np.array(trace), converged)

    def _improve(
        self, working: Array, penalty: Penalty, estimate: _Estimate, tol: float, trace: list[float]
    ) -> float:
        """Improve `estimate` on some features and extend `trace`. Returns the relative gap."""
        columns, copies = self._columns[working], 2 if penalty.blocks else 1
        d, n = columns.shape
        stretch = STRETCH * n
        inverse = projection_inverse(columns, stretch, copies)
        bounds = np.searchsorted(working, self._bounds)
        terms = Terms(columns, bounds, self._y, self._upper, penalty, stretch, inverse)

        weights, block_dual = estimate.weights[:, working], estimate.block_dual[:, working]
        slopes = estimate.dual @ columns.T - (block_dual if penalty.blocks else 0)
        primal = np.hstack([weights, estimate.scores, weights][: copies + 1])
        dual = np.hstack([slopes, -stretch * estimate.dual, block_dual][: copies + 1])
        metric = np.repeat([1, 1 / stretch, 1], [d, n, d * (copies - 1)])
        step = estimate.step
        anchor = kernel_input(primal + step * dual)
        state, halfway, fitted = anchor.copy(), anchor.copy(), anchor.copy()
        done, total, gap_at_anchor = 0, 0, np.inf
        while True:
            advance(terms, step, state, anchor, done, STEPS_PER_ITERATION, halfway)
            done, total = done + STEPS_PER_ITERATION, total + STEPS_PER_ITERATION
            proximal(terms, step, halfway, fitted)
            slack = (halfway - fitted) / step
            weights = fitted[:, :d] * (fitted[:, d + n :] != 0 if penalty.blocks else 1)
            scores, block_dual = fitted[:, d : d + n], slack[:, d + n :]
            signed = _balanced(slack[:, d : d + n] / -stretch)
            trace.append(_objective(terms, weights, scores.mean(axis=1, keepdims=True)))
            gap = 1 - _lower_bound(terms, signed, block_dual) / trace[-1]
            if gap <= tol or len(trace) >= MAX_ITERATIONS:
                break
            if gap < 0.3 * gap_at_anchor or done >= 0.25 * total:
                # The best step length is the ratio of the distances that primal and dual travel.
                travel = np.sqrt(np.square([fitted - primal, slack - dual]).sum(axis=1) @ metric)
                if travel.all():
                    step *= min(max(np.sqrt(travel[0] / travel[1] / step), 0.3), 3.0)
                primal, dual = fitted.copy(), slack
                anchor = primal + step * dual
                state, done, gap_at_anchor = anchor.copy(), 0, gap
        estimate.weights[:, working] = weights
        estimate.block_dual[:, working] = block_dual if penalty.blocks else 0
        estimate.scores, estimate.dual, estimate.step = scores, signed, step
        return gap


def _norms(rows: Array) -> Array:
    return np.sqrt((rows * rows).sum(axis=0))


def _balanced(dual: Array) -> Array:
    return np.array([balance(row) for row in dual])


def _objective(terms: Terms, weights: Array, intercepts: Array) -> float:
    penalty, size = terms.penalty, _norms(weights).sum()
    margins = terms.y * (weights @ terms.columns + intercepts)
    value = np.vdot(terms.upper, np.maximum(1 - margins, 0))
    value += penalty.features * (size**2 / 2 if penalty.squared else size)
    for first, last in pairwise(terms.bounds) if penalty.blocks else ():
        value += penalty.blocks * _norms(weights[:, first:last].T).sum()
    return float(value)


def _lower_bound(terms: Terms, dual: Array, block_dual: Array) -> float:
    """The dual objective, after the least shrinking that makes the duals feasible."""
    penalty, slopes = terms.penalty, dual @ terms.columns.T
    pull = _norms(slopes - block_dual if penalty.blocks else slopes).max(initial=0.0)
    gain = np.vdot(dual, terms.y)
    if penalty.squared:
        return float(gain - pull**2 / (2 * penalty.features))
    return float(gain / max(1, pull / penalty.features))
