"""What the page shows of one modality's quality."""

from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property
from math import inf
from pathlib import Path

import numpy as np

from neurofuse.cohort.scans import owner
from neurofuse.data import QC_COLUMNS, Array
from neurofuse.io.artifacts import Record, read_records
from neurofuse.io.names import file_name, name_of
from neurofuse.report.charts.quality import quality_chart
from neurofuse.report.charts.style import Chart
from neurofuse.report.results import CohortResults

_MOST_PICTURES = 12
_FIT_FIGURES = ("template_match", "tissue_match")


@dataclass(frozen=True)
class QualityView:
    modality: str
    cohort: CohortResults

    @cached_property
    def rows(self) -> dict[str, Record]:
        """Of the usable scans, by id, with their labels."""
        label_of = {row["participant_id"]: row["label"] for row in self.cohort.participants}
        rows = read_records(self.cohort.folder / "qc" / file_name(self.modality, ".tsv"))
        return {
            row["participant_id"]: row | {"label": label_of[row["participant_id"]]}
            for row in rows
            if row["status"] == "ok"
        }

    @property
    def has_content(self) -> bool:
        return bool(self.chart or self.flagged or self.picture_files)

    @property
    def flagged(self) -> list[Record]:
        return [row for row in self.rows.values() if row["flags"]]

    @cached_property
    def chart(self) -> Chart | None:
        rows = list(self.rows.values())
        names = [name for name in rows[0] if name not in (*QC_COLUMNS, "label")]
        figures = {name: _numbers([row[name] for row in rows]) for name in names}
        varying = {n: x for n, x in figures.items() if len(np.unique(x[~np.isnan(x)].round(6))) > 1}
        names_people = not self.cohort.is_anonymous
        return quality_chart(self.modality, varying, rows, names_people) if varying else None

    @cached_property
    def picture_files(self) -> list[Path]:
        """The flagged first, and then those that fit worst."""
        files = sorted((self.cohort.folder / "qc" / file_name(self.modality)).glob("[!.]*.jpg"))
        own = [path for path in files if owner(name_of(path.stem)) in self.rows]
        own.sort(key=lambda path: (not self._row(path)["flags"], _fit(self._row(path))[1]))
        return [] if self.cohort.is_anonymous else own

    @property
    def pictures(self) -> list[Record]:
        return [
            self._row(path)
            | dict(zip(("figure", "fit"), _fit(self._row(path)), strict=True))
            | {"scan": name_of(path.stem), "jpeg": b64encode(path.read_bytes()).decode()}
            for path in self.picture_files[:_MOST_PICTURES]
        ]

    def _row(self, picture: Path) -> Record:
        return self.rows[owner(name_of(picture.stem))]


def _fit(row: Record) -> tuple[str, float]:
    return next(((name, float(row[name])) for name in _FIT_FIGURES if row.get(name)), ("", inf))


def _numbers(cells: list[str]) -> Array:
    """All NaN for a column of words."""
    try:
        values = np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.full(len(cells), np.nan)
    return np.where(np.isfinite(values), values, np.nan)
