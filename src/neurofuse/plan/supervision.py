"""What surrounds Snakemake's execution of the plan, whichever command or Snakefile starts it.

Snakemake's own hooks come after it has chosen the jobs, and are skipped in modules and dry runs.
So this wraps two methods of its Workflow. Only `reasons` and `workers` also rely on its internals.
"""

import errno
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from neurofuse.errors import UserError, listing
from neurofuse.plan import cache_upkeep
from neurofuse.plan.job_text import JobText
from neurofuse.plan.messages import exit_with, tell
from neurofuse.plan.reasons import dry_run_table
from neurofuse.plan.stages import STAGES
from neurofuse.plan.superseded import set_aside, superseded
from neurofuse.plan.workers import warm_workers
from neurofuse.plan.workflow import Plan
from neurofuse.stages.failures import forget_failures, recorded_failure
from neurofuse.stages.planned import record_plan
from neurofuse.stages.run_lock import sole_run

_LEAST_FREE_BYTES = 1 << 20


def supervise(workflow: Any, rules: Any, plan: Plan) -> None:
    """`rules` is the Snakefile's own namespace, where a module's rules keep their names."""
    # A job on a cluster's node parses the Snakefile too, and a module is parsed for each `use`.
    if workflow.is_main_process and "execute" not in vars(workflow):
        run = _Run(workflow, rules, plan)
        workflow.execute = run.execute


class _Run:
    def __init__(self, workflow: Any, rules: Any, plan: Plan) -> None:
        self._workflow, self._plan = workflow, plan
        self._execute: Callable[..., Any] = workflow.execute
        self._build_dag: Callable[[], None] = workflow._build_dag
        self._stages = [getattr(rules, stage).rule for stage in STAGES]
        (self._marker,) = rules.mark_records.output
        self._unfinished: set[str] = set()

    def execute(self, executor_plugin: Any, **settings: Any) -> Any:
        workflow, is_dry = self._workflow, executor_plugin.common_settings.dryrun_exec
        workflow._build_dag = self._choose_jobs
        workflow.dag_settings.force_incomplete = True
        if executor_plugin.common_settings.local_exec:
            # Its rate limit starts an endless timer per finished job, and they soon fill a core.
            workflow.scheduling_settings.max_jobs_per_timespan = None
        logging.raiseExceptions = False  # A full disk would bring a traceback for each line.
        try:
            with ExitStack() as stack:
                if not is_dry:
                    if stack.enter_context(sole_run(self._plan.config, tell)):
                        cache_upkeep.remove(cache_upkeep.scratch_files())
                    forget_failures()
                    stack.enter_context(warm_workers(workflow))
                outcome = self._execute(executor_plugin=executor_plugin, **settings)
        except UserError as error:
            exit_with(error)
        except Exception as error:
            if problems := list(self._explanations(error)):
                exit_with(UserError(*problems))
            raise
        if is_dry:
            tell(dry_run_table(workflow.dag, self._unfinished))
            if stale := superseded(self._claims):
                tell(f"Would set aside: {self._summary(stale)}.")
        return outcome

    def _choose_jobs(self) -> None:
        workflow, dag = self._workflow, self._workflow.dag
        self._undo_copying()
        dag.forcefiles.update(self._files_of_forced_stages())
        forced = set(dag.forcefiles)
        self._build_dag()
        # Without its record, an output would never again be checked against the settings.
        unrecorded = [j for j in dag.jobs if dag.reason(j).no_metadata and not dag.needrun(j)]
        if files := self._outputs.keys() & {file for job in unrecorded for file in job.output}:
            dag.forcefiles.update(files)
            workflow.async_run(dag.update_needrun())
        self._unfinished = dag.forcefiles - forced
        if workflow.dryrun:
            return
        self._plan.ledger.save()
        record_plan({str(j.log[0]): text for j in dag.needrun_jobs() if (text := _text_of(j))})
        if not workflow.touch:
            self._empty_caches_behind(forced)
        stale = superseded(self._claims)
        if folder := set_aside(self._claims):
            tell(f"No longer part of the study, and moved to {folder}: {self._summary(stale)}.")

    @cached_property
    def _outputs(self) -> dict[Any, Any]:
        """Every file that the study's rules write, with the first stage that asks for it."""
        return {file: stage for stage in reversed(self._stages) for file in stage.input}

    @cached_property
    def _claims(self) -> set[str]:
        return {*map(str, self._outputs), *self._plan.undeclared_folders()}

    def _summary(self, stale: list[Path]) -> str:
        """The highest folders that hold nothing current."""
        current = {parent for claim in self._claims for parent in Path(claim).parents}
        tops = {next((p for p in path.parents[::-1] if p not in current), path) for path in stale}
        return listing(sorted(tops, key=lambda top: ("work" in top.parts, top)), 5)

    def _files_of_forced_stages(self) -> list[str]:
        """A stage's rule only lists files, so forcing the rule itself would redo nothing."""
        forced = self._workflow.dag.forcerules
        return [f for f, stage in self._outputs.items() if stage in forced and f != self._marker]

    def _empty_caches_behind(self, forced: set[str]) -> None:
        dag = self._workflow.dag
        asked = [j for j in dag.jobs if j.rule in dag.forcerules or not forced.isdisjoint(j.output)]
        for job in filter(dag.needrun, dag.bfs(dag.depending, *asked)):
            if (text := _text_of(job)) and text.stage in cache_upkeep.CACHING_STAGES:
                base = self._plan.study.base
                cache_upkeep.remove(cache_upkeep.entries_of(text.stage, text, base))

    def _undo_copying(self) -> None:
        """Snakemake goes by times, which a plain copy sets in whatever order it meets the files."""

        def recorded_time(file: Any) -> float | None:
            record = self._workflow.persistence.metadata(file)
            return record.endtime if record and Path(file).exists() else None

        made = recorded_time(self._marker)
        if not made or abs(Path(self._marker).stat().st_mtime - made) < 1:
            return
        # The marker last, in case this is cut short.
        for file in sorted(self._outputs, key=lambda file: file == self._marker):
            if time := recorded_time(file):
                is_folder = Path(file).is_dir()
                with suppress(OSError):
                    os.utime(Path(file, ".snakemake_timestamp" * is_folder), (time, time))

    def _explanations(self, error: Exception) -> Iterator[str]:
        results, scheduler = self._plan.study.results, self._workflow.scheduler
        is_full = shutil.disk_usage(results).free < _LEAST_FREE_BYTES or _is_for_space(error)
        if is_full:
            yield f"the disk or quota that holds {results} is full. Make room, and run again."
        logs: dict[str, list[str]] = {}
        for job in filter(_text_of, scheduler.failed if scheduler else ()):
            silent = (
                f"a job of {job.rule.name} ended without giving a reason. It may have been "
                "killed, for want of memory or time. Run again to resume."
            )
            if cause := recorded_failure(Path(job.log[0])) or (None if is_full else silent):
                logs.setdefault(cause, []).append(str(results / job.log[0]))
        yield from (f"{cause}\nLog: {listing(sorted(logs[cause]), 1)}" for cause in sorted(logs))


def _text_of(job: Any) -> JobText | None:
    return next((param for param in job.params if isinstance(param, JobText)), None)


def _is_for_space(error: BaseException | None) -> bool:
    while error and getattr(error, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
        error = error.__cause__ or error.__context__
    return error is not None
