"""Stage `model`: a method's whole search once more, on everyone in the task."""

from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.frozen.folder import write_weights
from neurofuse.search.method import load_method
from neurofuse.search.nested import fit_model
from neurofuse.splits import Split, derive_seed, with_inner
from neurofuse.stages.task import TaskData, load_chains


def run(
    method: dict[str, Any], chains: dict[str, list[dict[str, Any]]], dataset: Path, weights: Path
) -> None:
    task = TaskData.read(dataset)
    data = task.dataset.only(sorted(chains))
    everyone = Split(np.arange(len(data.ids)), np.arange(0), derive_seed(task.seed, "model"))
    split = with_inner(everyone, data.labels, data.persons, task.folds.inner_folds)
    write_weights(weights, fit_model(load_method(method), load_chains(chains), data, split), data)
