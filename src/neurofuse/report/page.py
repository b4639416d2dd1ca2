"""report.html: one self-contained page per cohort."""

from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

from neurofuse.report.charts.style import TWO_COLUMNS_MM, Chart
from neurofuse.report.methods import MethodsText
from neurofuse.report.quality_view import QualityView
from neurofuse.report.results import CohortResults
from neurofuse.report.task_view import TaskView
from neurofuse.report.templating import render


def render_page(folder: Path, methods: MethodsText, save: Callable[[Chart, str], str]) -> str:
    """`save` takes a Chart and its SVG, and says where it put them."""

    def drawn(chart: Chart) -> dict[str, object]:
        svg = chart.svg()
        wide = chart.size_mm[0] == TWO_COLUMNS_MM
        return {"file": save(chart, svg), "svg": b64encode(svg.encode()).decode(), "wide": wide}

    cohort = CohortResults(folder)
    return render(
        "report.html",
        cohort=cohort,
        tasks=list(map(TaskView, cohort.tasks.values())),
        qualities=[QualityView(modality, cohort) for modality in cohort.modalities],
        methods=methods,
        drawn=drawn,
    )
