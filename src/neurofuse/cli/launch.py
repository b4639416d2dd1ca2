"""Runs the workflow through Snakemake, showing progress in place of its log."""

import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from neurofuse.config.loading import load_study
from neurofuse.demo import prepare_bundled_demo
from neurofuse.errors import UserError, suggestion
from neurofuse.io.names import file_name
from neurofuse.paths import WORKFLOW
from neurofuse.plan.messages import LAUNCHER, RELAYED, message_in
from neurofuse.plan.stages import STAGES, stages_reached

_PROFILES = WORKFLOW / "config" / "profiles"
_SETS_CORES = re.compile(r"--(profile|cores|jobs)(=.*)?|-[cj]\w*")
_STARTED = re.compile(r"(?:local)?rule (\w+):")
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")


def run_study(
    config: Path, arguments: Sequence[str], cores: str | None, dry_run: bool = False
) -> int:
    """`arguments` holds stages, then options for Snakemake. Returns the exit status."""
    stages = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    options = arguments[len(stages) :]
    if unknown := [stage for stage in stages if stage not in (*STAGES, "all")]:
        raise UserError(f"unknown stage '{unknown[0]}'. {suggestion(unknown[0], STAGES)}")
    check_cores(cores)
    prepare_bundled_demo(config)
    problems: list[str] = []
    study, path = load_study([config], {}, problems), Path(os.path.abspath(config))  # noqa: PTH100
    # The workflow checks the study too, but only once it has made the results folder.
    if not study or problems or not os.access(path.parent / study.results / ".snakemake", os.W_OK):
        from neurofuse.plan.study import check_study

        check_study([config], targets=stages)
    assert study
    results = (path.parent / study.results).resolve()
    command = snakemake_command(path, results, stages, cores, options)
    if dry_run:
        run_quietly([*command, "--dry-run", "--quiet", "all"])
        return 0
    if options:  # They may ask for Snakemake's own output.
        return subprocess.run(command, env=_environment(), check=False).returncode
    run_quietly(command)
    from neurofuse.report.terminal import print_summary

    print_summary([results / file_name(name) for name in study.cohorts], stages_reached(stages))
    freezes = not stages or not {"model", "all"}.isdisjoint(stages)
    if freezes and any(cohort.tasks for cohort in study.cohorts.values()):
        print(f"Models: {results / '<cohort>/tasks/<task>/<method>/model'}")
    return 0


def check_cores(cores: str | None) -> None:
    if cores is not None and not re.fullmatch(r"all|[1-9]\d*", cores):
        raise UserError(f"--cores takes a number from 1 up, or 'all', not '{cores}'.")


def snakemake_command(
    config: Path,
    results: Path,
    targets: Sequence[str],
    cores: str | None,
    options: Sequence[str] = (),
) -> list[str]:
    # On a cluster, `--cores all` would hold every job to the cores of the machine that submits.
    is_set = "SNAKEMAKE_PROFILE" in os.environ or any(map(_SETS_CORES.fullmatch, options))
    return [
        *(sys.executable, "-P", "-m", "snakemake", *targets),
        *("--snakefile", str(WORKFLOW / "Snakefile"), "--directory", str(results)),
        *("--configfile", str(config), "--scheduler", "greedy"),
        *(() if is_set and not cores else ("--cores", cores or "all")),
        *_with_shipped_profiles(options),
    ]


def _with_shipped_profiles(options: Sequence[str]) -> list[str]:
    """A profile that Snakemake can find under the name is the user's own, and comes first."""
    words = [w for o in options for w in (o.split("=", 1) if o.startswith("--profile=") else [o])]
    for place, (option, name) in enumerate(pairwise(words), start=1):
        if option == "--profile" and name in (shipped.name for shipped in _PROFILES.glob("*")):
            from snakemake.cli import get_profile_dir

            words[place] = name if get_profile_dir(name) else str(_PROFILES / name)
    return words


def _environment() -> dict[str, str]:
    return {**os.environ, LAUNCHER: str(os.getpid())}


def run_quietly(command: Sequence[str]) -> None:
    """Raises UserError with whatever stopped the workflow."""
    console, last_lines = Console(stderr=True), deque[str](maxlen=25)
    columns = "{task.description:<25}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    problems: list[str] = []
    with (
        Progress(*columns, console=console, disable=not console.is_terminal) as progress,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env=_environment() | {RELAYED: "1"},
        ) as run,
    ):
        bar, tenths_shown = progress.add_task("planning", total=None), 0
        for line in run.stdout or ():
            if message := message_in(line):
                problems += message.get("problems", [])
                if "note" in message:
                    print(message["note"], flush=True)
                continue
            if not line.startswith('  File "'):  # A traceback would push its cause out of view.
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
    log = "".join(last_lines)
    if run.returncode < 0:
        raise UserError(f"signal {-run.returncode} killed the workflow. Run again to resume.")
    if run.returncode:
        raise UserError(*problems or [f"the workflow stopped. Snakemake's last lines were:\n{log}"])
    if "Nothing to be done" in log and "--dry-run" not in command:
        print("Nothing to be done: the results are up to date.", file=sys.stderr)
