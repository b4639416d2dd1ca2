"""Test rows with their scores, and the figures that they give under one way of averaging."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from neurofuse.data import Array, target_classes
from neurofuse.evaluation.intervals import CHANCE_AUC, Estimate, Sample, averaged

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)
_MOST_PULL = 0.9


@dataclass(frozen=True)
class Scored:
    """A row per test row and repeat."""

    classes: Sequence[str]
    repeats: Array
    folds: Array
    """Numbered on through the repeats."""
    persons: Array
    labels: Array
    predicted: Array
    scores: Array
    """By row and target."""
    probabilities: Array
    """By row and target, or without columns."""

    def rows(self, rows: Array) -> "Scored":
        classes, *arrays = vars(self).values()
        return Scored(classes, *(array[rows] for array in arrays))

    @property
    def targets(self) -> range:
        return target_classes(len(self.classes))

    @property
    def class_counts(self) -> Array:
        """By fold and class."""
        folds = _numbered(self.folds)
        counts = np.zeros((folds.max() + 1, len(self.classes)), int)
        np.add.at(counts, (folds, self.labels), 1)
        return counts

    @property
    def people(self) -> int:
        return len(np.unique(self.persons))


@dataclass(frozen=True)
class Figures:
    """Each figure is found in each unit, and the units count equally."""

    scored: Scored
    units: Array
    pooled: bool
    """Whether AUC compares rows across a repeat's folds, or only within a fold."""

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """By metric. One that needs a class which the rows lack is left out."""
        scored = self.scored
        right, everyone = scored.predicted == scored.labels, np.ones(len(scored.labels), bool)
        names = [f"sensitivity_{name}" for name in scored.classes]
        names = names if len(names) > 2 else ["specificity", "sensitivity"]
        present = np.unique(scored.labels).tolist()
        recalls = {names[k]: self._mean(right, scored.labels == k) for k in present}
        found = {"accuracy": self._mean(right, everyone)}
        if complete := len(present) == len(names):
            balanced = averaged(list(recalls.values()))
            found["balanced_accuracy"] = balanced
        found |= recalls if len(names) > 2 else dict(reversed(recalls.items()))
        if complete and self.pooled and (bias := 1 / len(names) - balanced.value) > 0:
            # Leaving a row out tilts training against its class, which can sink them all.
            found = {k: replace(own, floor=min(own.value + bias, 1)) for k, own in found.items()}
        if complete and all(weights.any() for _, _, weights in self._contests):
            auc = averaged([self._auc(*contest) for contest in self._contests])
            people, freedom = min(auc.people, balanced.people), min(auc.freedom, balanced.freedom)
            found["auc"] = replace(auc, people=people, freedom=freedom)
        if scored.probabilities.size:
            errors = (scored.probabilities - (scored.labels[:, None] == scored.targets)) ** 2
            halved = errors.sum(axis=1) / min(len(scored.targets), 2)
            found["brier"] = replace(self._mean(halved, everyone), is_share=False)
        return found

    def roc(self) -> dict[str, Array]:
        """Per target, the mean true-positive rate at each of FALSE_POSITIVE_RATES."""
        curves = {}
        for target, contest in zip(self.scored.targets, self._contests, strict=True):
            positive, scores, weights = contest
            curves[self.scored.classes[target]] = np.minimum(
                1,
                sum(
                    weights[rows[positive[rows]]].sum() * _roc(positive[rows], scores[rows])
                    for rows in self._comparable(positive)
                ),
            )
        return curves

    @cached_property
    def _units(self) -> Array:
        return _numbered(self.units)

    @cached_property
    def _strata(self) -> Array:
        return _numbered(self.scored.repeats if self.pooled else self.scored.folds)

    @cached_property
    def _sample(self) -> Sample:
        scored = self.scored
        repeats = len(np.unique(scored.repeats))
        return Sample(_numbered(scored.persons), _numbered(scored.folds), repeats)

    @cached_property
    def _contests(self) -> list[tuple[Array, Array, Array]]:
        """Per target: which rows are positive, the scores, and weights that sum to 1 on each side.

        A stratum counts as n₊n₋/n, which is about the inverse of its AUC's variance.
        """
        contests = []
        for target, scores in zip(self.scored.targets, self.scored.scores.T, strict=True):
            positive, strata = self.scored.labels == target, self._strata
            share = (np.bincount(strata, positive) / np.bincount(strata))[strata]
            weights = self._even(positive * (1 - share)) + self._even(~positive * share)
            contests.append((positive, scores, weights))
        return contests

    def _even(self, weights: Array) -> Array:
        """Scaled so that the units share a total of 1 equally."""
        totals = np.bincount(self._units, weights)
        return weights / np.where(totals > 0, totals * len(totals), 1)[self._units]

    def _comparable(self, positive: Array) -> Iterator[Array]:
        """The rows of each stratum that has both sides."""
        order = np.argsort(self._strata, kind="stable")
        for rows in np.split(order, np.cumsum(np.bincount(self._strata))[:-1]):
            if 0 < np.count_nonzero(positive[rows]) < len(rows):
                yield rows

    def _mean(self, values: Array, rows: Array) -> Estimate:
        return self._estimate(values, self._even(rows.astype(float)))

    def _auc(self, positive: Array, scores: Array, weights: Array) -> Estimate:
        """From the share of its rivals that each row is rightly ranked against (DeLong's)."""
        placed = np.zeros(len(scores))
        for rows in self._comparable(positive):
            high, low = rows[positive[rows]], rows[~positive[rows]]
            placed[high] = _share_below(scores[high], scores[low])
            placed[low] = 1 - _share_below(scores[low], scores[high])
        estimate = self._estimate(placed, weights)
        if self.pooled:
            return replace(estimate, floor=CHANCE_AUC)
        return replace(estimate, sample=replace(self._sample, sides=2))

    def _estimate(self, values: Array, weights: Array) -> Estimate:
        by_unit = np.bincount(self._units, weights * values) / np.bincount(self._units, weights)
        # A person pulls the mean their own way, which hides error. The jackknife undoes that.
        pull = np.bincount(self._sample.persons, weights)
        influence = weights * (values - by_unit.mean())
        influence /= 1 - np.minimum(pull, _MOST_PULL)[self._sample.persons]
        people = float(pull.sum() ** 2 / (pull @ pull))
        return Estimate(by_unit, influence, self._sample, people, max(people - 1, 1))


def _numbered(keys: Array) -> Array:
    return np.unique(keys, return_inverse=True)[1]


def _share_below(scores: Array, rivals: Array) -> Array:
    """Ties count half."""
    rivals = np.sort(rivals)
    below = rivals.searchsorted(scores, "left") + rivals.searchsorted(scores, "right")
    return below / (2 * len(rivals))


def _roc(positive: Array, scores: Array) -> Array:
    thresholds = np.append(np.inf, np.unique(scores)[::-1])
    false, true = (
        (len(own) - np.sort(own).searchsorted(thresholds)) / len(own)
        for own in (scores[~positive], scores[positive])
    )
    return np.interp(FALSE_POSITIVE_RATES, false, true)
