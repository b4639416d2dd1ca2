"""Stage `classify`: for some outer splits, choose in the inner loop, fit, and score the rest."""

from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.classification import CLASSIFIERS
from neurofuse.data import Dataset
from neurofuse.io.artifacts import write_tree
from neurofuse.metrics import Criterion
from neurofuse.search.choice import Choice
from neurofuse.search.model import Member, Model, flat_point
from neurofuse.search.nested import Method, fit
from neurofuse.selection import SELECTORS
from neurofuse.stages.parts import Part
from neurofuse.stages.select import read_selections
from neurofuse.stages.task import TaskData, read_steps


def run(
    selector: dict[str, Any],
    classifier: dict[str, Any],
    criterion: Criterion,
    modalities: list[str],
    part: Part,
    dataset: Path,
    steps: Path,
    selections: list[Path],
    folds: Path,
) -> None:
    task, fitted, selected = TaskData.read(dataset), read_steps(steps), read_selections(selections)
    method = Method(SELECTORS.load(selector), CLASSIFIERS.load(classifier), criterion)
    data = task.dataset.only(modalities)
    outcomes = []
    for index in part.share(len(task.splits)):
        split = task.splits[index]
        model, choices = fit(method, data, split, fitted[index], selected[index])
        outcomes.append(
            {
                "repeat": split.repeat,
                "fold": split.fold,
                "rows": split.test,
                "scores": model.score(data.rows(split.test).blocks),
                "columns": _columns(model, data),
                "members": list(map(_described, model.members, choices)),
            }
        )
    write_tree(folds, outcomes)


def _columns(model: Model, data: Dataset) -> np.ndarray:
    """Where the model's features lie among all modalities' features side by side."""
    starts = np.cumsum([0, *(len(block.features) for block in data.blocks.values())])
    surviving = model.steps.surviving(data.blocks).values()
    return np.concatenate([start + own for start, own in zip(starts, surviving, strict=False)])


def _described(member: Member, choice: Choice) -> dict[str, Any]:
    return {
        "parameters": {
            **flat_point(member.selector_point, member.classifier_point, modalities=()),
            **{f"beta_{m}": weight for m, weight in member.fit.kernel_weights.items()},
            "inner_criterion": choice.value,
            "kept": np.count_nonzero(member.selection.multipliers),
            "fell_back": member.selection.fell_back,
            "converged": member.selection.converged and member.fit.converged,
        },
        "kept": member.selection.multipliers != 0,
        "weights": member.selection.weights,
        "coefficients": member.coefficients,
        "objective": member.selection.objective,
        "merits": choice.merits,
    }
