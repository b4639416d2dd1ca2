"""Stage `evaluate`: the figures of every task and method of a cohort."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.evaluation.performance import FALSE_POSITIVE_RATES, Performance
from neurofuse.io.artifacts import read_records, write_records

Record = dict[str, Any]

COLUMNS = {
    "metrics": ["task", "method", "modalities", "metric", "value", "sd", "ci_low", "ci_high"],
    "fold_metrics": ["task", "method", "repeat", "fold", "metric", "value"],
    "confusion": ["task", "method", "class", "predicted", "count"],
    "roc": ["task", "method", "class", "false_positive_rate", "true_positive_rate"],
    "warnings": ["task", "method", "warning"],
}


def run(analyses: list[tuple[str, str, list[str]]], folder: Path) -> None:
    """`analyses` holds each one's task, name and modalities."""
    tables: dict[str, list[Record]] = defaultdict(list)
    for task, method, modalities in analyses:
        own = folder / "tasks" / task / method
        classes = read_records(own.parent / "classes.tsv")
        names, persons = [c["class"] for c in classes], [int(c["persons"]) for c in classes]
        performance = Performance.of(read_records(own / "predictions.tsv"), names)
        found = {
            "metrics": (
                {"modalities": "+".join(modalities), **row} for row in performance.summary(persons)
            ),
            "fold_metrics": _fold_metrics(performance),
            "confusion": _confusion(performance),
            "roc": _roc(performance),
            "warnings": _warnings(read_records(own / "parameters.tsv")),
        }
        for table, records in found.items():
            tables[table] += [{"task": task, "method": method, **record} for record in records]
    for table, columns in COLUMNS.items():
        write_records(folder / f"{table}.tsv", tables[table], columns)


def _fold_metrics(performance: Performance) -> Iterator[Record]:
    for metric, values in performance.per_fold.items():
        for (repeat, fold), value in zip(performance.folds, values, strict=True):
            yield {"repeat": repeat, "fold": fold, "metric": metric, "value": value}


def _confusion(performance: Performance) -> Iterator[Record]:
    names = performance.classes
    for (true, predicted), count in np.ndenumerate(performance.confusion()):
        yield {"class": names[true], "predicted": names[predicted], "count": count}


def _roc(performance: Performance) -> Iterator[Record]:
    for name, rates in performance.roc().items():
        for false, true in zip(FALSE_POSITIVE_RATES.round(2), rates, strict=True):
            yield {"class": name, "false_positive_rate": false, "true_positive_rate": true}


def _warnings(fits: Sequence[Record]) -> Iterator[Record]:
    for column, bad, what in (
        ("fell_back", "true", "no feature passed the selector, so the top-ranked one was kept"),
        ("converged", "false", "a solver stopped before it had converged"),
    ):
        if count := sum(fit[column] == bad for fit in fits):
            yield {"warning": f"In {count} of {len(fits)} fits, {what}."}
