"""A random forest on all modalities' features side by side."""

from math import isqrt
from typing import Annotated, ClassVar

from pydantic import Field

from neurofuse.classification.base import Classifier, Examples, Fit, Matrices, concatenated
from neurofuse.data import Array
from neurofuse.settings import Axis, Count, Point


class RandomForest(Classifier):
    """The score is the trees' mean vote, from -1 to 1."""

    seconds_per_fit: ClassVar[float] = 1.5e-2

    trees: Annotated[int, Field(ge=1, le=100_000)] = 1000
    """The size of the forest."""
    features_per_split: Axis[Count] | None = None
    """How many each split tries. By default the square root of the number selected, and never more
    than that number."""

    def fit(self, examples: Examples, point: Point) -> Fit:
        from neurofuse.solvers.forest import grow_forest

        x, y = concatenated(examples.x), examples.y
        per_split = point.get("features_per_split", isqrt(x.shape[1]))
        forest = grow_forest(x, y, self.trees, per_split, examples.seed, self.row_weights(y))
        return Fit(forest._asdict())

    def holds_rows(self, fit: Fit) -> bool:
        return False

    def score(self, fit: Fit, x: Matrices) -> Array:
        from neurofuse.solvers.forest import Forest, positive_share

        return 2 * positive_share(Forest(**fit.state), concatenated(x)) - 1
