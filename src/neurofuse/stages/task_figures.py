"""One task's rows of the tables that stage `evaluate` writes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from neurofuse.cohort.variables import Variables
from neurofuse.data import Array
from neurofuse.evaluation.analysis_names import is_whole
from neurofuse.evaluation.calibration import calibration_rows
from neurofuse.evaluation.contrasts import comparisons, gains
from neurofuse.evaluation.performance import Performance
from neurofuse.evaluation.pitfalls import mixed_treatments
from neurofuse.evaluation.scored import FALSE_POSITIVE_RATES
from neurofuse.evaluation.subgroups import levels_of, subgroup_rows
from neurofuse.evaluation.verdicts import (
    Corrections,
    baseline_verdicts,
    design_verdicts,
    fit_verdicts,
    nonlinear_verdicts,
    partial_verdicts,
    remark,
)
from neurofuse.io.artifacts import Record, read_json, read_records
from neurofuse.io.names import file_name
from neurofuse.stages.predictions import performance_of, read_predictions, unseen_sites

Tables = dict[str, Iterable[Record]]


@dataclass(frozen=True)
class Judged:
    """An analysis, as far as its figures depend on its settings."""

    modalities: list[str]
    explored: bool
    linear: bool
    drawn: bool
    grid: dict[str, list[float]]


@dataclass(frozen=True)
class TaskFigures:
    cohort: Path
    task: str
    analyses: Mapping[str, Judged]
    corrections: Corrections
    subgroups: Variables

    def records(self) -> Iterator[tuple[str, Record]]:
        """Each record, after the name of its table."""
        used = {method: analysis.modalities for method, analysis in self.analyses.items()}
        of = {method: self._performance(method) for method in used}
        compared, first = comparisons(used, of), of[self._first]
        unseen = unseen_sites(self._tested, self._people)
        shared: Tables = {
            "comparisons": compared,
            "gains": gains(used, of),
            "warnings": [
                *self._data_warnings(),
                *baseline_verdicts(used, of, compared, self.corrections),
                *partial_verdicts(self._first, of, self._having),
                *design_verdicts(first, unseen, self.corrections),
            ],
        }
        for table, records in shared.items():
            yield from ((table, record) for record in records)
        for method, performance in of.items():
            for table, records in self._tables_of(method, performance).items():
                yield from ((table, {"method": method, **record}) for record in records)

    @property
    def _public(self) -> Path:
        return self.cohort / "tasks" / file_name(self.task)

    @property
    def _work(self) -> Path:
        return self.cohort / "work" / "tasks" / file_name(self.task)

    @property
    def _first(self) -> str:
        return next(iter(self.analyses))

    @cached_property
    def _people(self) -> dict[str, Record]:
        return {row["participant_id"]: row for row in read_records(self._public / "people.tsv")}

    @cached_property
    def _tested(self) -> list[Record]:
        return self._predictions(self._first)

    @cached_property
    def _having(self) -> dict[str, Array]:
        """Which tested rows have each modality."""
        having = {}
        for modality in self.analyses[self._first].modalities:
            usable = {r["participant_id"] for r in self._qc(modality) if r["status"] == "ok"}
            having[modality] = np.array([row["participant_id"] in usable for row in self._tested])
        return having

    def _qc(self, modality: str) -> list[Record]:
        return read_records(self.cohort / "qc" / file_name(modality, ".tsv"))

    @cached_property
    def _levels(self) -> dict[str, dict[str, Array]]:
        sites = {id_: row["site"] for id_, row in self._people.items()}
        variables = ({"site": sites} if any(sites.values()) else {}) | self.subgroups
        return {
            name: levels_of(np.array([by_id[row["participant_id"]] for row in self._tested]))
            for name, by_id in variables.items()
        }

    def _predictions(self, method: str) -> list[Record]:
        return read_predictions(self._public / file_name(method) / "predictions.tsv")

    def _fits(self, method: str) -> list[Record]:
        return read_records(self._public / file_name(method) / "parameters.tsv")

    def _performance(self, method: str) -> Performance:
        classes = [row["class"] for row in read_records(self._public / "classes.tsv")]
        rows = self._tested if method == self._first else self._predictions(method)
        return performance_of(rows, self._fits(method), classes, self._people)

    def _data_warnings(self) -> Iterator[Record]:
        for level, texts in read_json(self._work / "notes.json").items():
            yield from (remark("data", text, level) for text in texts)
        class_of = {id_: row["class"] for id_, row in self._people.items()}
        for modality in self.analyses[self._first].modalities:
            qc = self._qc(modality)
            yield from (remark("data", f"{modality}: {n}") for n in mixed_treatments(qc, class_of))

    def _tables_of(self, method: str, performance: Performance) -> Tables:
        analysis, scored = self.analyses[method], performance.scored
        modalities = {"modalities": "+".join(analysis.modalities)}
        may_read_confounds = is_whole(method) and not analysis.linear
        tables: Tables = {
            "metrics": (modalities | row for row in performance.summary()),
            "fold_metrics": performance.own_figures(),
            "confusion": _confusion(performance),
            "roc": _roc(performance),
            "calibration": calibration_rows(scored),
            "subgroups": (
                {"variable": name} | row
                for name, levels in self._levels.items()
                for row in subgroup_rows(scored, levels)
            ),
            "warnings": [
                *fit_verdicts(self._fits(method), analysis.grid),
                *(nonlinear_verdicts(self.corrections) if may_read_confounds else ()),
            ],
        }
        if analysis.explored:
            tables |= read_json(self._work / file_name(method) / "explored.json")
            for row in tables["optimistic"]:
                row["nested"] = performance.estimates[row["metric"]].value
        return tables


def _confusion(performance: Performance) -> Iterator[Record]:
    names = performance.classes
    for (true, predicted), count in np.ndenumerate(performance.confusion()):
        yield {"class": names[true], "predicted": names[predicted], "count": count}


def _roc(performance: Performance) -> Iterator[Record]:
    for name, rates in performance.figures.roc().items():
        for false, true in zip(FALSE_POSITIVE_RATES.round(2), rates, strict=True):
            yield {"class": name, "false_positive_rate": false, "true_positive_rate": true}
