"""The inner loop of `auto`: score every candidate, and let the best ones vote."""

from collections.abc import Sequence

import numpy as np

from neurofuse.classification.base import Classifier
from neurofuse.data import Array
from neurofuse.metrics import CRITERIA, Criterion, correlation, typical_size
from neurofuse.search.choice import Choice, Fold, Pick


def average_best(
    classifiers: Sequence[Classifier],
    criterion: Criterion,
    folds: Sequence[Fold],
    multipliers: Sequence[Array],
    target: int,
) -> Choice:
    """Every classifier after every selector point, given each fold's multipliers by point."""
    candidates, scores = candidate_scores(classifiers, folds, multipliers, target)
    truths = [fold.test_targets[target] for fold in folds]
    y, fold_of = np.concatenate(truths), np.repeat(range(len(folds)), list(map(len, truths)))
    sizes = typical_size(y, scores)
    scores /= sizes[:, None]
    shares = vote_shares(y, scores)
    voted, unbiased = shares @ scores, np.empty(len(y))
    for held_out in (fold_of == k for k in range(len(folds))):
        unbiased[held_out] = vote_shares(y[~held_out], scores[:, ~held_out]) @ scores[:, held_out]
    picks = [
        Pick(*candidates[k], float(shares[k]), float(shares[k] / sizes[k]))
        for k in np.flatnonzero(shares)
    ]
    by_fold = [voted[fold_of == k] for k in range(len(folds))]
    value = np.mean(list(map(CRITERIA[criterion], truths, by_fold)))
    optimism = correlation(y, voted) - correlation(y, unbiased)
    return Choice(picks, by_fold, float(value), float(optimism))


def candidate_scores(classifiers, folds, multipliers, target):
    candidates, scores = [], []
    for classifier in classifiers:
        points = classifier.candidates(list(folds[0].test_blocks))
        by_fold = [
            fold.relative_scores(classifier, target, rows, points)
            for fold, rows in zip(folds, multipliers, strict=True)
        ]
        candidates += [(k, classifier, p) for k in range(len(multipliers[0])) for p in points]
        scores += list(np.concatenate(by_fold, axis=-1))
    return candidates, np.vstack(scores)


def vote_shares(y: Array, scores: Array) -> Array:
    merits = correlation(y, scores)
    best = merits >= np.quantile(merits, 0.8)
    return best / best.sum()
