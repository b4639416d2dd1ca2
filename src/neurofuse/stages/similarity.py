"""Stage `evaluate`: a selector's graphs of people, drawn on everyone. They are only pictures."""

from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.io.artifacts import write_tsv
from neurofuse.search.nested import scaled_training
from neurofuse.selection import SELECTORS
from neurofuse.splits import Split
from neurofuse.stages.task import TaskData, load_chains
from neurofuse.transforms.base import fit_steps


def run(
    selector: dict[str, Any], chains: dict[str, list[dict[str, Any]]], dataset: Path, table: Path
) -> None:
    task = TaskData.read(dataset)
    data = task.dataset.only(chains)
    by_class = np.argsort(data.labels, kind="stable")
    steps = fit_steps(load_chains(chains), data.blocks, by_class, data.controls)
    training = scaled_training(data, Split(by_class, by_class[:0], task.seed), steps, separate=True)
    ids, labels = data.ids[by_class].tolist(), data.labels[by_class]
    rows = (
        [graph, target, id_, data.classes[label], *row.tolist()]
        for target, y in zip(data.target_names, training.targets, strict=True)
        for graph, matrix in SELECTORS.load(selector).similarities(training, y).items()
        for id_, label, row in zip(ids, labels, matrix.astype(float), strict=True)
    )
    write_tsv(table, ["graph", "positive", "participant_id", "class", *ids], rows)
