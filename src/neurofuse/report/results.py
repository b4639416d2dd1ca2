"""A cohort's result tables, arranged for showing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

from neurofuse.config.study import PARTICIPANT_COLUMNS, SITE
from neurofuse.io.artifacts import Record, grouped, read_records
from neurofuse.io.names import file_name, name_of

_NUMERIC_COLUMNS = {
    "warnings": [],
    "optimistic": ["nested", "optimistic"],
    "confusion": ["count"],
    "permutations": ["p"],
}
_METRIC_TITLES = {"auc": "AUC", "balanced_accuracy": "Balanced accuracy"}


def metric_title(metric: str) -> str:
    kind, _, name = metric.partition("_")
    return _METRIC_TITLES.get(metric) or kind.capitalize() + (f" ({name})" if name else "")


@dataclass(frozen=True)
class TaskResults:
    folder: Path
    methods: dict[str, dict[str, Record]]
    """Rows of metrics.tsv by method and metric, in the config's order of methods."""
    tables: Mapping[str, list[Record]]
    """The task's rows of the cohort's other tables."""

    @cached_property
    def classes(self) -> list[Record]:
        return read_records(self.folder / "classes.tsv")

    @property
    def persons(self) -> int:
        return len(grouped(read_records(self.folder / "people.tsv"), "person"))

    @property
    def warnings(self) -> list[str]:
        return self.remarks("warning")

    def remarks(self, level: str) -> list[str]:
        """Methods that drew the same remark share it."""
        rows = (row for row in self.tables["warnings"] if row["level"] == level)
        return [
            ": ".join(filter(None, [", ".join(row["method"] for row in own), text]))
            for text, own in grouped(rows, "warning").items()
        ]

    @property
    def permutations(self) -> dict[str, Record]:
        """The test of each permuted method's AUC."""
        return {r["method"]: r for r in self.tables["permutations"] if r["metric"] == "auc"}

    @property
    def optimistic(self) -> dict[str, dict[str, Record]]:
        by_method = grouped(self.tables["optimistic"], "method")
        return {method: {r["metric"]: r for r in rows} for method, rows in by_method.items()}

    @property
    def confusion(self) -> dict[str, list[Record]]:
        return grouped((r for r in self.tables["confusion"] if "@" not in r["method"]), "method")

    @property
    def metrics(self) -> list[str]:
        return sorted(next(iter(self.methods.values())), key=lambda metric: metric != "auc")

    @property
    def question(self) -> str:
        counts = [
            f"{row['class']} (n = {row['analysed']}"
            + (")" if row["persons"] == row["analysed"] else f" from {row['persons']} people)")
            for row in self.classes
        ]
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
        kept = [
            f"{r['incomplete']} labelled {r['class']}"
            for r in self.classes
            if r["incomplete"] != "0"
        ]
        parts = {"Left out": "; ".join(sentences), "Kept without some modality": ", ".join(kept)}
        return " ".join(f"{title}: {text}." for title, text in parts.items() if text)


@dataclass(frozen=True)
class CohortResults:
    folder: Path

    @property
    def name(self) -> str:
        return name_of(self.folder.name)

    @cached_property
    def participants(self) -> list[Record]:
        return read_records(self.folder / "participants.tsv")

    @cached_property
    def config_text(self) -> str:
        return (self.folder / "config.yaml").read_text("utf-8")

    @cached_property
    def settings(self) -> Record:
        return yaml.safe_load(self.config_text)["cohorts"][self.name]

    @property
    def modalities(self) -> list[str]:
        return [name for name in self.participants[0] if name not in (*PARTICIPANT_COLUMNS, SITE)]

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
            for row in read_records(self.folder / "qc" / file_name(modality, ".tsv"))
            if row["flags"]
        ]

    @cached_property
    def tasks(self) -> dict[str, TaskResults]:
        metrics = read_records(self.folder / "metrics.tsv", ["value", "sd", "ci_low", "ci_high"])
        tables = {name: grouped(self._table(name), "task") for name in _NUMERIC_COLUMNS}
        return {
            task: TaskResults(
                self.folder / "tasks" / file_name(task),
                {m: {r["metric"]: r for r in own} for m, own in grouped(rows, "method").items()},
                {name: by_task.get(task, []) for name, by_task in tables.items()},
            )
            for task, rows in grouped(metrics, "task").items()
        }

    @property
    def warnings(self) -> list[str]:
        """Those that concern no one task."""
        return [row["warning"] for row in self._table("warnings") if not row["task"]]

    def _table(self, name: str) -> list[Record]:
        return read_records(self.folder / f"{name}.tsv", _NUMERIC_COLUMNS[name])
