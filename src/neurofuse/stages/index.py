"""Stage `report`: a page that leads to each cohort's."""

from pathlib import Path

from neurofuse.io.artifacts import write_text
from neurofuse.report.index import render_index


def run(reports: list[Path], page: Path) -> None:
    write_text(page, render_index([report.parent for report in reports]))
