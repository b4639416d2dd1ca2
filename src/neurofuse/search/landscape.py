"""How the test figures vary over a method's grid. None of this feeds back into a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from neurofuse.data import Array, Dataset
from neurofuse.search.calibration import threshold_for
from neurofuse.search.choice import best_candidate
from neurofuse.search.method import Method
from neurofuse.search.model import flat_point
from neurofuse.search.nested import NestedSelection, scaled_fold
from neurofuse.settings import Point
from neurofuse.splits import Split
from neurofuse.transforms.base import FittedSteps


@dataclass(frozen=True)
class GridFold:
    scores: Array
    """Of the test rows: by target, candidate and row."""
    merits: Sequence[Array]
    """Each target's `Choice.merits`, from the inner folds."""


def flat_candidates(method: Method, modalities: Sequence[str]) -> list[Point]:
    """Selector points by the classifier's first candidates."""
    pairs = product(method.selector_points, method.classifiers[0].candidates(modalities))
    return [flat_point(*pair, modalities) for pair in pairs]


def score_whole_grid(
    method: Method,
    dataset: Dataset,
    split: Split,
    steps: Sequence[FittedSteps],
    selection: NestedSelection,
) -> Array:
    """Fit every candidate on the split's training rows, and score its test rows.

    Under an operating point, each candidate has its own threshold from the inner splits.
    """
    (classifier,) = method.classifiers
    points = classifier.candidates(list(dataset.blocks))

    def scores_of(own: Split, fitted: FittedSteps, multipliers: Array) -> Array:
        fold = scaled_fold(dataset, own, fitted, classifier.separates_modalities)
        by_target = [
            fold.relative_scores(classifier, *each, points) for each in enumerate(multipliers)
        ]
        return np.reshape(by_target, (len(multipliers), -1, len(own.test)))

    outer = np.array([[each.multipliers for each in row] for row in selection.outer])
    scores = scores_of(split, steps[0], outer)
    if method.operating_point:
        inner = np.dstack(list(map(scores_of, split.inner, steps[1:], selection.inner)))
        labels = np.concatenate([dataset.labels[each.test] for each in split.inner])
        scores -= threshold_for(method.operating_point, labels, inner)[..., None]
    return scores


def surface(
    folds: Sequence[GridFold], candidates: Sequence[Point], axes: Sequence[str]
) -> Iterator[tuple[tuple[object, ...], list[Array]]]:
    """For each combination of the axes' values, each fold's scores.

    The other parameters are still chosen in the inner loop, so each cell on its own is honest.
    """
    cells: dict[tuple[object, ...], list[int]] = {}
    for index, candidate in enumerate(candidates):
        cells.setdefault(tuple(candidate[axis] for axis in axes), []).append(index)
    for values, allowed in sorted(cells.items()):
        scores = []
        for fold in folds:
            chosen = [allowed[best_candidate(merits[:, allowed])] for merits in fold.merits]
            scores.append(fold.scores[np.arange(len(chosen)), chosen])
        yield values, scores
