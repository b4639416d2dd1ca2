"""What the page shows of one task."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from statistics import fmean
from typing import Any

from neurofuse.evaluation.analysis_names import is_whole, subset_of
from neurofuse.evaluation.effects import QUANTILES
from neurofuse.evaluation.pitfalls import without_ids
from neurofuse.io.artifacts import Record, grouped, read_records
from neurofuse.io.names import file_name
from neurofuse.report.answer import answer
from neurofuse.report.charts.brain import brain_chart
from neurofuse.report.charts.papers import (
    convergence_chart,
    profiles_chart,
    similarity_chart,
    surface_chart,
)
from neurofuse.report.charts.people import flow_chart
from neurofuse.report.charts.performance import (
    auc_chart,
    calibration_chart,
    confusion_chart,
    kernel_chart,
    null_chart,
    roc_chart,
    subgroups_chart,
)
from neurofuse.report.charts.regions import distributions_chart, features_chart
from neurofuse.report.charts.style import Chart
from neurofuse.report.results import CohortResults, TaskResults, by_metric

_MOST_ANALYSES = 60
_MOST_LEVELS = 60
_MOST_DISTRIBUTIONS = 6
_MOST_IN_PROFILE = 2000
_PATTERN_NUMBERS = ["rank", "frequency", "weight", "pattern", "effect"]
_SPREAD = ["mean", "sd", *QUANTILES]


@dataclass(frozen=True)
class TaskView:
    results: TaskResults

    @property
    def name(self) -> str:
        return self.results.name

    @property
    def cohort(self) -> CohortResults:
        return self.results.cohort

    def has(self, section: str) -> bool:
        if section == "experiments":
            return bool(self.experiments or self.results.optimistic)
        return section == "performance" or bool(self.top)

    @property
    def answer(self) -> list[str]:
        return answer(self.results)

    @property
    def warnings(self) -> list[str]:
        texts = self.results.remarks("warning", in_answer=True)
        return list(map(without_ids, texts)) if self.cohort.is_anonymous else texts

    @property
    def flow(self) -> Chart:
        return flow_chart(self.name, len(self.cohort.participants), self.results.classes)

    @property
    def demographics(self) -> dict[tuple[str, str], list[Record]]:
        return grouped(self.results.table("demographics"), "variable", "level")

    @cached_property
    def shown(self) -> list[str]:
        """Each method followed by its parts, or with the baselines alone if those are many."""
        task = self.results
        few = len(task.methods) <= _MOST_ANALYSES
        return [name for name in task.methods if few or name in (*task.whole, *task.baselines)]

    @property
    def performance_charts(self) -> Iterator[Chart]:
        task = self.results
        if len(self.shown) > 1:
            yield auc_chart(self.name, [task.methods[m]["auc"] for m in self.shown])
        yield roc_chart(self.name, self._curves())
        yield confusion_chart(self.name, self._of_whole("confusion"))
        if null := task.table("permutation_null"):
            yield null_chart(self.name, null, task.permutations)
        if bins := self._of_first("calibration"):
            yield calibration_chart(self.name, bins)
        if weights := list(self._kernel_weights()):
            yield kernel_chart(self.name, weights)

    @property
    def subgroups(self) -> dict[tuple[str, str], dict[str, Record]]:
        return by_metric(self._of_first("subgroups"), "variable", "level")

    @property
    def subgroup_charts(self) -> Iterator[Chart]:
        aucs = [
            r for r in self._of_first("subgroups") if r["metric"] == "auc" and not isnan(r["value"])
        ]
        for rows in grouped(aucs, "variable").values():
            if 1 < len(rows) <= _MOST_LEVELS:
                yield subgroups_chart(self.name, rows)

    @cached_property
    def top(self) -> dict[str, dict[tuple[str, str], list[Record]]]:
        """Rows of patterns.tsv by method, then by modality and class, in order of rank."""
        genes = {
            (r["modality"], r["feature"]): r["genes"] for r in self.results.table("top_features")
        }
        ranked = sorted(
            (row for row in self._patterns if row["rank"] <= self.cohort.settings["top"]),
            key=lambda row: (row["modality"], row["rank"]),
        )
        named = [row | {"genes": genes.get((row["modality"], row["feature"]))} for row in ranked]
        by_method = grouped(named, "method")
        return {
            m: grouped(by_method[m], "modality", "class")
            for m in self.results.whole
            if m in by_method
        }

    @property
    def region_charts(self) -> dict[str, list[Chart]]:
        """The first method's, by modality."""
        charts: dict[str, list[Chart | None]] = {}
        tops, maps = self.top.get(self.results.first, {}), self.results.folder / "maps"
        classes = [row["class"] for row in self.results.classes]
        against = classes[0] if len(classes) == 2 else "the rest"
        for (modality, _), top in tops.items():
            charts.setdefault(modality, []).append(brain_chart(self.name, maps, top, against))
            charts[modality].append(features_chart(self.name, top))
        spreads = read_records(self.results.folder / "distributions.tsv", _SPREAD)
        by_feature = grouped(spreads, "modality", "feature")
        for modality, own in charts.items():
            rows = [row for key, top in tops.items() if key[0] == modality for row in top]
            names = list(grouped(sorted(rows, key=lambda row: row["rank"]), "feature"))
            first = [r for name in names[:_MOST_DISTRIBUTIONS] for r in by_feature[modality, name]]
            own.append(distributions_chart(self.name, first))
        return {modality: list(filter(None, own)) for modality, own in charts.items()}

    @property
    def stability(self) -> dict[tuple[str, str, str], list[Record]]:
        return grouped(self.results.table("stability"), "method", "modality", "class")

    @property
    def genes(self) -> dict[tuple[str, str], list[Record]]:
        return grouped(self._of_first("top_genes"), "modality", "class")

    @cached_property
    def experiments(self) -> list[Chart]:
        task = self.results
        aucs = (row for row in task.table("surfaces") if row["metric"] == "auc")
        charts = [surface_chart(self.name, r) for r in grouped(aucs, "method", "x", "y").values()]
        for method in task.whole:
            if (path := task.folder / file_name(method) / "similarity.tsv").exists():
                charts.append(similarity_chart(self.name, method, path))
        traces = [
            row for m in task.whole for row in self._own(m, "convergence", "iteration", "objective")
        ]
        if traces:
            charts.append(convergence_chart(self.name, traces))
        return [*charts, *self._profile_charts()]

    def _profile_charts(self) -> Iterator[Chart]:
        weighed = [row for row in self._patterns if not isnan(row["weight"])]
        for rows in grouped(weighed, "class").values():
            narrow = []
            for own in grouped(rows, "modality").values():
                if len(grouped(own, "feature")) <= _MOST_IN_PROFILE:
                    narrow += own
            if len(grouped(narrow, "method")) > 1:
                yield profiles_chart(self.name, narrow)

    @cached_property
    def _patterns(self) -> list[Record]:
        return read_records(self.results.folder / "patterns.tsv", _PATTERN_NUMBERS)

    def _of_first(self, table: str) -> list[Record]:
        return [row for row in self.results.table(table) if row["method"] == self.results.first]

    def _of_whole(self, table: str) -> list[Record]:
        return [row for row in self.results.table(table) if is_whole(row["method"])]

    def _own(self, method: str, table: str, *numeric: str) -> list[Record]:
        path = self.results.folder / file_name(method) / f"{table}.tsv"
        return [{"method": method, **row} for row in read_records(path, numeric)]

    def _curves(self) -> dict[str, Any]:
        task, by_method = self.results, grouped(self.results.table("roc"), "method")
        if len(task.classes) > 2:
            by_class = grouped(by_method[task.first], "class")
            return {f"{task.first}, each class against the rest": by_class}
        alone = {f"{subset_of(name)} alone": by_method[name] for name in task.baselines}
        plots = {
            "Methods": {method: by_method[method] for method in task.whole},
            "Baselines": {task.first: by_method[task.first], **alone},
        }
        compared = {title: own for title, own in plots.items() if len(own) > 1}
        return compared or {"": plots["Methods"]}

    def _kernel_weights(self) -> Iterator[Record]:
        for method in self.results.whole:
            for name, fits in grouped(self._own(method, "parameters"), "class").items():
                columns = [column for column in fits[0] if column.startswith("beta_")]
                title = method + f", {name}" * (len(self.results.classes) > 2)
                for column in columns if len(columns) > 1 else ():
                    weight = fmean(float(fit[column] or "nan") for fit in fits)
                    yield {
                        "method": title,
                        "modality": column.removeprefix("beta_"),
                        "weight": weight,
                    }
