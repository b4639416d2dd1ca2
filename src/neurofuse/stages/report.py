"""Stage `report`: the cohort's page, with its figures and methods text as files of their own."""

from pathlib import Path

from neurofuse.io.artifacts import write_records, write_text
from neurofuse.io.names import short_file_name
from neurofuse.report.charts.style import Chart
from neurofuse.report.methods import methods_text
from neurofuse.report.page import render_page


def run(page: Path, figures: Path, methods: Path, references: Path) -> None:
    def save(chart: Chart, svg: str) -> str:
        stem = figures.joinpath(*map(short_file_name, chart.name))
        write_text(Path(f"{stem}.svg"), svg)
        write_records(Path(f"{stem}.tsv"), chart.table)
        return f"{stem.relative_to(page.parent)}.svg"

    figures.mkdir(exist_ok=True)
    text = methods_text(page.parent)
    write_text(methods, text.markdown)
    write_text(references, text.bibtex)
    write_text(page, render_page(page.parent, text, save))
