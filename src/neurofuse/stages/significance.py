"""Stage `evaluate`: each method's figures against its permutations'."""

from pathlib import Path

import numpy as np

from neurofuse.evaluation.comparisons import holm
from neurofuse.evaluation.permutations import p_value
from neurofuse.io.artifacts import Record, grouped, read_records, write_records
from neurofuse.io.names import name_of
from neurofuse.metrics import OVERALL

_TESTS = ["task", "method", "metric", "observed", "permutations", "null_mean", "p", "p_holm"]


def run(metrics: Path, parts: list[Path], null: Path, tests: Path) -> None:
    """Each part lies in <task>/<method>/permutations."""
    draws = [
        {"task": name_of(part.parents[2].name), "method": name_of(part.parents[1].name), **row}
        for part in parts
        for row in read_records(part, OVERALL)
    ]
    observed = grouped(read_records(metrics, ["value"]), "task", "method", "metric")
    records: list[Record] = []
    for (task, method), rows in grouped(draws, "task", "method").items():
        for metric in OVERALL:
            value = observed[task, method, metric][0]["value"]
            values = np.array([row[metric] for row in rows])
            figures = value, len(values), values.mean(), p_value(value, values)
            records.append(dict(zip(_TESTS, (task, method, metric, *figures), strict=False)))
    for family in grouped(records, "task", "metric").values():
        for record, adjusted in zip(family, holm([r["p"] for r in family]), strict=True):
            record["p_holm"] = adjusted
    write_records(null, draws, ["task", "method", "permutation", *OVERALL])
    write_records(tests, records, _TESTS)
