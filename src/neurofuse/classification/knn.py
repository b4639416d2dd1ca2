"""A vote of the k nearest training rows, on all modalities' features side by side."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from neurofuse.classification.base import Classifier, Examples, Fit, Matrices, concatenated
from neurofuse.classification.geometry import squared_distances
from neurofuse.data import Array
from neurofuse.settings import Axis, Count, Point

# Distances this close, as a share of a row's median one, differ by rounding alone.
_TIED = 1e-10
# Small enough to order equal votes and nothing else.
_TIE_BREAK = 1e-6


class NearestNeighbours(Classifier):
    """The score is the vote, from -1 to 1. Of equal votes, a nearer positive row ranks higher."""

    seconds_per_fit: ClassVar[float] = 1e-4

    k: Axis[Count] = (5,)
    """How many training rows vote."""

    def fit(self, examples: Examples, point: Point) -> Fit:
        x, y = concatenated(examples.x), examples.y
        return Fit({"x": x, "y": y, "weights": self.row_weights(y), "k": point["k"]})

    def score(self, fit: Fit, x: Matrices) -> Array:
        return _votes(fit.state, concatenated(x), [fit.state["k"]])[0]

    def score_grid(self, examples: Examples, points: Sequence[Point], x: Matrices) -> Array:
        state = self.fit(examples, points[0]).state
        return _votes(state, concatenated(x), [point["k"] for point in points])


def _votes(state: Mapping[str, Any], rows: Array, counts: Sequence[int]) -> Array:
    y, distances = state["y"], squared_distances(rows, state["x"])
    ordered = np.sort(distances, axis=1)
    ballots = np.array([_ballots(distances, ordered, min(k, len(y))) for k in counts])
    votes = ballots @ (y * state["weights"]) / (ballots @ state["weights"])
    positive, negative = distances[:, y > 0].min(axis=1), distances[:, y < 0].min(axis=1)
    total = positive + negative
    return votes + _TIE_BREAK * (negative - positive) / np.where(total > 0, total, 1)


def _ballots(distances: Array, ordered: Array, k: int) -> Array:
    """Rows tied for the last places share them, so that the order of rows has no effect."""
    beyond = distances - ordered[:, [k - 1]]
    slack = _TIED * ordered[:, [ordered.shape[1] // 2]]
    inside, tied = beyond < -slack, np.abs(beyond) <= slack
    return inside + tied * ((k - inside.sum(axis=1)) / tied.sum(axis=1))[:, None]
