"""A cohort's result tables, arranged for showing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from neurofuse.io.artifacts import read_records

Record = dict[str, Any]

_METRIC_TITLES = {"auc": "AUC", "balanced_accuracy": "Balanced accuracy"}


def metric_title(metric: str) -> str:
    kind, _, name = metric.partition("_")
    return _METRIC_TITLES.get(metric) or kind.capitalize() + (f" ({name})" if name else "")


def grouped(records: Iterable[Record], key: str) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[record[key]].append(record)
    return dict(groups)


@dataclass(frozen=True)
class TaskResults:
    folder: Path
    methods: dict[str, dict[str, Record]]
    """Rows of metrics.tsv by method and metric, in the config's order of methods."""
    warnings: list[Record]

    @cached_property
    def classes(self) -> list[Record]:
        return read_records(self.folder / "classes.tsv")

    @property
    def metrics(self) -> list[str]:
        return sorted(next(iter(self.methods.values())), key=lambda metric: metric != "auc")

    @property
    def question(self) -> str:
        counts = [f"{row['class']} (n = {row['analysed']})" for row in self.classes]
        return " against ".join(counts[::-1]) if len(counts) == 2 else ", ".join(counts)

    @property
    def losses(self) -> str:
        """Who has the task's labels but is not in it, by class."""
        fates = {"missing": "missing a modality", "failed": "unusable", "excluded": "excluded"}
        sentences = []
        for row in self.classes:
            if lost := [f"{row[k]} {words}" for k, words in fates.items() if row[k] != "0"]:
                sentences.append(
                    f"of {row['listed']} labelled {row['class']}, {' and '.join(lost)}"
                )
        return f"Left out: {'; '.join(sentences)}." if sentences else ""


@dataclass(frozen=True)
class CohortResults:
    folder: Path

    @cached_property
    def participants(self) -> list[Record]:
        return read_records(self.folder / "participants.tsv")

    @cached_property
    def config_text(self) -> str:
        return (self.folder / "config.yaml").read_text("utf-8")

    @cached_property
    def settings(self) -> Record:
        return yaml.safe_load(self.config_text)["cohorts"][self.folder.name]

    @property
    def modalities(self) -> list[str]:
        return list(self.settings["modalities"])

    @property
    def left_out(self) -> list[Record]:
        """Those who are missing from some task, or lack some modality."""
        return [row for row in self.participants if row["reason"]]

    @property
    def headcount(self) -> str:
        lost = Counter(r["label"] for r in self.participants if r["included"] != "true")
        by_label = ", ".join(
            f"{count} labelled {label}" if label else f"{count} unlabelled"
            for label, count in sorted(lost.items())
        )
        total = len(self.participants)
        return f"{total - lost.total()} of {total} participants included" + (
            f"; left out: {by_label}." if lost else "."
        )

    @cached_property
    def flagged(self) -> list[Record]:
        return [
            {"modality": modality, **row}
            for modality in self.modalities
            for row in read_records(self.folder / "qc" / f"{modality}.tsv")
            if row["flags"]
        ]

    @cached_property
    def tasks(self) -> dict[str, TaskResults]:
        metrics = read_records(self.folder / "metrics.tsv", ["value", "sd", "ci_low", "ci_high"])
        warnings = grouped(read_records(self.folder / "warnings.tsv"), "task")
        return {
            task: TaskResults(
                self.folder / "tasks" / task,
                {m: {r["metric"]: r for r in own} for m, own in grouped(rows, "method").items()},
                warnings.get(task, []),
            )
            for task, rows in grouped(metrics, "task").items()
        }
