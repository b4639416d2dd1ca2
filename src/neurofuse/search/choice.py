"""The inner loop: choose selector parameters, kernel weights and C together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neurofuse.classification.base import Classifier, Examples
from neurofuse.data import Array, Block
from neurofuse.metrics import CRITERIA, Criterion, correlation
from neurofuse.search.model import selected, selected_blocks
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
        blocks = selected_blocks(training.blocks, multipliers)
        x = {modality: block.values for modality, block in blocks.items()}
        names = {modality: block.features for modality, block in blocks.items()}
        return Examples(x, training.targets[target], training.persons, training.seed, names)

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
    merits: Array
    """The criterion and its tie-break, for selector points by the classifier's first candidates."""


def best_candidate(merits: Array) -> int:
    """Counts tie often. The correlation then decides, and after it the grid order."""
    return int(np.lexsort(-merits[::-1])[0])


def choose(
    classifier: Classifier,
    criterion: Criterion,
    folds: Sequence[Fold],
    multipliers: Sequence[Array],
    target: int,
) -> Choice:
    """The best candidate over the inner folds, given each fold's multipliers by selector point."""

    def merits_of(selector_points: slice, points: list[Point]) -> Array:
        by_fold = []
        for fold, rows in zip(folds, multipliers, strict=True):
            scores = fold.score_grid(classifier, target, rows[selector_points], points)
            y = fold.test_targets[target]
            by_fold.append([CRITERIA[criterion](y, scores), correlation(y, scores)])
        return np.mean(by_fold, axis=0).round(10).reshape(2, -1)

    tried = classifier.candidates(list(folds[0].test_blocks))
    if len(multipliers[0]) == len(tried) == 1:
        return Choice(0, tried[0], np.nan, np.zeros((2, 1)))
    first = merits_of(slice(None), tried)
    index, column = divmod(winner := best_candidate(first), len(tried))
    point, merit = tried[column], tuple(first[:, winner])
    for _ in range(_MOST_CLIMBING_STEPS):
        if not (untried := [near for near in classifier.neighbours(point) if near not in tried]):
            break
        tried = tried + untried
        rivals = merits_of(slice(index, index + 1), untried)
        if tuple(rivals[:, winner := best_candidate(rivals)]) <= merit:
            break
        point, merit = untried[winner], tuple(rivals[:, winner])
    return Choice(index, point, float(merit[0]), first)
