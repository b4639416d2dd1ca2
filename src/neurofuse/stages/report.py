"""Stage `report`: the cohort's page."""

from pathlib import Path

from neurofuse.io.artifacts import write_text
from neurofuse.report.page import render_page


def run(page: Path) -> None:
    write_text(page, render_page(page.parent))
