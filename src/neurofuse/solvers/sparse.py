"""The convex problem that the sparse selectors share. With p_m = X_m w_m, it minimises

    sum_m |y - p_m|^2 / 2  +  lambda sum_g omega_g |w_g|  +  sum_m sigma_m p_m' L_m p_m

Gram matrices are formed only for a working set of groups, which grows until no other group
violates the optimality conditions. `neurofuse.solvers.descent` solves within that set.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import finite_input
from neurofuse.solvers.descent import Layout, descend

# Up to this many columns per design, the whole Gram matrix is cheaper than choosing a part.
NARROW = 200
MIN_GROWTH = 30


class Groups(NamedTuple):
    index: Array
    """The group, from 0, of each of the designs' concatenated columns."""
    penalty: Array
    """Each group's omega, which is positive."""


class SparseFit(NamedTuple):
    weights: Array
    """For the concatenated columns, exactly zero where a group is dropped."""
    objective: Array
    """At the start and after each iteration. It never rises, beyond rounding."""
    converged: bool


class SparseProblem:
    """One training set, whose Gram matrices serve every lambda and sigma.

    `graphs` holds each design's L: symmetric and positive semidefinite, or None for no graph
    term. `lambda_max`, the least lambda at which all weights are zero, does not depend on them.
    """

    def __init__(
        self,
        designs: Sequence[Array],
        y: Array,
        groups: Groups,
        graphs: Sequence[Array | None] | None = None,
    ) -> None:
        n = len(y)
        self._y = finite_input(y, "y", (n,))
        graphs = [None] * len(designs) if graphs is None else graphs
        self._designs = [
            _Design(x, self._y, graph) for x, graph in zip(designs, graphs, strict=True)
        ]
        widths = [x.shape[1] for x in designs]
        self._offsets = np.cumsum([0, *widths])
        self._design_of = np.repeat(np.arange(len(widths)), widths)
        self._index = np.asarray(groups.index)
        self._penalty = finite_input(groups.penalty, "penalty", (len(groups.penalty),))
        if self._index.shape != (sum(widths),) or not (self._penalty > 0).all():
            raise ValueError("each column needs a group, and each group a positive penalty")
        self._target = np.concatenate([design.target for design in self._designs])
        self._pull_at_zero = self._norms(self._target) / self._penalty
        self.lambda_max = float(self._pull_at_zero.max(initial=0.0))
        self._working = np.zeros(len(self._penalty), bool)
        self._place = np.zeros(len(self._index), np.int64)
        self._admit(np.full(len(self._penalty), max(widths) <= NARROW))

    def solve_path(
        self,
        lambdas: Sequence[float] | Array,
        sigmas: float | Sequence[float] | Array = 1.0,
        start: Array | None = None,
        tol: float = 1e-6,
    ) -> list[SparseFit]:
        """A fit per lambda, in the order given, each started from that of the next larger.

        `sigmas` is one number or one per design. `start` holds weights for the largest lambda.
        A fit has converged when no group's KKT residual exceeds tol * lambda * omega.
        """
        lambdas = finite_input(lambdas, "lambdas", (len(lambdas),))
        count = len(self._designs)
        sigmas = finite_input(np.broadcast_to(sigmas, count), "sigmas", (count,))
        if (lambdas < 0).any() or (sigmas < 0).any():
            raise ValueError("lambdas and sigmas must not be negative")
        weights, pull = np.zeros(len(self._index)), self._pull_at_zero
        if start is not None:
            weights = finite_input(start, "start", weights.shape)
            self._admit(self._norms(weights) > 0)
            pull = self._outside_pull(weights, sigmas)
        hessians = self._hessians(sigmas)
        constant = count * (self._y @ self._y) / 2
        fits = {}
        for position in np.argsort(-lambdas):
            strength, traces = float(lambdas[position]), []
            while True:
                if self._grow(pull, strength, weights):
                    hessians = self._hessians(sigmas)
                inside = weights[self._columns]
                if strength >= self.lambda_max:
                    inside[:], trace, converged = 0.0, np.zeros(1), True
                else:
                    trace, converged = descend(hessians, self._layout, strength, inside, float(tol))
                traces.append(trace)
                weights = np.zeros(len(weights))
                weights[self._columns] = inside
                pull = self._outside_pull(weights, sigmas)
                if pull.max(initial=0.0) <= strength or not converged:
                    break
            fits[position] = SparseFit(weights, constant + np.concatenate(traces), converged)
        return [fits[position] for position in range(len(lambdas))]

    def _norms(self, values: Array) -> Array:
        return np.sqrt(np.bincount(self._index, values * values, len(self._penalty)))

    def _outside_pull(self, weights: Array, sigmas: Array) -> Array:
        """The lambda below which each group outside the working set would leave zero."""
        if self._working.all():
            return np.zeros(len(self._working))
        parts = zip(self._designs, np.split(weights, self._offsets[1:-1]), sigmas, strict=True)
        gradient = np.concatenate([design.gradient(part, sigma) for design, part, sigma in parts])
        return np.where(self._working, 0.0, self._norms(gradient) / self._penalty)

    def _grow(self, pull: Array, strength: float, weights: Array) -> bool:
        """If some group violates, admit the strongest, and near misses that may soon follow."""
        if pull.max(initial=0.0) <= strength:
            return False
        wanted = (pull > 0.85 * strength) & ~self._working
        room = max(MIN_GROWTH, int(np.count_nonzero(self._norms(weights))))
        if wanted.sum() > room:
            wanted &= pull >= np.partition(pull[wanted], -room)[-room]
        self._admit(wanted)
        return True

    def _admit(self, groups: Array) -> None:
        new = (groups & ~self._working)[self._index]
        self._working |= groups
        for design, offset in zip(self._designs, self._offsets, strict=False):
            columns = np.flatnonzero(new[offset : offset + len(design.target)])
            self._place[offset + columns] = len(design.columns) + np.arange(len(columns))
            design.admit(columns)
        columns = np.flatnonzero(self._working[self._index])
        self._columns = columns = columns[np.argsort(self._index[columns], kind="stable")]
        present, firsts = np.unique(self._index[columns], return_index=True)
        self._layout = Layout(
            bounds=np.append(firsts, len(columns)),
            penalty=self._penalty[present],
            design=self._design_of[columns],
            place=self._place[columns],
            target=self._target[columns],
            widths=np.array([len(design.columns) for design in self._designs]),
        )

    def _hessians(self, sigmas: Array) -> Array:
        """The designs' Hessians on the working set, one below the other."""
        widths = self._layout.widths
        hessians = np.zeros((len(self._columns), widths.max()))
        for m, (design, sigma) in enumerate(zip(self._designs, sigmas, strict=True)):
            own = self._layout.design == m
            hessians[own, : widths[m]] = design.hessian(sigma)[self._layout.place[own]]
        return hessians


class _Design:
    """One design, with X'X and X'LX for its working columns in their order of admission."""

    def __init__(self, x: Array, y: Array, graph: Array | None) -> None:
        n = len(y)
        self._x = finite_input(x, "a design", (n, x.shape[-1]))
        self._graph = None if graph is None else finite_input(graph, "a graph", (n, n))
        self.target = y @ self._x
        self.columns = np.zeros(0, np.int64)
        self._chosen = np.zeros((0, n))
        self._gram = self._graph_gram = np.zeros((0, 0))

    def admit(self, columns: Array) -> None:
        new = self._x.take(columns, axis=1).T
        self.columns = np.concatenate([self.columns, columns])
        self._chosen = np.concatenate([self._chosen, new])
        self._gram = _bordered(self._gram, new @ self._chosen.T)
        if self._graph is not None:
            self._graph_gram = _bordered(self._graph_gram, new @ self._graph @ self._chosen.T)

    def hessian(self, sigma: float) -> Array:
        return self._gram if self._graph is None else self._gram + 2 * sigma * self._graph_gram

    def gradient(self, weights: Array, sigma: float) -> Array:
        scores = weights[self.columns] @ self._chosen
        if self._graph is not None:
            scores += 2 * sigma * (self._graph @ scores)
        return scores @ self._x - self.target


def _bordered(matrix: Array, last_rows: Array) -> Array:
    """A symmetric matrix, extended by more rows and their mirror image."""
    old, size = len(matrix), last_rows.shape[1]
    extended = np.empty((size, size))
    extended[:old, :old] = matrix
    extended[old:] = last_rows
    extended[:old, old:] = last_rows[:, :old].T
    return extended
