"""A cohort's result tables, arranged for showing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from neurofuse.config.study import PARTICIPANT_COLUMNS, SITE
from neurofuse.data import ABSENCE, COVARIATES
from neurofuse.errors import listing
from neurofuse.evaluation.analysis_names import is_whole, subset_name
from neurofuse.io.artifacts import Record, grouped, read_records
from neurofuse.io.names import file_name, name_of
from neurofuse.report.wording import class_title

_ESTIMATE = ["value", "sd", "ci_low", "ci_high"]
_DIFFERENCE = ["difference", "ci_low", "ci_high", "p", "p_holm"]
_NUMERIC_COLUMNS = {
    "calibration": ["count", "predicted", "observed"],
    "comparisons": _DIFFERENCE,
    "confusion": ["count"],
    "demographics": ["n", "count", "mean", "sd", "p"],
    "gains": _DIFFERENCE,
    "metrics": _ESTIMATE,
    "optimistic": ["nested", "optimistic"],
    "permutation_null": ["auc"],
    "permutations": ["observed", "p"],
    "roc": ["false_positive_rate", "true_positive_rate"],
    "stability": ["stability"],
    "subgroups": _ESTIMATE,
    "surfaces": _ESTIMATE,
    "top_genes": ["frequency", "weight"],
}


def by_metric(rows: Iterable[Record], *keys: str) -> dict[Any, dict[str, Record]]:
    """Rows by these keys, and then by their metric."""
    return {key: {row["metric"]: row for row in own} for key, own in grouped(rows, *keys).items()}


@dataclass(frozen=True)
class TaskResults:
    name: str
    cohort: "CohortResults"

    @property
    def folder(self) -> Path:
        return self.cohort.folder / "tasks" / file_name(self.name)

    def table(self, name: str) -> list[Record]:
        """The task's rows of one of the cohort's tables."""
        return [row for row in self.cohort.table(name) if row["task"] == self.name]

    @cached_property
    def methods(self) -> dict[str, dict[str, Record]]:
        """Rows of metrics.tsv by method and metric, in the config's order of methods."""
        return by_metric(self.table("metrics"), "method")

    @property
    def first(self) -> str:
        return next(iter(self.methods))

    @property
    def whole(self) -> list[str]:
        """The methods on all of the task's modalities."""
        return list(filter(is_whole, self.methods))

    @cached_property
    def baselines(self) -> dict[str, dict[str, Record]]:
        """The first method on each modality alone, and what sees no modality."""
        alone = {subset_name(self.first, [modality]) for modality in self.cohort.modalities}
        return {
            name: rows
            for name, rows in self.methods.items()
            if name in alone or rows["auc"]["modalities"] in (ABSENCE, COVARIATES)
        }

    def against_first(self, method: str) -> Record | None:
        """Its AUC minus the first method's, if they were compared."""
        for row in (row for row in self.table("comparisons") if row["metric"] == "auc"):
            if (row["method"], row["other"]) == (method, self.first):
                return row
            if (row["other"], row["method"]) == (method, self.first):
                turned = -row["difference"], -row["ci_high"], -row["ci_low"]
                return row | dict(zip(_DIFFERENCE, turned, strict=False))
        return None

    @cached_property
    def classes(self) -> list[Record]:
        return read_records(self.folder / "classes.tsv")

    @cached_property
    def persons(self) -> int:
        return len(grouped(read_records(self.folder / "people.tsv"), "person"))

    @property
    def warnings(self) -> list[str]:
        return self.remarks("warning")

    def remarks(self, level: str, in_answer: bool | None = None) -> list[str]:
        """All, or those that do or do not bear on the answer. Methods with one remark share it."""
        own = {"", self.first, *self.baselines}
        rows = (
            row
            for row in self.table("warnings")
            if row["level"] == level
            and in_answer in (None, row["method"] in own and row["topic"] != "grid")
        )
        return [
            ": ".join(filter(None, [", ".join(row["method"] for row in alike), text]))
            for text, alike in grouped(rows, "warning").items()
        ]

    @property
    def permutations(self) -> dict[str, Record]:
        """The test of each permuted method's AUC."""
        return {r["method"]: r for r in self.table("permutations") if r["metric"] == "auc"}

    @property
    def optimistic(self) -> dict[str, dict[str, Record]]:
        return by_metric(self.table("optimistic"), "method")

    @property
    def metrics(self) -> list[str]:
        return sorted(next(iter(self.methods.values())), key=lambda metric: metric != "auc")

    @property
    def question(self) -> str:
        counts = [
            f"{class_title(row['class'])} (n = {row['analysed']}"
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
    _tables: dict[str, list[Record]] = field(default_factory=dict, compare=False)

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
    def is_anonymous(self) -> bool:
        return bool(self.settings["anonymous_report"])

    @property
    def modalities(self) -> list[str]:
        return [name for name in self.participants[0] if name not in (*PARTICIPANT_COLUMNS, SITE)]

    @property
    def left_out(self) -> list[Record]:
        """Those who are missing from some task, or lack some modality."""
        return [row for row in self.participants if row["reason"]]

    @property
    def reasons(self) -> list[tuple[str, str, int]]:
        """Each with some of those it befell and their number, the commonest first."""
        found = [
            (reason, listing((row["participant_id"] for row in rows), 10), len(rows))
            for reason, rows in grouped(self.left_out, "reason").items()
        ]
        return sorted(found, key=lambda reason: -reason[2])

    @property
    def availability(self) -> list[tuple[str, int, list[Counter[str]]]]:
        """By label: how many are listed, and each modality's count of each status."""
        return [
            (label, len(rows), [Counter(row[m] for row in rows) for m in self.modalities])
            for label, rows in sorted(grouped(self.participants, "label").items())
        ]

    @property
    def headcount(self) -> str:
        """It names no unit, since a row may be a person or one of their visits."""
        lost = Counter(r["label"] for r in self.participants if r["included"] != "true")
        by_label = ", ".join(
            f"{count} labelled {label}" if label else f"{count} unlabelled"
            for label, count in sorted(lost.items())
        )
        total = len(self.participants)
        return f"Included: {total - lost.total()} of {total} listed" + (
            f". Left out: {by_label}." if lost else "."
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
        return {name: TaskResults(name, self) for name in grouped(self.table("metrics"), "task")}

    @property
    def warnings(self) -> list[str]:
        """Those that concern no one task."""
        return [row["warning"] for row in self.table("warnings") if not row["task"]]

    def table(self, name: str) -> list[Record]:
        if name not in self._tables:
            path = self.folder / f"{name}.tsv"
            self._tables[name] = read_records(path, _NUMERIC_COLUMNS.get(name, ()))
        return self._tables[name]
