"""The inner loop of `auto`: score every candidate, and let each vote by its evidence."""

from collections.abc import Sequence

import numpy as np

from neurofuse.data import Array
from neurofuse.metrics import CRITERIA, balancing_weights, correlation, typical_size
from neurofuse.search.choice import Choice, Fold, Pick
from neurofuse.search.method import Method
from neurofuse.settings import Point

# A candidate's vote falls by a factor of e each time that it lags by this many standard errors.
_LAG = 0.7
# A vote below this part of the largest is not worth a fit.
_NEGLIGIBLE = 0.02
_LEAST_TRUST = 0.05


def average_best(
    method: Method, folds: Sequence[Fold], multipliers: Sequence[Array], target: int
) -> Choice:
    """Every classifier after every selector point, given each fold's multipliers by point."""
    candidates, priors, tables = [], [], []
    grid_sizes = [selector.size for selector in method.selectors for _ in range(selector.size)]
    for classifier in method.classifiers:
        points = classifier.candidates(list(folds[0].test_blocks))
        by_fold = [
            fold.relative_scores(classifier, target, rows, points)
            for fold, rows in zip(folds, multipliers, strict=True)
        ]
        for index, table in enumerate(np.concatenate(by_fold, axis=-1)):
            candidates += [(index, classifier, point) for point in points]
            priors.append(prior_shares(points) / grid_sizes[index])
            tables.append(table)
    truths = [fold.test_targets[target] for fold in folds]
    y, fold_of = np.concatenate(truths), np.repeat(range(len(folds)), list(map(len, truths)))
    prior, scores = np.concatenate(priors), np.vstack(tables)
    # Each candidate speaks equally loudly, with its zero midway between the classes.
    centres = scores @ balancing_weights(y) / len(y)
    sizes = typical_size(y, scores - centres[:, None])
    scores = (scores - centres[:, None]) / sizes[:, None]

    shares = vote_shares(y, scores, prior)
    voted, unbiased = shares @ scores, np.empty(len(y))
    for own in (fold_of == k for k in range(len(folds))):
        unbiased[own] = vote_shares(y[~own], scores[:, ~own], prior) @ scores[:, own]
    # Of several classes, one that is hard to tell from the rest must not outshout the others.
    several = len(folds[0].test_targets) > 1
    trust = max(float(correlation(y, unbiased)), _LEAST_TRUST) if several else 1
    picks = [
        Pick(*candidates[k], shares[k], trust * shares[k] / sizes[k], centres[k])
        for k in np.flatnonzero(shares)
    ]
    by_fold = [trust * voted[fold_of == k] for k in range(len(folds))]
    value = np.mean(list(map(CRITERIA[method.criterion], truths, by_fold)))
    optimism = correlation(y, voted) - correlation(y, unbiased)
    return Choice(picks, by_fold, float(value), float(optimism))


def prior_shares(points: Sequence[Point]) -> Array:
    """Of one classifier's vote, so that a longer grid or more modalities do not enlarge it.

    Equal kernel weights count as much as all other mixes together.
    """
    uneven = np.array([len(set(point.get("beta", ()))) > 1 for point in points], int)
    shares = 1 / np.bincount(uneven)[uneven]
    return shares / shares.sum()


def vote_shares(y: Array, scores: Array, prior: Array) -> Array:
    """Near-equals share the vote, and a clear winner takes it all."""
    # Far-out scores are drawn in, or outliers would favour the classifiers that saturate.
    merits = correlation(y, np.tanh(scores))
    # Fisher's z of a correlation has a standard error of about 1 / sqrt(n).
    z = np.arctanh(merits.clip(-0.999, 0.999)) * np.sqrt(len(y))
    shares = prior * np.exp((z - z.max()) / _LAG)
    shares[shares < _NEGLIGIBLE * shares.max()] = 0
    return shares / shares.sum()
