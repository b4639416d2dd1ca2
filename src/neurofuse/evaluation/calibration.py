"""Whether predicted probabilities come true as often as they say."""

from collections.abc import Iterator

import numpy as np

from neurofuse.evaluation.scored import Scored
from neurofuse.io.artifacts import Record

_BINS = 10


def calibration_rows(scored: Scored) -> Iterator[Record]:
    """Per target and occupied bin. `count` is averaged over repeats."""
    repeats = len(np.unique(scored.repeats))
    for target, probabilities in zip(scored.targets, scored.probabilities.T, strict=False):
        bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
        for index in np.unique(bins).tolist():
            rows = bins == index
            yield {
                "class": scored.classes[target],
                "bin_low": index / _BINS,
                "bin_high": (index + 1) / _BINS,
                "count": np.count_nonzero(rows) / repeats,
                "predicted": probabilities[rows].mean(),
                "observed": np.mean(scored.labels[rows] == target),
            }
