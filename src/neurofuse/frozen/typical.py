"""Whether someone resembles the training people, judged from a few figures per feature."""

from dataclasses import dataclass

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import listing
from neurofuse.transforms.regression import column_means

_FOLDS = 10
_LIMIT_IN_SD = 5
_LEAST_LIMITS = (1.5, 7)
_Z_AT_90TH_CENTILE = 1.2816
_CONSTANT = 1e-9
# One wild feature is for the second figure to catch, and must not set the first one's limit.
_MOST_Z_IN_MEAN = 10


@dataclass(frozen=True)
class Typical:
    logged: Array
    """Which features are judged by their logarithm, on which a wrong unit stands out."""
    centre: Array
    spread: Array
    limits: Array
    """On the root mean square of a person's z-scores, and on the largest."""

    @classmethod
    def of(cls, values: Array, persons: Array) -> "Typical":
        """The limits come from people whom the centres and spreads had not seen."""
        fold = np.unique(persons, return_inverse=True)[1] % _FOLDS
        unseen = [
            _distances(cls._unlimited(values[fold != k])._z(values[fold == k]))
            for k in np.unique(fold)
        ]
        middle, upper = np.quantile(np.vstack(unseen), [0.5, 0.9], axis=0)
        limits = middle + _LIMIT_IN_SD * (upper - middle) / _Z_AT_90TH_CENTILE
        return cls(**vars(cls._unlimited(values)) | {"limits": np.maximum(limits, _LEAST_LIMITS)})

    def remarks(self, values: Array, features: Array) -> list[str]:
        """Per row, the features that lie farthest out if it is unlike them, or else nothing."""
        z = self._z(values)
        return [
            listing(f"{features[j]} ({row[j]:+.0f} SD)" for j in _farthest(row)) if any(far) else ""
            for row, far in zip(np.nan_to_num(z), _distances(z) > self.limits, strict=True)
        ]

    @classmethod
    def _unlimited(cls, values: Array) -> "Typical":
        logs = np.log(np.where(values > 0, values, np.nan))
        logged = ~(values <= 0).any(axis=0) & (_skew(logs) < _skew(values) - _CONSTANT)
        judged = np.where(logged, logs, values)
        centre = column_means(judged)
        centred = np.nan_to_num(judged - centre)
        spread = np.sqrt(column_means((judged - centre) ** 2))
        # A rare allele or level has a tiny SD, and yet anyone may have it.
        is_count = (np.nan_to_num(values) % 1 == 0).all(axis=0)
        spread = np.maximum(
            spread, is_count * (centred.max(0, initial=0) - centred.min(0, initial=0)) / 5
        )
        varies = spread > _CONSTANT * np.abs(centre)
        return cls(logged, centre, np.where(varies, spread, np.nan), np.full(2, np.inf))

    def _z(self, values: Array) -> Array:
        # Nothing positive is as far below the centre as zero: call it a thousandth.
        floor = np.exp(np.where(self.logged, self.centre, 0)) / 1000
        judged = np.where(self.logged, np.log(np.maximum(values, floor)), values)
        return (judged - self.centre) / self.spread


def _skew(values: Array) -> Array:
    centred = values - column_means(values)
    cubed_sd = column_means(centred**2) ** 1.5
    return np.abs(column_means(centred**3)) / np.where(cubed_sd > 0, cubed_sd, 1)


def _distances(z: Array) -> Array:
    overall = np.sqrt(column_means(np.minimum(np.abs(z), _MOST_Z_IN_MEAN).T ** 2))
    return np.column_stack([overall, np.abs(np.nan_to_num(z)).max(axis=1, initial=0)])


def _farthest(z: Array) -> Array:
    order = np.argsort(-np.abs(z), kind="stable")[:3]
    return order[np.abs(z[order]) >= np.abs(z).max() / 2]
