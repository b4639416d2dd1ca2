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
_SLIGHT_SKEW = 0.5
_LEAST_SD_OF_COUNTS = 0.5
# One wild feature is for the second figure to catch, and must not set the first one's limit.
_MOST_Z_IN_MEAN = 10


@dataclass(frozen=True)
class Typical:
    logged: Array
    """Which features are judged by their logarithm, on which a wrong unit stands out."""
    centres: Array
    spreads: Array
    """Each has a row for the values, and one for their logarithms."""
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
        positive = ~(values <= 0).any(axis=0)
        logs = np.log(np.where(positive, values, np.nan))
        centres = np.array([column_means(each) for each in (values, logs)])
        spreads = np.sqrt(
            [column_means(each**2) for each in np.array([values, logs]) - centres[:, None]]
        )
        varies = spreads > _CONSTANT * np.abs(centres)
        # A rare allele or level has a tiny SD, and yet anyone may have it.
        is_count = (np.nan_to_num(values) % 1 == 0).all(axis=0)
        spreads[0] = np.maximum(spreads[0], is_count * _LEAST_SD_OF_COUNTS)
        logged = positive & (_skew(logs) < np.maximum(_skew(values) - _CONSTANT, _SLIGHT_SKEW))
        return cls(logged, centres, np.where(varies, spreads, np.nan), np.full(2, np.inf))

    def _z(self, values: Array) -> Array:
        usual = np.exp(self.centres[1])
        # Zero has no logarithm, so it counts as a thousandth.
        by_log = np.log(np.maximum(values / usual, 1e-3)) / self.spreads[1]
        # On a plain scale, a value in too large a unit may be only a few SD low.
        tiny = (values > 0) & (values < usual / 100) & ~np.isnan(by_log)
        return np.where(self.logged | tiny, by_log, (values - self.centres[0]) / self.spreads[0])


def _skew(values: Array) -> Array:
    centred = values - column_means(values)
    squares = centred**2
    cubed_sd = column_means(squares) ** 1.5
    return np.abs(column_means(squares * centred)) / np.where(cubed_sd > 0, cubed_sd, 1)


def _distances(z: Array) -> Array:
    overall = np.sqrt(column_means(np.minimum(np.abs(z), _MOST_Z_IN_MEAN).T ** 2))
    return np.column_stack([overall, np.abs(np.nan_to_num(z)).max(axis=1, initial=0)])


def _farthest(z: Array) -> Array:
    order = np.argsort(-np.abs(z), kind="stable")[:3]
    return order[np.abs(z[order]) >= np.abs(z).max() / 2]
