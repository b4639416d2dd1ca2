"""Stage `evaluate`: the figures of every task and method of a cohort."""

from collections import defaultdict
from pathlib import Path

from neurofuse.cohort.people import require_people
from neurofuse.cohort.variables import variables_of
from neurofuse.config.participants import PeopleSource
from neurofuse.evaluation.verdicts import Corrections, remark
from neurofuse.io.artifacts import Record, write_records
from neurofuse.io.names import file_name
from neurofuse.stages.modality import read_notes
from neurofuse.stages.task_figures import Judged, TaskFigures

_INTERVAL = ["ci_low", "ci_high"]
_SIZES = ["n", "persons", "smallest_class"]
_DIFFERENCE = ["metric", "difference", *_INTERVAL, "p", "p_holm"]
_COLUMNS = {
    "metrics": ["modalities", "metric", "value", "sd", *_INTERVAL, "basis", "persons"],
    "fold_metrics": ["repeat", "fold", "metric", "value"],
    "confusion": ["class", "predicted", "count"],
    "roc": ["class", "false_positive_rate", "true_positive_rate"],
    "calibration": ["class", "bin_low", "bin_high", "count", "predicted", "observed"],
    "subgroups": ["variable", "level", *_SIZES, "metric", "value", *_INTERVAL, "basis"],
    "warnings": ["warning", "level", "topic"],
    "comparisons": ["other", *_DIFFERENCE, "family"],
    "gains": ["added", "other", *_DIFFERENCE],
    "surfaces": ["x", "x_value", "y", "y_value", "metric", "value", "sd"],
    "optimistic": ["metric", "nested", "optimistic", "grid_point"],
}


def run(
    base: Path,
    tasks: list[tuple[str, list[tuple[str, Judged]]]],
    modalities: list[str],
    corrections: Corrections,
    participants: PeopleSource | None,
    subgroups: list[str],
    folder: Path,
) -> None:
    """`participants` is needed only for `subgroups`."""
    variables = variables_of(require_people(participants, base), subgroups) if participants else {}
    tables: dict[str, list[Record]] = defaultdict(list)
    for modality in modalities:
        notes = read_notes(folder / "features" / file_name(modality, ".npz"))
        tables["warnings"] += [remark("data", f"{modality}: {note}") for note in notes]
    for task, analyses in tasks:
        for method in (method for method, analysis in analyses if not analysis.drawn):
            # Snakemake leaves an output that is no longer asked for, and it would pass as current.
            own = folder / "tasks" / file_name(task) / file_name(method)
            (own / "similarity.tsv").unlink(missing_ok=True)
        figures = TaskFigures(folder, task, dict(analyses), corrections, variables)
        for table, record in figures.records():
            tables[table].append({"task": task, **record})
    for table, columns in _COLUMNS.items():
        write_records(folder / f"{table}.tsv", tables[table], ["task", "method", *columns])
