"""All that the Snakefile asks of the package. Wildcards hold names as `file_name` spells them."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from neurofuse.demo import DEMO_CONFIG, prepare_bundled_demo
from neurofuse.errors import UserError
from neurofuse.io.names import file_name, name_of
from neurofuse.plan.jobs import CohortJobs
from neurofuse.plan.messages import LAUNCHER, exit_with, is_relayed, tell
from neurofuse.plan.report_jobs import index_job
from neurofuse.plan.stages import stages_reached
from neurofuse.plan.study import CheckedStudy, check_study
from neurofuse.process import exit_when, exit_without_collecting
from neurofuse.stages.scan_ledger import Ledger

Names = Mapping[str, str]


class Plan:
    def __init__(self, study: CheckedStudy, config: Path, on_node: bool = False) -> None:
        self.study, self.config = study, config
        self.ledger = Ledger(study.base, study.scan_paths(), as_saved=on_node, tell=tell)
        self._cohorts = {name: CohortJobs(own, self.ledger) for name, own in study.cohorts.items()}

    def job(self, stage: str) -> Callable[[Any], str]:
        """A rule's params: the text for its job."""

        def text(wildcards: Any) -> str:
            names = _names(wildcards)
            told = getattr(self._cohorts[names.pop("cohort")], stage)(**names)
            told.stage = stage
            return told

        return text

    def index_job(self, wildcards: object) -> str:
        return index_job(sorted(self._cohorts))

    def every(self, what: str, *patterns: str) -> list[str]:
        """The patterns, filled for each of a kind of thing in the study, such as `method`."""
        return [p for name in self._cohorts for p in self._filled(what, patterns, {"cohort": name})]

    def own(self, what: str, *patterns: str) -> Callable[[Any], list[str]]:
        """A rule's input: the same, for those that belong to its job."""
        return lambda wildcards: list(self._filled(what, patterns, _names(wildcards)))

    def scan_jobs(self) -> Iterator[tuple[str, str]]:
        """The stage and text of each job that uses the per-scan cache."""
        for jobs in self._cohorts.values():
            for stage, what in ("preprocess", "preprocess_part"), ("extract", "scan_part"):
                for names in _members(jobs, what, {}):
                    yield stage, getattr(jobs, stage)(names["modality"], str(names["part"]))

    def undeclared_folders(self) -> list[str]:
        """Those that jobs fill beside their outputs."""
        return [
            *self.every("cohort", "{cohort}/logs"),
            *self.every("scan_part", "{cohort}/timeseries/{modality}"),
            *self.every("native_modality", "{cohort}/qc/{modality}"),
        ]

    def enter_results(self) -> None:
        self.study.results.mkdir(parents=True, exist_ok=True)
        os.chdir(self.study.results)

    def on_success(self, targets: Iterable[str]) -> None:
        if not is_relayed():
            from neurofuse.report.terminal import print_summary

            print_summary(self.study.folders, stages_reached(targets))

    def _filled(self, what: str, patterns: Sequence[str], given: Names) -> Iterator[str]:
        # Snakemake asks for these only if a target needs a task, which is when its size matters.
        if what == "task_modality" and self.study.small_classes:
            exit_with(UserError(*self.study.small_classes))
        for names in _members(self._cohorts[given["cohort"]], what, given):
            spelled = {key: file_name(str(name)) for key, name in names.items()}
            yield from (str(pattern).format_map(spelled) for pattern in patterns)


def _names(wildcards: Any) -> dict[str, str]:
    return {key: name_of(value) for key, value in wildcards.items()}


def _members(jobs: CohortJobs, what: str, given: Names) -> Iterator[dict[str, Any]]:
    """The names of each such thing. A `part` in `given` keeps the parts that overlap it."""

    def under(parent: str, key: str, values: Callable[..., Iterable[object]]) -> Iterator[dict]:
        for names in _members(jobs, parent, given):
            within = [name for key, name in names.items() if key != "cohort"]
            within += [given["part"]] if key == "part" and "part" in given else []
            wanted = None if key == "part" else given.get(key)
            yield from ({**names, key: v} for v in values(*within) if wanted in (None, v))

    match what:
        case "cohort":
            return iter([{"cohort": jobs.name}])
        case "modality":
            return under("cohort", "modality", lambda: jobs.modalities)
        case "native_modality":
            return under("cohort", "modality", lambda: jobs.native_modalities)
        case "mapped_modality":
            return under("cohort", "modality", lambda: jobs.mapped_modalities)
        case "figure_modality":
            return under("cohort", "modality", lambda: jobs.figure_modalities)
        case "pooled_cohort":
            return ({**given, "cohort": source} for source in jobs.pool)
        case "preprocess_part":
            return under("native_modality", "part", jobs.preprocess_parts)
        case "anatomy_part":
            anatomy = jobs.anatomy_of(given["modality"])
            return _members(jobs, "preprocess_part", {**given, "modality": anatomy or ""})
        case "scan_part":
            return under("modality", "part", jobs.scan_parts)
        case "task":
            return under("cohort", "task", lambda: jobs.tasks)
        case "task_modality":
            return under("task", "modality", jobs.task_modalities)
        case "method":
            return under("task", "method", jobs.methods)
        case "whole_method":
            return under("task", "method", lambda task: jobs.methods(task, "is_whole"))
        case "explored_method":
            return under("task", "method", lambda task: jobs.methods(task, "is_explored"))
        case "drawn_method":
            return under("task", "method", lambda task: jobs.methods(task, "shows_similarity"))
        case "select_part":
            return under("method", "part", jobs.select_parts)
        case "classify_part":
            return under("method", "part", jobs.classify_parts)
        case "permutation_part":
            return under("whole_method", "part", jobs.permutation_parts)
    raise KeyError(what)


def open_workflow(workflow: Any, config: Mapping[str, Any]) -> Plan:
    """Plan the study that Snakemake was given, or exit with its problems."""
    exit_without_collecting()
    if workflow.is_main_process and (launcher := os.environ.pop(LAUNCHER, None)):
        exit_when(lambda: os.getppid() != int(launcher))
    # bed-reader logs to the root, which would add a handler that repeats each line of Snakemake's.
    logging.root.addHandler(logging.NullHandler())
    try:
        if workflow.modifier.is_main_snakefile():
            files = [Path(file) for file in workflow.configfiles] or [DEMO_CONFIG]
            overrides = workflow.config_settings.config
        else:
            files, overrides = _module_config(workflow, dict(config))
        prepare_bundled_demo(files[0])
        study = check_study(files, overrides, targets=["features"])
    except UserError as error:
        exit_with(error)
    return Plan(study, files[0], on_node=not workflow.is_main_process)


def _module_config(workflow: Any, config: dict[str, Any]) -> tuple[list[Path], dict[str, Any]]:
    if "study" not in config:
        raise UserError('as a module, neurofuse needs `config: {"study": "study.yaml"}`.')
    if workflow.modifier.path_modifier.replace_prefix("any") != "any":
        raise UserError("as a module, neurofuse takes no `prefix`. Set `results` in the study.")
    return [Path(workflow.basedir, config.pop("study"))], config
