"""The summary that ends a run."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

from rich import box
from rich.console import Console
from rich.table import Table

from neurofuse.evaluation.analysis_names import is_whole
from neurofuse.report.results import CohortResults, TaskResults

_WIDTH = 100
_MOST_CLASSES = 4
_SHORT_TITLES = {
    "balanced_accuracy": "Balanced\naccuracy",
    "sensitivity": "Sens.",
    "specificity": "Spec.",
    "brier": "Brier",
}


def print_summary(folders: Sequence[Path], stages: Sequence[str]) -> None:
    """Only the stages that this run brought up to date are read."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = _WIDTH
    for folder in folders:
        cohort = CohortResults(folder)
        console.print(f"\nCohort {cohort.name}", style="bold")
        if "evaluate" in stages and (description := cohort.settings["description"]):
            console.print(description)
        if "features" in stages:
            console.print(cohort.headcount)
            if cohort.left_out:
                console.print(f"Reasons: {folder / 'participants.tsv'}")
            if flags := Counter(row["modality"] for row in cohort.flagged):
                counts = ", ".join(f"{count} in {modality}" for modality, count in flags.items())
                console.print(f"Flagged but kept: {counts}. See {folder / 'qc'}", style="yellow")
        if "evaluate" in stages:
            _print_warnings(console, cohort.warnings)
            for name, task in cohort.tasks.items():
                _print_task(console, name, task)
        last = f"Report: {folder / 'report.html'}" if "report" in stages else f"Results: {folder}"
        console.print(last, style="bold")
    if len(folders) > 1 and "report" in stages:
        console.print(f"\nAll cohorts: {folders[0].with_name('index.html')}", style="bold")


def _print_task(console: Console, name: str, task: TaskResults) -> None:
    console.print(f"\nTask {name}: {task.question}", style="bold")
    if task.losses:
        _print_wrapped(console, task.losses)
    first = task.methods[task.first]["auc"]
    if int(first["persons"]) < task.persons:
        console.print(f"Tested on {first['persons']} of these people. The others only trained.")
    console.print(_table(task, pooled=first["basis"] == "pooled"), soft_wrap=False)
    if tests := list(task.permutations.values()):
        console.print(f"p: of the AUC, from {tests[0]['permutations']} permutations, uncorrected.")
    for method, rows in task.optimistic.items():
        if is_whole(method):
            figures = "{nested:.3f} nested, {optimistic:.3f}".format_map(rows["accuracy"])
            console.print(
                f"Accuracy of {method}: {figures} optimistic (best grid point on test data)"
            )
    _print_warnings(console, task.warnings)
    for note in task.remarks("note"):
        _print_wrapped(console, f"Note: {note}")


def _table(task: TaskResults, pooled: bool) -> Table:
    shown = {
        metric: _SHORT_TITLES.get(metric) or metric.replace("sensitivity_", "Sens.\n", 1)
        for metric in task.metrics
        if metric in _SHORT_TITLES
        or (metric.startswith("sens") and len(task.classes) <= _MOST_CLASSES)
    }
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Method", overflow="fold")
    table.add_column(("Pooled AUC\n" if pooled else "AUC ") + "(95% CI)", no_wrap=True)
    for title in [*shown.values(), *["p"] * bool(task.permutations)]:
        table.add_column(title, justify="right", no_wrap=True)
    parts = [method for method in task.methods if not is_whole(method)]
    for method in task.whole + parts:
        if parts and method == parts[0]:
            table.add_row()
            table.add_row("Baselines", style="bold")
        rows, test = task.methods[method], task.permutations.get(method)
        auc = "{value:.3f} ({ci_low:.2f}-{ci_high:.2f})".format_map(rows["auc"])
        figures = [f"{rows[metric]['value']:.3f}" for metric in shown]
        table.add_row(method, auc, *figures, *[f"{test['p']:.2g}"] if test else [])
    return table


def _print_warnings(console: Console, warnings: Sequence[str]) -> None:
    for warning in warnings:
        _print_wrapped(console, f"Warning: {warning}", "yellow")


def _print_wrapped(console: Console, text: str, style: str | None = None) -> None:
    """A log keeps each message on one line, so that it can be searched."""
    if console.is_terminal:
        width = min(console.width, _WIDTH)
        text = fill(text, width, subsequent_indent="  ", break_on_hyphens=False)
    console.print(text, style=style)
