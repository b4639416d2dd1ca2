"""The inner loop: choose selector parameters, kernel weights and C together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neurofuse.classification.base import Classifier, Examples
from neurofuse.data import Array, Block
from neurofuse.metrics import CRITERIA, Criterion, correlation
from neurofuse.search.model import selected
from neurofuse.selection.base import Training
from neurofuse.settings import Point

_MOST_CLIMBING_STEPS = 10


@dataclass(frozen=True)
class Fold:
    """A split's scaled rows."""

    training: Training
    test_blocks: Mapping[str, Block]
    test_targets: Array

    def examples(self, target: int, multipliers: Array) -> Examples:
        training = self.training
        x = selected(training.blocks, multipliers)
        return Examples(x, training.targets[target], training.persons, training.seed)

    def score_grid(
        self, classifier: Classifier, target: int, multipliers: Array, points: Sequence[Point]
    ) -> Array:
        """Test scores by selector point (a row of `multipliers`), classifier point and row."""
        by_feature_set: dict[bytes, Array] = {}
        for row in multipliers:
            if (key := row.tobytes()) not in by_feature_set:
                examples, x = self.examples(target, row), selected(self.test_blocks, row)
                by_feature_set[key] = classifier.score_grid(examples, points, x)
        return np.array([by_feature_set[row.tobytes()] for row in multipliers])


@dataclass(frozen=True)
class Choice:
    selector_index: int
    classifier_point: Point
    value: float
    """The criterion over the inner folds. It chose this point, so it is optimistic."""


def choose(
    classifier: Classifier,
    criterion: Criterion,
    folds: Sequence[Fold],
    multipliers: Sequence[Array],
    target: int,
) -> Choice:
    """The best candidate over the inner folds, given each fold's multipliers by selector point."""

    def best_of(selector_indices: list[int], points: list[Point]) -> tuple[int, Point, tuple]:
        merit = np.zeros((2, len(selector_indices), len(points)))
        for fold, rows in zip(folds, multipliers, strict=True):
            scores = fold.score_grid(classifier, target, rows[selector_indices], points)
            y = fold.test_targets[target]
            merit += [CRITERIA[criterion](y, scores), correlation(y, scores)]
        # Counts tie often. The correlation then decides, and after it the grid order.
        value, tie_break = np.round(merit / len(folds), 10).reshape(2, -1)
        winner = np.lexsort((-tie_break, -value))[0]
        row, column = divmod(winner, len(points))
        return selector_indices[row], points[column], (value[winner], tie_break[winner])

    tried = classifier.candidates(list(folds[0].test_blocks))
    if len(multipliers[0]) == len(tried) == 1:
        return Choice(0, tried[0], np.nan)
    index, point, merit = best_of(list(range(len(multipliers[0]))), tried)
    for _ in range(_MOST_CLIMBING_STEPS):
        if not (untried := [near for near in classifier.neighbours(point) if near not in tried]):
            break
        tried = tried + untried
        _, rival, rival_merit = best_of([index], untried)
        if rival_merit <= merit:
            break
        point, merit = rival, rival_merit
    return Choice(index, point, float(merit[0]))
