"""Stage `classify`: for some outer splits, choose in the inner loop, fit, and score the rest."""

from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.data import Dataset
from neurofuse.io.artifacts import write_tree
from neurofuse.search.account import account_of
from neurofuse.search.method import load_method
from neurofuse.search.model import Model
from neurofuse.search.nested import fit
from neurofuse.stages.parts import Part
from neurofuse.stages.select import read_selections
from neurofuse.stages.task import TaskData, read_steps


def run(
    method: dict[str, Any],
    modalities: list[str],
    part: Part,
    dataset: Path,
    steps: Path,
    selections: list[Path],
    folds: Path,
) -> None:
    task, fitted, selected = TaskData.read(dataset), read_steps(steps), read_selections(selections)
    loaded, data = load_method(method), task.dataset.only(modalities)
    outcomes = []
    for index in part.share(len(task.splits)):
        split = task.splits[index]
        model, choices = fit(loaded, data, split, fitted[index], selected[index])
        scores = model.score(data.rows(split.test).blocks)
        training = model.steps.apply(data.blocks, split.train)
        outcomes.append(
            {
                "repeat": split.repeat,
                "fold": split.fold,
                "rows": split.test,
                "scores": scores,
                "probabilities": model.probability(scores),
                "threshold": model.threshold,
                "columns": _columns(model, data),
                "targets": [
                    account_of(loaded, members, choice, training)
                    for members, choice in zip(model.members, choices, strict=True)
                ],
            }
        )
    write_tree(folds, outcomes)


def _columns(model: Model, data: Dataset) -> np.ndarray:
    """Where the model's features lie among all modalities' features side by side."""
    starts = np.cumsum([0, *(len(block.features) for block in data.blocks.values())])
    surviving = model.steps.surviving(data.blocks).values()
    return np.concatenate([start + own for start, own in zip(starts, surviving, strict=False)])
