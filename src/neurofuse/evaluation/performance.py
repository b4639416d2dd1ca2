"""One method's figures. Each is found within a fold, as folds' scores are not comparable."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neurofuse.data import Array, target_classes
from neurofuse.evaluation.intervals import interval
from neurofuse.metrics import fold_metrics, predicted_labels

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Performance:
    classes: Sequence[str]
    folds: Mapping[tuple[int, int], tuple[Array, Array]]
    """By repeat and fold: the test rows' labels, and a row of scores per target."""

    @classmethod
    def of(cls, predictions: Sequence[Mapping[str, Any]], classes: Sequence[str]) -> "Performance":
        columns = ["score"] if len(classes) == 2 else [f"score_{name}" for name in classes]
        by_fold = defaultdict(list)
        for row in predictions:
            by_fold[int(row["repeat"]), int(row["fold"])].append(row)
        folds = {
            key: (
                np.array([classes.index(row["class"]) for row in rows]),
                np.array([[float(row[column]) for row in rows] for column in columns]),
            )
            for key, rows in sorted(by_fold.items())
        }
        return cls(classes, folds)

    @property
    def folds_per_repeat(self) -> int:
        return max(fold for _, fold in self.folds)

    @cached_property
    def per_fold(self) -> dict[str, Array]:
        figures = [fold_metrics(*fold, self.classes) for fold in self.folds.values()]
        return {metric: np.array([fold[metric] for fold in figures]) for metric in figures[0]}

    def summary(self, persons: Sequence[int]) -> list[dict[str, Any]]:
        """Each metric's mean, SD and interval, given the number of persons in each class."""
        evenly_weighted = len(persons) ** 2 / sum(1 / count for count in persons)
        people = {
            "accuracy": sum(persons),
            "specificity": persons[0],
            "sensitivity": persons[1],
            **{f"sensitivity_{c}": count for c, count in zip(self.classes, persons, strict=True)},
        }
        rows = []
        for metric, values in self.per_fold.items():
            count = round(people.get(metric, evenly_weighted))
            low, high = interval(values, self.folds_per_repeat, count)
            figures = {"value": values.mean(), "sd": values.std(ddof=1)}
            rows.append({"metric": metric, **figures, "ci_low": low, "ci_high": high})
        return rows

    def confusion(self) -> Array:
        """Rows by true class (down) and predicted class (across), averaged over repeats."""
        counts = np.zeros((len(self.classes),) * 2)
        for labels, scores in self.folds.values():
            np.add.at(counts, (labels, predicted_labels(scores)), 1)
        return counts * self.folds_per_repeat / len(self.folds)

    def roc(self) -> dict[str, Array]:
        """Per target, the folds' mean true-positive rate at each of FALSE_POSITIVE_RATES."""
        return {
            self.classes[index]: np.mean(
                [_roc(labels == index, scores[row]) for labels, scores in self.folds.values()], 0
            )
            for row, index in enumerate(target_classes(len(self.classes)))
        }


def _roc(positive: Array, scores: Array) -> Array:
    thresholds = np.append(np.inf, np.unique(scores)[::-1])[:, None]
    false, true = ((scores[rows] >= thresholds).mean(axis=1) for rows in (~positive, positive))
    return np.interp(FALSE_POSITIVE_RATES, false, true)
