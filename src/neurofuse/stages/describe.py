"""Stage `evaluate`: who each task analysed, by class, with tests between the classes."""

from pathlib import Path

import numpy as np

from neurofuse.cohort.people import require_people
from neurofuse.cohort.variables import variables_of
from neurofuse.config.participants import PeopleSource
from neurofuse.evaluation.demographics import categorical_rows, numeric_rows
from neurofuse.io.artifacts import write_records
from neurofuse.stages.task import TaskData

_COLUMNS = ["task", "variable", "level", "class", "n", "count", "mean", "sd", "test", "p"]


def run(
    base: Path,
    participants: PeopleSource,
    columns: list[str],
    tasks: list[str],
    datasets: list[Path],
    table: Path,
) -> None:
    variables, records = variables_of(require_people(participants, base), columns), []
    for task, path in zip(tasks, datasets, strict=True):
        data = TaskData.read(path).dataset
        # One row per person and class, or repeated visits would pass as independent evidence.
        rows = np.unique([data.persons, data.labels], axis=1, return_index=True)[1]
        for variable, by_id in variables.items():
            values = np.array([by_id[id_] for id_ in data.ids[rows].tolist()])
            summarise = numeric_rows if values.dtype.kind == "f" else categorical_rows
            found = summarise(values, data.labels[rows], data.classes)
            records += [{"task": task, "variable": variable, **row} for row in found]
    write_records(table, records, _COLUMNS)
