"""report.html: one self-contained page per cohort."""

from base64 import b64encode
from pathlib import Path
from statistics import fmean
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from neurofuse.io.artifacts import Record, grouped, read_records
from neurofuse.io.names import file_name
from neurofuse.report.figures import roc_figure
from neurofuse.report.results import CohortResults, TaskResults, metric_title

_TOP_FEATURES = 10
_MOST_CURVES = 14


def render_page(folder: Path) -> str:
    cohort = CohortResults(folder)
    rates = ["false_positive_rate", "true_positive_rate"]
    roc = grouped(read_records(folder / "roc.tsv", rates), "task")
    environment = Environment(
        loader=PackageLoader("neurofuse.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["metric_title"] = metric_title
    return environment.get_template("report.html").render(
        cohort=cohort,
        curves={name: _curves(task, roc[name]) for name, task in cohort.tasks.items()},
        details={name: _details(task) for name, task in cohort.tasks.items()},
        versions=read_records(folder / "versions.tsv"),
    )


def _shown_methods(task: TaskResults) -> list[str]:
    """All of them, or only those on all modalities when subsets would crowd the page."""
    whole = [method for method in task.methods if "@" not in method]
    return whole if len(task.methods) > _MOST_CURVES else list(task.methods)


def _curves(task: TaskResults, rows: list[Record]) -> dict[str, str]:
    """An image address per positive class."""
    shown, images = _shown_methods(task), {}
    for name, own in grouped(rows, "class").items():
        curves = {method: c for method, c in grouped(own, "method").items() if method in shown}
        svg = roc_figure(f"Detecting {name}", curves)
        images[name] = "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
    return images


def _details(task: TaskResults) -> list[dict[str, Any]]:
    """Per method and positive class: the mean kernel weights and the top features."""
    details = []
    for method in (method for method in task.methods if "@" not in method):
        regions = read_records(
            task.folder / file_name(method) / "regions.tsv", ["frequency", "weight"]
        )
        fits = grouped(read_records(task.folder / file_name(method) / "parameters.tsv"), "class")
        for name, rows in grouped(regions, "class").items():
            kernels = {
                column.removeprefix("beta_"): fmean(float(fit[column]) for fit in fits[name])
                for column in fits[name][0]
                if column.startswith("beta_")
            }
            kept = [row for row in rows if abs(row["weight"]) > 0]
            top = {m: own[:_TOP_FEATURES] for m, own in sorted(grouped(kept, "modality").items())}
            details.append({"method": method, "class": name, "kernels": kernels, "top": top})
    return details
