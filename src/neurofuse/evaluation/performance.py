"""One method's figures, averaged in the way that its test folds allow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from neurofuse.data import Array
from neurofuse.evaluation.intervals import Estimate
from neurofuse.evaluation.scored import Figures, Scored
from neurofuse.io.artifacts import Record
from neurofuse.metrics import predicted_labels

FoldKey = tuple[int, int]
_MOST_UNEQUAL = 2


@dataclass(frozen=True)
class Performance:
    classes: Sequence[str]
    folds: Mapping[FoldKey, tuple[Array, Array]]
    """By repeat and fold: the test rows' labels, and a row of scores per target."""
    persons: Array | None = None
    """Whose each row is, fold after fold. Only intervals need it."""
    probabilities: Array | None = None
    """By row, in that order, and target."""
    thresholds: Mapping[FoldKey, float] = field(default_factory=dict)
    """What an operating point took from each fold's scores. It decides, and must not rank."""

    @cached_property
    def scored(self) -> Scored:
        labels, scores = (np.hstack(each) for each in zip(*self.folds.values(), strict=True))
        sizes = [len(own) for own, _ in self.folds.values()]
        repeats = np.repeat([repeat for repeat, _ in self.folds], sizes)
        places = np.arange(len(labels)) - np.sort(repeats).searchsorted(repeats)
        return Scored(
            self.classes,
            repeats,
            np.repeat(np.arange(len(sizes)), sizes),
            places if self.persons is None else self.persons,
            labels,
            predicted_labels(scores),
            (scores + np.repeat([self.thresholds.get(key, 0) for key in self.folds], sizes)).T,
            np.empty((len(labels), 0)) if self.probabilities is None else self.probabilities,
        )

    @cached_property
    def basis(self) -> str:
        """Folds' scores are not comparable, so they are pooled only if a fold lacks a class."""
        counts = self.scored.class_counts
        if not counts.all():
            return "pooled"
        if len(counts) == 1:
            return "held_out"
        alike = (counts.max(axis=0) <= _MOST_UNEQUAL * counts.min(axis=0)).all()
        return "folds" if alike else "weighted_folds"

    @cached_property
    def figures(self) -> Figures:
        units = self.scored.folds if self.basis == "folds" else self.scored.repeats
        return Figures(self.scored, units, self.basis == "pooled")

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.figures.estimates

    @property
    def per_fold(self) -> dict[str, Array]:
        """Values whose mean is the figure: by fold if folds count equally, or else by repeat."""
        return {metric: estimate.by_unit for metric, estimate in self.estimates.items()}

    @property
    def auc_within_folds(self) -> float:
        """From the folds that hold every class, if most rows are in one."""
        counts = self.scored.class_counts
        if 2 * counts[counts.all(axis=1)].sum() < counts.sum():
            return np.nan
        return Figures(self.scored, self.scored.repeats, pooled=False).estimates["auc"].value

    def own_figures(self) -> Iterator[Record]:
        """Each fold's figures, as far as its classes allow."""
        for index, (repeat, fold) in enumerate(self.folds):
            own = self.scored.rows(self.scored.folds == index)
            for metric, estimate in Figures(own, own.folds, pooled=False).estimates.items():
                yield {"repeat": repeat, "fold": fold, "metric": metric, "value": estimate.value}

    def summary(self) -> list[Record]:
        spreads = {}
        if self.basis in ("folds", "weighted_folds"):
            by_fold = Figures(self.scored, self.scored.folds, pooled=False).estimates
            spreads = {metric: own.by_unit.std(ddof=1) for metric, own in by_fold.items()}
        shared = {"basis": self.basis, "persons": self.scored.people}
        return [
            row | {"sd": spreads.get(row["metric"], np.nan)} | shared
            for row in with_intervals(self.estimates)
        ]

    def confusion(self) -> Array:
        """Rows by true class (down) and predicted class (across), averaged over repeats."""
        counts = np.zeros((len(self.classes),) * 2)
        np.add.at(counts, (self.scored.labels, self.scored.predicted), 1)
        return counts / len(np.unique(self.scored.repeats))


def with_intervals(estimates: Mapping[str, Estimate]) -> Iterator[Record]:
    for metric, estimate in estimates.items():
        low, high = estimate.interval()
        yield {"metric": metric, "value": estimate.value, "ci_low": low, "ci_high": high}
