"""What a classifier provides. Its fields are its keys under `grids` in the config."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from neurofuse.data import Array
from neurofuse.metrics import balancing_weights
from neurofuse.settings import Grid, Point

Matrices = Mapping[str, Array]
"""The selected, scaled features of each modality. A modality may have no column left."""


@dataclass(frozen=True)
class Examples:
    """One two-class problem's training rows."""

    x: Matrices
    y: Array
    persons: Array
    seed: int
    features: Mapping[str, Array] = field(default_factory=dict)
    """The name of each column of `x`, by modality."""


@dataclass(frozen=True)
class Fit:
    """A fitted classifier, as arrays and plain values."""

    state: Mapping[str, Any]
    coefficients: Array | None = None
    """The score's slope along each column, where the score is linear."""
    kernel_weights: Mapping[str, float] = field(default_factory=dict)
    converged: bool = True


def concatenated(x: Matrices) -> Array:
    return np.hstack(list(x.values()))


class Classifier(Grid):
    separates_modalities: ClassVar[bool] = False
    seconds_per_fit: ClassVar[float] = 1e-4
    """A rough cost at 100 people, which decides how many jobs share the folds."""

    class_weight: Literal["balanced", "none"] = "balanced"
    """`balanced` gives each class the same weight, and `none` each row."""

    @property
    def is_linear(self) -> bool:
        """If so, each Fit has `coefficients`."""
        return False

    def row_weights(self, y: Array) -> Array:
        return balancing_weights(y) if self.class_weight == "balanced" else np.ones(len(y))

    def candidates(self, modalities: Sequence[str]) -> list[Point]:
        """The points that the search starts with."""
        return self.points()

    def neighbours(self, best: Point) -> list[Point]:
        """Further points to try around the best so far, for a grid too large to try whole."""
        return []

    @abstractmethod
    def fit(self, examples: Examples, point: Point) -> Fit: ...

    @abstractmethod
    def score(self, fit: Fit, x: Matrices) -> Array:
        """A score per row, positive for the positive class. No row's depends on another's."""

    def holds_rows(self, fit: Fit) -> bool:
        """Whether the fit keeps the features of some training rows. The model card says so."""
        return True

    def score_grid(self, examples: Examples, points: Sequence[Point], x: Matrices) -> Array:
        """A row of scores per point. Override it to share work between points."""
        return np.array([self.score(self.fit(examples, point), x) for point in points])
