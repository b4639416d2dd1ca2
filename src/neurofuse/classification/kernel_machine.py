"""An SVM on a weighted sum of kernels: what `svm` and `mksvm` share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neurofuse.classification.base import Classifier, Examples, Fit, Matrices
from neurofuse.classification.kernels import KERNELS, Kernel, KernelName, term_scores
from neurofuse.data import Array
from neurofuse.settings import Axis, PerModality, Point, Positive

# So that a fit holds one matrix of people by people, and no copies of it.
_ROWS_AT_ONCE = 1000


class KernelMachine(Classifier):
    """Each kernel is divided by its mean training diagonal, so one C grid suits any width."""

    kernel: PerModality[KernelName] = "linear"
    """Each modality's kernel."""
    C: Axis[Positive] = (0.1, 1.0, 10.0)
    """The cost of the hinge loss."""
    gamma: Axis[Positive] = (0.25, 1.0, 4.0)
    """The RBF kernel's gamma, times the mean squared training distance. It is searched only if some
    kernel is `rbf`."""

    @property
    def is_linear(self) -> bool:
        return "rbf" not in (
            self.kernel.values() if isinstance(self.kernel, dict) else [self.kernel]
        )

    @property
    def axes(self) -> dict[str, tuple[Any, ...]]:
        return {
            key: axis for key, axis in super().axes.items() if key != "gamma" or not self.is_linear
        }

    @abstractmethod
    def kernel_inputs(self, x: Matrices) -> Matrices:
        """The columns behind each kernel."""

    def score_grid(self, examples: Examples, points: Sequence[Point], x: Matrices) -> Array:
        from neurofuse.solvers.svm import score_kernel_mixes

        kernels = self._kernels(examples)
        train_pairs = _stacked_pairs(kernels, self.kernel_inputs(examples.x))
        test_pairs = _stacked_pairs(kernels, self.kernel_inputs(x))
        mixes, costs = _mixes(points, kernels), np.array([point["C"] for point in points])
        gammas = np.array([point.get("gamma", 0.0) for point in points])
        scores = np.empty((len(points), test_pairs.shape[1]))
        for gamma in set(gammas.tolist()):
            chosen = gammas == gamma
            scores[chosen] = score_kernel_mixes(
                self._values(kernels, train_pairs, gamma),
                self._values(kernels, test_pairs, gamma),
                examples.y,
                self.row_weights(examples.y),
                mixes[chosen],
                costs[chosen],
            )
        return scores

    def fit(self, examples: Examples, point: Point) -> Fit:
        from neurofuse.solvers.svm import fit_svm

        kernels, gamma = self._kernels(examples), point.get("gamma", 0.0)
        mix = dict(zip(kernels, _mixes([point], kernels)[0].tolist(), strict=True))
        gram = np.zeros((len(examples.y),) * 2)
        for name, kernel in kernels.items():
            for start in range(0, len(gram), _ROWS_AT_ONCE) if mix[name] else ():
                rows = slice(start, start + _ROWS_AT_ONCE)
                gram[rows] += mix[name] * kernel.values(kernel.pairs(kernel.train[rows]), gamma)
        svm = fit_svm(gram, examples.y, point["C"] * self.row_weights(examples.y))
        terms = {name: kernel.term(mix[name] * svm.dual, gamma) for name, kernel in kernels.items()}
        slopes = [term["slopes"] for term in terms.values() if "slopes" in term]
        return Fit(
            {"intercept": svm.intercept, "terms": terms},
            np.concatenate(slopes) if len(slopes) == len(terms) else None,
            mix if self.separates_modalities else {},
            svm.converged,
        )

    def score(self, fit: Fit, x: Matrices) -> Array:
        terms = fit.state["terms"]
        parts = [term_scores(terms[name], rows) for name, rows in self.kernel_inputs(x).items()]
        return np.sum(parts, axis=0) + fit.state["intercept"]

    def holds_rows(self, fit: Fit) -> bool:
        return any("support" in term for term in fit.state["terms"].values())

    def _kernels(self, examples: Examples) -> dict[str, Kernel]:
        return {
            name: KERNELS[self.kernel[name] if isinstance(self.kernel, dict) else self.kernel](x)
            for name, x in self.kernel_inputs(examples.x).items()
        }

    def _values(self, kernels: Mapping[str, Kernel], pairs: Array, gamma: float) -> Array:
        if self.is_linear:
            return pairs
        values = np.empty_like(pairs)
        for index, kernel in enumerate(kernels.values()):
            values[index] = kernel.values(pairs[index], gamma)
        return values


def _stacked_pairs(kernels: Mapping[str, Kernel], x: Matrices) -> Array:
    """By kernel, row and training row. It is most of a large study's memory, so is never copied."""
    name, first = next(iter(kernels.items()))
    pairs = np.empty((len(kernels), len(x[name]), len(first.train)))
    for out, (name, kernel) in zip(pairs, kernels.items(), strict=True):
        kernel.pairs(x[name], out)
    return pairs


def _mixes(points: Sequence[Point], kernels: Mapping[str, Kernel]) -> Array:
    """Each point's kernel weights. A modality with no feature left passes its weight on."""
    alive = np.array([kernel.scale > 0 for kernel in kernels.values()])
    mixes = np.array([point.get("beta", (1.0,)) for point in points]) * alive
    mixes[~mixes.any(axis=1)] = alive if alive.any() else 1
    return mixes / mixes.sum(axis=1, keepdims=True)
