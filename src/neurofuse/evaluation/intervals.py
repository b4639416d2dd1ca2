"""A figure's uncertainty, from how much each tested person moves it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from neurofuse.data import Array

CHANCE_AUC = 0.5
# Where A trains B's model and B trains A's, their errors covary, by at most as much as they vary.
_OVERLAP = 2


@dataclass(frozen=True)
class Sample:
    """Whose the scored rows are. Persons and folds are numbered from 0."""

    persons: Array
    folds: Array
    repeats: int
    sides: int = 1
    """2 for an AUC within folds, where a fold's deviation shows in both of its classes."""

    def variance(self, influence: Array) -> float:
        """A person's visits and repeats are summed first, as they bring nobody new."""
        by_person = _clustered(self.persons, influence)
        if self.folds.max() == 0:
            return by_person
        # Folds that are sites can differ by more than their people explain.
        by_fold = _clustered(self.folds, influence / self.sides) if self.repeats == 1 else 0
        return max(_OVERLAP * by_person, by_fold)


def _clustered(clusters: Array, influence: Array) -> float:
    totals = np.bincount(clusters, influence)
    return float(totals @ totals) * len(totals) / max(len(totals) - 1, 1)


@dataclass(frozen=True)
class Estimate:
    """A figure between 0 and 1."""

    by_unit: Array
    """Its value in each fold or repeat. Their mean is the figure."""
    influence: Array
    """Each row's share of how far the figure would move without its person."""
    sample: Sample
    people: float
    """The persons that it rests on. Unequal weights make that fewer than were tested."""
    freedom: float
    is_share: bool = True
    """Whether it counts successes, so that rows which all agree can still be luck."""
    floor: float = 0
    """A value below this is put down to bias."""

    @property
    def value(self) -> float:
        return float(self.by_unit.mean())

    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, at the sample size that would give the figure's variance."""
        from scipy.special import stdtrit

        mean, variance = self.value, self.sample.variance(self.influence)
        n = mean * (1 - mean) / variance if variance > 1e-20 else self.people
        n = min(n, self.people) if self.is_share else n
        t = float(stdtrit(self.freedom, 0.975))
        low, high = _wilson(mean, n, t)[0], _wilson(max(mean, self.floor), n, t)[1]
        return min(max(low, 0.0), mean), max(min(high, 1.0), mean)


def _wilson(mean: float, n: float, z: float) -> tuple[float, float]:
    centre, shrink = mean + z * z / (2 * n), 1 + z * z / n
    spread = z * sqrt(max(mean * (1 - mean), 0) / n + z * z / (4 * n * n))
    return (centre - spread) / shrink, (centre + spread) / shrink


def averaged(parts: Sequence[Estimate]) -> Estimate:
    """The degrees of freedom are Satterthwaite's, so a tiny class leaves few."""
    inverse = sum(1 / part.people for part in parts)
    return replace(
        parts[0],
        by_unit=np.mean([part.by_unit for part in parts], axis=0),
        influence=np.mean([part.influence for part in parts], axis=0),
        people=len(parts) ** 2 / inverse,
        freedom=inverse**2 / sum(1 / (part.people**2 * part.freedom) for part in parts),
    )
