"""From out-of-fold scores to probabilities and to a threshold."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from neurofuse.data import Array

_MOST_STEPS = 100
_LEAST_GAIN = 1e-10
_RIDGE = 1e-6


@dataclass(frozen=True)
class Calibration:
    """A softmax of each class's slope * score + intercept. Of two classes, it is Platt's."""

    slope: Array
    """By target."""
    intercepts: Array
    """By class."""

    def probability(self, scores: Array) -> Array:
        """By target and row, as the scores are."""
        logits = _by_class((self.slope * scores.T).T) + self.intercepts[:, None]
        return np.exp(_log_softmax(logits))[-len(scores) :]


def calibrate(labels: Array, scores: Array) -> Calibration:
    """Maximum likelihood with Platt's smoothed targets. No slope is negative."""
    sizes = np.sqrt(np.mean(scores**2, axis=1))
    sizes[sizes == 0] = 1
    x = _by_class(scores / sizes[:, None])
    n_classes = len(x)
    doubt = 1 / (np.bincount(labels)[labels] + 2)
    own = labels == np.arange(n_classes)[:, None]
    targets = np.where(own, 1 - doubt, doubt / (n_classes - 1))
    # By class, row and parameter: each class's slope, then each one's intercept.
    ones = np.repeat(np.eye(n_classes)[:, None], len(labels), axis=1)
    design = np.dstack([ones * x[..., None], ones])
    start = np.append(np.zeros(n_classes), np.log(targets.mean(axis=1)))
    while (slopes := (best := _likeliest(design, targets, start))[:n_classes]).min() < 0:
        design[..., slopes.argmin()] = 0
    return Calibration(slopes[-len(scores) :] / sizes, best[n_classes:])


def _likeliest(design: Array, targets: Array, at: Array) -> Array:
    """Newton's method. A parameter without effect stays where it starts."""

    def loss(parameters: Array) -> float:
        return -float(np.vdot(targets, _log_softmax(design @ parameters)))

    value = loss(at)
    for _ in range(_MOST_STEPS):
        p = np.exp(_log_softmax(design @ at))[..., None]
        centred = design - (p * design).sum(axis=0)
        gradient = -np.tensordot(targets, centred, 2)
        hessian = np.tensordot(p * centred, centred, ([0, 1], [0, 1]))
        step = np.linalg.solve(hessian + _RIDGE * np.eye(len(at)), gradient)
        while (gain := gradient @ step) > _LEAST_GAIN and (lower := loss(at - step)) >= value:
            step = step / 2
        if not gain > _LEAST_GAIN:
            break
        at, value = at - step, lower
    return at


def _by_class(scores: Array) -> Array:
    return scores if len(scores) > 1 else np.vstack([np.zeros_like(scores), scores])


def _log_softmax(logits: Array) -> Array:
    return logits - np.logaddexp.reduce(logits, axis=0)


def threshold_for(aim: Mapping[str, float], labels: Array, scores: Array) -> Array:
    """The score above which new rows are expected to give this sensitivity or specificity.

    A new row falls below the k-th of n others with chance k / (n + 1): Weibull's quantile.
    """
    if "specificity" in aim:
        return np.quantile(scores[..., labels == 0], aim["specificity"], -1, method="weibull")
    lowest = np.quantile(scores[..., labels == 1], 1 - aim["sensitivity"], -1, method="weibull")
    return np.nextafter(lowest, -np.inf)
