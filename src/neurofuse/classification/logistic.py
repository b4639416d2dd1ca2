"""L2 logistic regression on all modalities' features side by side."""

import warnings
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from neurofuse.classification.base import Classifier, Examples, Fit, Matrices, concatenated
from neurofuse.classification.geometry import mean_squared_length
from neurofuse.data import Array
from neurofuse.settings import Axis, Point, Positive


class Logistic(Classifier):
    """The score is the log odds. Rows have a mean squared length of 1, so C suits any width."""

    seconds_per_fit: ClassVar[float] = 3e-4

    C: Axis[Positive] = (0.1, 1.0, 10.0, 100.0)
    """The cost of the loss, against the L2 penalty."""

    @property
    def is_linear(self) -> bool:
        return True

    def fit(self, examples: Examples, point: Point) -> Fit:
        return self._path(examples, [point])[0]

    def holds_rows(self, fit: Fit) -> bool:
        return False

    def score(self, fit: Fit, x: Matrices) -> Array:
        return concatenated(x) @ fit.state["slopes"] + fit.state["intercept"]

    def score_grid(self, examples: Examples, points: Sequence[Point], x: Matrices) -> Array:
        fits = self._path(examples, points)
        if not all(fit.converged for fit in fits):
            message = "a logistic regression of the search did not converge"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return np.array([self.score(fit, x) for fit in fits])

    def _path(self, examples: Examples, points: Sequence[Point]) -> list[Fit]:
        from neurofuse.classification.logistic_path import logistic_path

        x, y = concatenated(examples.x), examples.y
        size = np.sqrt(mean_squared_length(x)) or 1.0
        path = logistic_path(x / size, y, self.row_weights(y), [point["C"] for point in points])
        return [
            Fit({"slopes": w / size, "intercept": intercept}, w / size, converged=converged)
            for w, intercept, converged in path
        ]
