"""Scores against the truth. Rows lie along the last axis, so a whole grid is scored at once."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from neurofuse.data import Array


def auc(y: Array, scores: Array) -> Array:
    """The chance that a positive row outscores a negative one, ties counting half."""
    positive, negative = scores[..., y > 0], scores[..., y < 0]
    n_positive, n_negative = positive.shape[-1], negative.shape[-1]
    # A stable sort puts tied rows in the order given, so one ranking loses ties and one wins them.
    losing = _ranks(np.concatenate([positive, negative], axis=-1))[..., :n_positive]
    winning = _ranks(np.concatenate([negative, positive], axis=-1))[..., n_negative:]
    wins = (losing + winning).sum(axis=-1) / 2 - n_positive * (n_positive - 1) / 2
    return wins / (n_positive * n_negative)


def _ranks(values: Array) -> Array:
    return np.argsort(np.argsort(values, axis=-1, kind="stable"), axis=-1)


def balancing_weights(y: Array) -> Array:
    """Row weights that average 1 and give both classes the same total."""
    n_positive = np.count_nonzero(y > 0)
    return len(y) / 2 / np.where(y > 0, n_positive, len(y) - n_positive)


def accuracy(y: Array, scores: Array) -> Array:
    return np.mean((scores > 0) == (y > 0), axis=-1)


def balanced_accuracy(y: Array, scores: Array) -> Array:
    return np.mean(((scores > 0) == (y > 0)) * balancing_weights(y), axis=-1)


def typical_size(y: Array, scores: Array) -> Array:
    """The scores' root mean square with classes weighted equally, or 1 if all are 0."""
    size = np.sqrt(scores**2 @ balancing_weights(y) / len(y))
    return np.where(size > 0, size, 1)


def correlation(y: Array, scores: Array) -> Array:
    """Between scores and +-1 labels, with classes weighted equally and scores not centred.

    Unlike AUC it is smooth and minds the threshold. Unlike a loss it ignores the scores' scale,
    and so does not favour a timid model where the signal is weak.
    """
    return scores @ (y * balancing_weights(y) / len(y)) / typical_size(y, scores)


Criterion = Literal["correlation", "auc", "balanced_accuracy", "accuracy"]
CRITERIA: dict[Criterion, Callable[[Array, Array], Array]] = {
    "correlation": correlation,
    "auc": auc,
    "balanced_accuracy": balanced_accuracy,
    "accuracy": accuracy,
}


# The metrics that judge a method as a whole, whatever the number of classes.
OVERALL = ("accuracy", "balanced_accuracy", "auc")


def predicted_labels(scores: Array) -> Array:
    """Class indices from a row of scores per target: the sign of one, or the largest of many."""
    return (scores[0] > 0).astype(int) if len(scores) == 1 else scores.argmax(axis=0)
