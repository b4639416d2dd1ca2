"""Stage `evaluate`: the figures of every task and method of a cohort."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from neurofuse.data import ABSENCE
from neurofuse.evaluation.comparisons import holm, paired_difference
from neurofuse.evaluation.performance import FALSE_POSITIVE_RATES, Performance
from neurofuse.evaluation.pitfalls import mixed_treatments
from neurofuse.io.artifacts import Record, read_json, read_records, write_records
from neurofuse.io.names import file_name
from neurofuse.metrics import OVERALL
from neurofuse.stages.modality import read_notes

_DIFFERENCE = ["metric", "difference", "ci_low", "ci_high", "p", "p_holm"]
_COLUMNS = {
    "metrics": ["modalities", "metric", "value", "sd", "ci_low", "ci_high"],
    "fold_metrics": ["repeat", "fold", "metric", "value"],
    "confusion": ["class", "predicted", "count"],
    "roc": ["class", "false_positive_rate", "true_positive_rate"],
    "warnings": ["warning"],
    "comparisons": ["other", *_DIFFERENCE],
    "gains": ["added", "other", *_DIFFERENCE],
    "surfaces": ["x", "x_value", "y", "y_value", "metric", "value", "sd"],
    "optimistic": ["metric", "nested", "optimistic", "grid_point"],
}


def run(
    analyses: list[tuple[str, str, list[str]]],
    explored: set[tuple[str, str]],
    drawn: set[tuple[str, str]],
    modalities: list[str],
    folder: Path,
) -> None:
    """`analyses` holds each one's task, name and modalities."""
    for task, method in {analysis[:2] for analysis in analyses} - drawn:
        # Snakemake leaves an output that is no longer asked for, and it would pass as current.
        (folder / "tasks" / file_name(task) / file_name(method) / "similarity.tsv").unlink(
            missing_ok=True
        )
    tables: dict[str, list[Record]] = defaultdict(list)
    for modality in modalities:
        notes = read_notes(folder / "features" / file_name(modality, ".npz"))
        tables["warnings"] += [{"warning": f"{modality}: {note}"} for note in notes]
    for task, own in groupby(analyses, itemgetter(0)):
        used = {method: modalities for _, method, modalities in own}
        wanted = {method for method in used if (task, method) in explored}
        for table, record in _task_records(folder, task, used, wanted):
            tables[table].append({"task": task, **record})
    for table, columns in _COLUMNS.items():
        write_records(folder / f"{table}.tsv", tables[table], ["task", "method", *columns])


def _task_records(
    folder: Path, task: str, used: Mapping[str, list[str]], explored: set[str]
) -> Iterator[tuple[str, Record]]:
    """Each record, after the name of its table."""
    public, work = (folder / parent / file_name(task) for parent in ("tasks", "work/tasks"))
    yield from (("warnings", {"warning": note}) for note in read_json(work / "notes.json"))
    first_method, all_modalities = next(iter(used.items()))
    predictions = read_records(public / file_name(first_method) / "predictions.tsv")
    class_of = {row["participant_id"]: row["class"] for row in predictions}
    for modality in all_modalities:
        for note in mixed_treatments(
            read_records(folder / "qc" / file_name(modality, ".tsv")), class_of
        ):
            yield "warnings", {"warning": f"{modality}: {note}"}
    classes = read_records(public / "classes.tsv")
    names, persons = [c["class"] for c in classes], [int(c["persons"]) for c in classes]
    performances = {}
    for method, modalities in used.items():
        performance = Performance.of(
            read_records(public / file_name(method) / "predictions.tsv"), names
        )
        performances[method] = performance
        found: dict[str, Iterable[Record]] = {
            "metrics": (
                {"modalities": "+".join(modalities)} | r for r in performance.summary(persons)
            ),
            "fold_metrics": _fold_metrics(performance),
            "confusion": _confusion(performance),
            "roc": _roc(performance),
            "warnings": _warnings(read_records(public / file_name(method) / "parameters.tsv")),
        }
        if modalities == [ABSENCE]:
            found["warnings"] = _absence_warning(performance.summary(persons))
        if method in explored:
            found |= read_json(work / file_name(method) / "explored.json")
            for row in found["optimistic"]:
                row["nested"] = performance.per_fold[row["metric"]].mean()
        for table, records in found.items():
            yield from ((table, {"method": method, **record}) for record in records)
    whole = [method for method in used if "@" not in method]
    pairs = [{"method": method, "other": other} for other, method in combinations(whole, 2)]
    yield from (("comparisons", row) for row in _differences(pairs, performances))
    yield from (("gains", row) for row in _differences(list(_additions(used)), performances))


def _additions(used: Mapping[str, list[str]]) -> Iterator[Record]:
    """Pairs of one method's analyses that differ by a single modality."""
    by_content = {(name.partition("@")[0], frozenset(own)): name for name, own in used.items()}
    for (title, own), method in by_content.items():
        for added in sorted(own):
            if other := by_content.get((title, own - {added})):
                yield {"method": method, "added": added, "other": other}


def _differences(pairs: Sequence[Record], of: Mapping[str, Performance]) -> Iterator[Record]:
    for metric in OVERALL:
        rows = []
        for pair in pairs:
            first, second = of[pair["method"]], of[pair["other"]]
            figures = first.per_fold[metric], second.per_fold[metric], first.folds_per_repeat
            rows.append({**pair, "metric": metric, **paired_difference(*figures)})
        for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
            yield row | {"p_holm": adjusted}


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


def _absence_warning(summary: Sequence[Record]) -> Iterator[Record]:
    auc = next(row for row in summary if row["metric"] == "auc")
    if auc["ci_low"] > 0.5:
        yield {
            "warning": f"Which modalities a person lacks predicts the label by itself (AUC "
            f"{auc['value']:.2f}), so the other figures may owe something to that."
        }


def _warnings(fits: Sequence[Record]) -> Iterator[Record]:
    for column, bad, what in (
        ("fell_back", "true", "no feature passed the selector, so the top-ranked one was kept"),
        ("converged", "false", "a solver stopped before it had converged"),
    ):
        if count := sum(fit[column] == bad for fit in fits):
            yield {"warning": f"In {count} of {len(fits)} fits, {what}."}
