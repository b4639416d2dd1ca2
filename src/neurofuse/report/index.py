"""index.html: each cohort's answer in a sentence, with a link to its page."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from neurofuse.report.answer import answer
from neurofuse.report.results import CohortResults
from neurofuse.report.templating import render


def render_index(folders: Sequence[Path]) -> str:
    cohorts = {f"{quote(folder.name)}/report.html": CohortResults(folder) for folder in folders}
    return render("index.html", cohorts=cohorts, answer=answer)
