"""The summary that ends a run."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from neurofuse.report.results import CohortResults, TaskResults, metric_title


def print_summary(folders: Sequence[Path], stages: Sequence[str]) -> None:
    """Only the stages that this run brought up to date are read."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 160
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


def _print_task(console: Console, name: str, task: TaskResults) -> None:
    console.print(f"\nTask {name}: {task.question}", style="bold")
    if task.losses:
        console.print(task.losses)
    shown = [metric for metric in task.metrics if metric not in ("auc", "accuracy")]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Method", overflow="fold", min_width=min(max(map(len, task.methods)), 30))
    table.add_column("AUC (95% CI)", no_wrap=True)
    for metric in shown:
        table.add_column(metric_title(metric).replace(" ", "\n", 1), justify="right")
    for method, rows in task.methods.items():
        auc = "{value:.3f} ({ci_low:.2f}-{ci_high:.2f})".format_map(rows["auc"])
        table.add_row(method, auc, *(f"{rows[metric]['value']:.3f}" for metric in shown))
    console.print(table, soft_wrap=False)
    for method, rows in task.optimistic.items():
        if "@" not in method:
            figures = "{nested:.3f} nested, {optimistic:.3f}".format_map(rows["accuracy"])
            console.print(
                f"Accuracy of {method}: {figures} optimistic (best grid point on test data)"
            )
    _print_warnings(console, task.warnings)


def _print_warnings(console: Console, warnings: Sequence[str]) -> None:
    for warning in warnings:
        console.print(f"Warning: {warning}", style="yellow")
