"""How the test figures vary over a method's grid. None of this feeds back into a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from neurofuse.data import Array, Dataset
from neurofuse.metrics import fold_metrics, typical_size
from neurofuse.search.choice import Fold, best_candidate
from neurofuse.search.method import Method
from neurofuse.search.model import flat_point
from neurofuse.search.nested import NestedSelection, scaled_fold
from neurofuse.settings import Point
from neurofuse.splits import Split
from neurofuse.transforms.base import FittedSteps


@dataclass(frozen=True)
class GridFold:
    labels: Array
    scores: Array
    """Of the test rows: by target, candidate and row."""
    merits: Sequence[Array]
    """Each target's `Choice.merits`, from the inner folds."""


def flat_candidates(method: Method, modalities: Sequence[str]) -> list[Point]:
    """Selector points by the classifier's first candidates."""
    pairs = product(method.selector_points, method.classifiers[0].candidates(modalities))
    return [flat_point(*pair, modalities) for pair in pairs]


def score_whole_grid(
    method: Method, dataset: Dataset, split: Split, steps: FittedSteps, selection: NestedSelection
) -> Array:
    """Fit every candidate on the split's training rows, and score its test rows."""
    (classifier,) = method.classifiers
    fold = scaled_fold(dataset, split, steps, classifier.separates_modalities)
    own_rows = Fold(fold.training, fold.training.blocks, fold.training.targets)
    points, by_target = classifier.candidates(list(dataset.blocks)), []
    for target, selections in enumerate(selection.outer):
        multipliers = np.array([each.multipliers for each in selections])
        scores = fold.score_grid(classifier, target, multipliers, points)
        if len(selection.outer) > 1:
            fitted = own_rows.score_grid(classifier, target, multipliers, points)
            scores /= typical_size(own_rows.test_targets[target], fitted)[..., None]
        by_target.append(scores.reshape(-1, len(split.test)))
    return np.array(by_target)


def per_candidate(folds: Sequence[GridFold], classes: Sequence[str]) -> dict[str, Array]:
    """Each metric by fold and candidate. The best of its means is the papers' optimistic figure."""
    return _stacked([fold_metrics(fold.labels, fold.scores, classes) for fold in folds])


def surface(
    folds: Sequence[GridFold],
    classes: Sequence[str],
    candidates: Sequence[Point],
    axes: Sequence[str],
) -> Iterator[tuple[tuple[object, ...], dict[str, Array]]]:
    """For each combination of the axes' values, each metric by fold.

    The other parameters are still chosen in the inner loop, so each cell on its own is honest.
    """
    cells: dict[tuple[object, ...], list[int]] = {}
    for index, candidate in enumerate(candidates):
        cells.setdefault(tuple(candidate[axis] for axis in axes), []).append(index)
    for values, allowed in sorted(cells.items()):
        figures = []
        for fold in folds:
            chosen = [allowed[best_candidate(merits[:, allowed])] for merits in fold.merits]
            scores = fold.scores[np.arange(len(chosen)), chosen]
            figures.append(fold_metrics(fold.labels, scores, classes))
        yield values, _stacked(figures)


def _stacked(figures: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    return {metric: np.array([fold[metric] for fold in figures]) for metric in figures[0]}
