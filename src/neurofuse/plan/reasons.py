"""What a dry run would do and why, a line for each rule."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from neurofuse.errors import listing
from neurofuse.plan.job_text import changed_between

_WORDS = {
    "code": "code or a library",
    "data": "your data",
    "context": "atlas or mask",
    "native": "raw scans or their settings",
    "kind": "modality settings",
    "chains": "scaling or corrections",
    "ids": "participants",
    "resolved": "config",
    "installed": "versions",
}


def dry_run_table(dag: Any, unfinished: Collection[str]) -> str:
    """`dag` is Snakemake's, and `unfinished` holds the outputs of jobs that were cut short."""
    jobs: dict[str, list[Any]] = defaultdict(list)
    for level in dag.toposorted():
        for job in sorted(level, key=lambda job: job.rule.name):
            if job.log and dag.needrun(job):
                jobs[job.rule.name].append(job)
    if not jobs:
        return "Nothing would run: the results are up to date."
    width = max(map(len, jobs))
    lines = [f"{'Would run':<{width}}  Jobs  Because"]
    for rule, own in jobs.items():
        why = sorted({text for job in own for text in _reasons(dag, job, unfinished)})
        lines.append(f"{rule:<{width}}  {len(own):>4}  {'; '.join(why)}")
    return "\n".join(lines)


def _reasons(dag: Any, job: Any, unfinished: Collection[str]) -> Iterator[str]:
    reason = dag.reason(job)
    if any(output in unfinished for output in job.output):
        yield "cut short last time"
    elif reason.forced:
        yield "forced"
    elif reason.missing_output:
        yield "output missing"
    elif change := reason.params_changed:
        names = changed_between(change.only_old, change.only_new)
        names = [name for name in names if name != "context" or "code" not in names]
        yield f"changed: {listing(_WORDS.get(name, name) for name in names) or 'settings'}"
    elif reason.code_changed or reason.software_stack_changed:
        yield "changed: the rule or its environment"
    elif reason.input_changed:
        yield "changed: the set of inputs"
    elif reason.updated_input_run:
        yield "an input is redone"
    else:
        yield f"newer input: {listing(sorted(reason.updated_input), 2)}"
