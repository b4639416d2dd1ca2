"""All that the Snakefile asks of the package."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from neurofuse.demo import DEMO_CONFIG, prepare_bundled_demo
from neurofuse.errors import UserError
from neurofuse.plan.jobs import CohortJobs
from neurofuse.plan.stages import stages_reached
from neurofuse.plan.study import CheckedStudy, check_study
from neurofuse.stages.failures import forget_failures, recorded_failures


class Plan:
    """The `per_*` methods fill path patterns with every combination that the study holds."""

    def __init__(self, study: CheckedStudy) -> None:
        self.study = study
        self._cohorts = {name: CohortJobs(name, survey) for name, survey in study.cohorts.items()}

    def __getitem__(self, cohort: str) -> CohortJobs:
        return self._cohorts[cohort]

    def per_cohort(self, *patterns: str) -> list[str]:
        return _filled(patterns, [{"cohort": cohort} for cohort in self._cohorts])

    def per_modality(self, *patterns: str, cohort: str | None = None) -> list[str]:
        return _filled(patterns, [m for m in self._modalities() if cohort in (None, m["cohort"])])

    def per_scan_part(self, *patterns: str) -> list[str]:
        return _filled(patterns, self._in_parts(self._modalities(), CohortJobs.scan_parts))

    def per_preprocess_part(self, *patterns: str) -> list[str]:
        native = self._modalities("native_modalities")
        return _filled(patterns, self._in_parts(native, CohortJobs.preprocess_parts))

    def per_mapped_modality(self, *patterns: str) -> list[str]:
        return _filled(patterns, self._modalities("mapped_modalities"))

    def preprocessed(self, pattern: str, cohort: str, modality: str | None, part: str) -> list[str]:
        """The parts of a modality, if it is native, that hold the given part's people."""
        parts = self[cohort].preprocess_parts(modality, part)
        return [pattern.format(cohort=cohort, modality=modality, part=each) for each in parts]

    def per_task(self, *patterns: str, cohort: str | None = None) -> list[str]:
        return _filled(patterns, self._tasks(cohort))

    def per_method(self, *patterns: str, cohort: str | None = None, only: str = "") -> list[str]:
        """`only` names a property that the Analysis must have."""
        methods = [
            m
            for m in self._methods(cohort)
            if not only or getattr(self[m["cohort"]].analyses[m["task"]][m["method"]], only)
        ]
        return _filled(patterns, methods)

    def per_select_part(self, *patterns: str) -> list[str]:
        return _filled(patterns, self._in_parts(self._methods(), CohortJobs.select_parts))

    def per_classify_part(self, *patterns: str) -> list[str]:
        return _filled(patterns, self._in_parts(self._methods(), CohortJobs.classify_parts))

    def task_features(self, pattern: str, cohort: str, task: str) -> list[str]:
        """Snakemake asks only if a target needs the task, which is when its size matters."""
        if self.study.small_classes:
            _exit_with(UserError(*self.study.small_classes))
        modalities = self[cohort].task_modalities(task)
        return [pattern.format(cohort=cohort, modality=modality) for modality in modalities]

    def enter_results(self) -> None:
        self.study.results.mkdir(parents=True, exist_ok=True)
        os.chdir(self.study.results)

    def on_start(self) -> None:
        forget_failures(self.study.results)

    def on_success(self, targets: Iterable[str]) -> None:
        from neurofuse.report.terminal import print_summary

        print_summary(
            [self.study.results / name for name in self._cohorts], stages_reached(targets)
        )

    def on_error(self) -> None:
        if failures := recorded_failures(self.study.results):
            print(f"\nError: {UserError(*failures)}", file=sys.stderr)

    def _modalities(self, which: str = "modalities") -> list[dict[str, str]]:
        return [
            {"cohort": c, "modality": m} for c in self._cohorts for m in getattr(self[c], which)
        ]

    def _tasks(self, cohort: str | None = None) -> list[dict[str, str]]:
        cohorts = [cohort] if cohort else self._cohorts
        return [{"cohort": c, "task": task} for c in cohorts for task in self[c].tasks]

    def _methods(self, cohort: str | None = None) -> list[dict[str, str]]:
        return [
            {**task, "method": method}
            for task in self._tasks(cohort)
            for method in self[task["cohort"]].analyses[task["task"]]
        ]

    def _in_parts(self, wholes: list[dict[str, str]], parts_of: Any) -> list[dict[str, str]]:
        return [
            {"cohort": cohort, **whole, "part": str(part)}
            for whole in wholes
            for cohort in [whole.pop("cohort")]
            for part in parts_of(self[cohort], **whole)
        ]


def _filled(patterns: Sequence[str], combinations: Iterable[Mapping[str, str]]) -> list[str]:
    return [str(pattern).format_map(values) for values in combinations for pattern in patterns]


def open_workflow(configfiles: Sequence[str | Path], overrides: Mapping[str, Any]) -> Plan:
    """Plan the study, or exit with its problems."""
    files = [Path(file) for file in configfiles] or [DEMO_CONFIG]
    try:
        prepare_bundled_demo(files[0])
        return Plan(check_study(files, overrides, targets=["features"]))
    except UserError as error:
        _exit_with(error)


def _exit_with(error: UserError) -> NoReturn:
    # Snakemake would wrap any other exception in a traceback.
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(1)
