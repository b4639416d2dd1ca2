"""An SVM on a weighted sum of kernels: what `svm` and `mksvm` share."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from neurofuse.classification.base import Classifier, Examples, Fit, Matrices
from neurofuse.data import Array
from neurofuse.settings import Axis, Point, Positive


class KernelMachine(Classifier):
    """Each kernel is divided by its mean training diagonal, so one C grid suits any width."""

    C: Axis[Positive] = (0.1, 1.0, 10.0)

    @abstractmethod
    def kernel_inputs(self, x: Matrices) -> Matrices:
        """The columns behind each kernel."""

    def score_grid(self, examples: Examples, points: Sequence[Point], x: Matrices) -> Array:
        from neurofuse.solvers.svm import score_kernel_mixes

        train, test = self.kernel_inputs(examples.x), self.kernel_inputs(x)
        sizes = _mean_diagonals(train)
        scales = _reciprocal(sizes)
        return score_kernel_mixes(
            _linear_kernels(train, train, scales),
            _linear_kernels(test, train, scales),
            examples.y,
            self.row_weights(examples.y),
            _mixes(points, sizes),
            np.array([point["C"] for point in points]),
        )

    def fit(self, examples: Examples, point: Point) -> Fit:
        from neurofuse.solvers.svm import fit_svm

        train = self.kernel_inputs(examples.x)
        sizes = _mean_diagonals(train)
        (mix,) = _mixes([point], sizes)
        scales = mix * _reciprocal(sizes)
        kernel = _linear_kernels(train, train, scales).sum(axis=0)
        svm = fit_svm(kernel, examples.y, point["C"] * self.row_weights(examples.y))
        slopes = [s * (svm.dual @ x) for s, x in zip(scales, train.values(), strict=True)]
        weights = dict(zip(train, mix.tolist(), strict=True)) if self.separates_modalities else {}
        state = {"intercept": svm.intercept, "slopes": dict(zip(train, slopes, strict=True))}
        return Fit(state, np.concatenate(slopes), weights, svm.converged)

    def score(self, fit: Fit, x: Matrices) -> Array:
        parts = [rows @ fit.state["slopes"][name] for name, rows in self.kernel_inputs(x).items()]
        return np.sum(parts, axis=0) + fit.state["intercept"]


def _mean_diagonals(train: Matrices) -> Array:
    return np.array([np.vdot(x, x) / len(x) for x in train.values()])


def _reciprocal(sizes: Array) -> Array:
    return 1 / np.where(sizes > 0, sizes, np.inf)


def _linear_kernels(rows: Matrices, train: Matrices, scales: Array) -> Array:
    return np.array([(rows[m] * s) @ train[m].T for m, s in zip(train, scales, strict=True)])


def _mixes(points: Sequence[Point], sizes: Array) -> Array:
    """Each point's kernel weights. A modality with no feature left passes its weight on."""
    alive = sizes > 0
    mixes = np.array([point.get("beta", (1.0,)) for point in points]) * alive
    mixes[~mixes.any(axis=1)] = alive if alive.any() else 1
    return mixes / mixes.sum(axis=1, keepdims=True)
