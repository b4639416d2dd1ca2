"""Runs the workflow through Snakemake, showing progress in place of its log."""

import re
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from neurofuse.demo import prepare_bundled_demo
from neurofuse.errors import UserError, suggestion
from neurofuse.paths import WORKFLOW
from neurofuse.plan.stages import STAGES, stages_reached
from neurofuse.plan.study import check_study
from neurofuse.report.terminal import print_summary
from neurofuse.stages.failures import forget_failures, recorded_failures

_STARTED = re.compile(r"(?:local)?rule (\w+):")
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")


def run_study(config: Path, arguments: Sequence[str], cores: str) -> int:
    """`arguments` holds stages, then options for Snakemake. Returns the exit status."""
    stages = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    options = arguments[len(stages) :]
    if unknown := [stage for stage in stages if stage not in (*STAGES, "all")]:
        raise UserError(f"unknown stage '{unknown[0]}'. {suggestion(unknown[0], STAGES)}")
    check_cores(cores)
    prepare_bundled_demo(config)
    study = check_study([config], targets=stages)
    command = snakemake_command(study.base / config.name, study.results, stages, cores)
    if options:  # They may ask for Snakemake's own output, as a dry run does.
        return subprocess.run([*command, *options], check=False).returncode
    run_quietly(command, config, study.results)
    print_summary(study.folders, stages_reached(stages))
    freezes = not stages or not {"model", "all"}.isdisjoint(stages)
    if freezes and any(survey.settings.tasks for survey in study.cohorts.values()):
        print(f"Models: {study.results / '<cohort>/tasks/<task>/<method>/model'}")
    return 0


def check_cores(cores: str) -> None:
    if not re.fullmatch(r"all|[1-9]\d*", cores):
        raise UserError(f"--cores takes a number from 1 up, or 'all', not '{cores}'.")


def snakemake_command(config: Path, results: Path, targets: Sequence[str], cores: str) -> list[str]:
    return [
        *(sys.executable, "-m", "snakemake", *targets),
        *("--snakefile", str(WORKFLOW / "Snakefile"), "--directory", str(results)),
        *("--configfile", str(config), "--cores", cores),
        *("--scheduler", "greedy", "--rerun-incomplete"),
    ]


def run_quietly(command: Sequence[str], config: Path, results: Path) -> None:
    """Raises UserError with the reasons of any jobs that failed."""
    forget_failures(results)
    status, last_lines = _run_with_progress(command)
    if status != 0:
        raise UserError(*recorded_failures(results) or [_explanation(last_lines, config)])


def _run_with_progress(command: Sequence[str]) -> tuple[int, str]:
    console, last_lines = Console(stderr=True), deque[str](maxlen=25)
    columns = "{task.description:<25}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with (
        Progress(*columns, console=console, disable=not console.is_terminal) as progress,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as run,
    ):
        bar, tenths_shown = progress.add_task("planning", total=None), 0
        for line in run.stdout or ():
            last_lines.append(line)
            if started := _STARTED.match(line):
                progress.update(bar, description=started[1].replace("_", " "))
            elif steps := _PROGRESS.match(line):
                done, total = map(int, steps.groups())
                progress.update(bar, completed=done, total=total)
                if not console.is_terminal and 10 * done // total > tenths_shown:
                    tenths_shown = 10 * done // total
                    print(f"{done} of {total} jobs done", file=sys.stderr)
        if progress.tasks[0].total is None:
            progress.remove_task(bar)
    if "Nothing to be done" in "".join(last_lines):
        print("Nothing to be done: the results are up to date.", file=sys.stderr)
    return run.returncode, "".join(last_lines)


def _explanation(last_lines: str, config: Path) -> str:
    if "LockException" in last_lines:
        return (
            "another run is using these results. If none is, one was killed: "
            f"run `neurofuse run {config} -- --unlock`, then run again."
        )
    return f"the workflow stopped. Snakemake's last lines were:\n{last_lines}"
