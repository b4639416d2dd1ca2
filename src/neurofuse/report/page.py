"""report.html: one self-contained page per cohort, and the index of them."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from neurofuse.report import wording
from neurofuse.report.answer import answer
from neurofuse.report.results import CohortResults, metric_title

_FILTERS = ("fixed", "signed", "significant", "percent", "p_value", "span", "tight_span")


def render_page(folder: Path, methods: object, save: Callable[..., str]) -> str:
    """`save` takes a Chart and its SVG, and says where it put them."""
    from neurofuse.report.charts.style import TWO_COLUMNS_MM, Chart
    from neurofuse.report.quality_view import QualityView
    from neurofuse.report.task_view import TaskView

    def drawn(chart: Chart) -> dict[str, object]:
        svg = chart.svg()
        wide = chart.size_mm[0] == TWO_COLUMNS_MM
        return {"file": save(chart, svg), "svg": b64encode(svg.encode()).decode(), "wide": wide}

    cohort = CohortResults(folder)
    return (
        _environment()
        .get_template("report.html")
        .render(
            cohort=cohort,
            tasks=list(map(TaskView, cohort.tasks.values())),
            qualities=[QualityView(modality, cohort) for modality in cohort.modalities],
            methods=methods,
            drawn=drawn,
        )
    )


def render_index(folders: Sequence[Path]) -> str:
    cohorts = {f"{quote(folder.name)}/report.html": CohortResults(folder) for folder in folders}
    return _environment().get_template("index.html").render(cohorts=cohorts, answer=answer)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("neurofuse.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {name: getattr(wording, name) for name in _FILTERS}
    environment.filters["metric_title"] = metric_title
    return environment
