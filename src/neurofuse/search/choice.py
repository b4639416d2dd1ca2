"""The inner loop: choose selector parameters, kernel weights and C together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from neurofuse.classification.base import Classifier, Examples
from neurofuse.data import Array, Block
from neurofuse.metrics import CRITERIA, Criterion, correlation, typical_size
from neurofuse.search.model import selected, selected_blocks
from neurofuse.selection.base import Training
from neurofuse.settings import Point

_MOST_CLIMBING_STEPS = 10
_MOST_SIZING_ROWS = 200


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

    def relative_scores(
        self, classifier: Classifier, target: int, multipliers: Array, points: Sequence[Point]
    ) -> Array:
        """As `score_grid`, with each candidate's scores divided by their size on training rows.

        A penalised fit's scores grow with the number of rows. These compare across fits.
        """
        y = self.training.targets[target]
        rows = sizing_rows(y)
        both = {
            name: Block(np.vstack([b.values[rows], self.test_blocks[name].values]), b.features)
            for name, b in self.training.blocks.items()
        }
        scores = replace(self, test_blocks=both).score_grid(classifier, target, multipliers, points)
        return scores[..., len(rows) :] / typical_size(y[rows], scores[..., : len(rows)])[..., None]


def sizing_rows(y: Array) -> Array:
    """Enough training rows of each class, evenly spread, to measure the size of a fit's scores."""
    classes = np.flatnonzero(y < 0), np.flatnonzero(y > 0)
    return np.concatenate([rows[:: ceil(len(rows) / _MOST_SIZING_ROWS)] for rows in classes])


@dataclass(frozen=True)
class Pick:
    """A candidate that the inner loop chose."""

    selector_index: int
    classifier: Classifier
    point: Point
    share: float = 1
    """Of the vote."""
    gain: float = 1
    centre: float = 0
    """It adds gain * (relative score - centre) to the target's score."""


@dataclass(frozen=True)
class Choice:
    picks: Sequence[Pick]
    scores: Sequence[Array]
    """The picks' summed relative scores of each inner fold's test rows."""
    value: float
    """The criterion over the inner folds. It made the choice, so it is optimistic."""
    optimism: float = 0
    """How much of the scores' correlation with the labels comes from having chosen by it."""
    merits: Array | None = None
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
        return np.reshape(by_fold, (len(folds), 2, -1))

    def scores_of(index: int, point: Point) -> list[Array]:
        return [
            fold.relative_scores(classifier, target, rows[[index]], [point])[0, 0]
            for fold, rows in zip(folds, multipliers, strict=True)
        ]

    tried = classifier.candidates(list(folds[0].test_blocks))
    if len(multipliers[0]) == len(tried) == 1:
        alone = [Pick(0, classifier, tried[0])]
        return Choice(alone, scores_of(0, tried[0]), np.nan, merits=np.zeros((2, 1)))
    by_fold = merits_of(slice(None), tried)
    first = _mean(by_fold)
    index, column = divmod(winner := best_candidate(first), len(tried))
    point, merit = tried[column], tuple(first[:, winner])
    for _ in range(_MOST_CLIMBING_STEPS):
        if not (untried := [near for near in classifier.neighbours(point) if near not in tried]):
            break
        tried = tried + untried
        rivals = _mean(merits_of(slice(index, index + 1), untried))
        if tuple(rivals[:, winner := best_candidate(rivals)]) <= merit:
            break
        point, merit = untried[winner], tuple(rivals[:, winner])
    # Each fold judges the candidate that the other folds would choose.
    unbiased = [
        own[1, best_candidate(_mean(np.delete(by_fold, k, axis=0)))]
        for k, own in enumerate(by_fold)
    ]
    picks, optimism = [Pick(index, classifier, point)], float(merit[1] - np.mean(unbiased))
    return Choice(picks, scores_of(index, point), float(merit[0]), optimism, first)


def _mean(merits_by_fold: Array) -> Array:
    return merits_by_fold.mean(axis=0).round(10)
