"""Stage `evaluate`: a method's parameter surfaces and its best grid point, on request."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.data import Array
from neurofuse.evaluation.performance import Performance
from neurofuse.io.artifacts import read_tree, write_json
from neurofuse.metrics import OVERALL
from neurofuse.search.landscape import (
    GridFold,
    flat_candidates,
    score_whole_grid,
    surface,
)
from neurofuse.search.method import load_method
from neurofuse.stages.select import read_selections
from neurofuse.stages.task import TaskData, read_steps


def run(
    method: dict[str, Any],
    modalities: list[str],
    surfaces: list[list[str]],
    optimistic: bool,
    dataset: Path,
    steps: Path,
    selections: list[Path],
    folds: list[Path],
    findings: Path,
) -> None:
    task, fitted, selected = TaskData.read(dataset), read_steps(steps), read_selections(selections)
    loaded = load_method(method)
    data, candidates = task.dataset.only(modalities), flat_candidates(loaded, modalities)
    outcomes = [outcome for path in folds for outcome in read_tree(path)]
    grid = [
        GridFold(
            score_whole_grid(loaded, data, split, fitted[index], selected[index]),
            [account["merits"] for account in outcomes[index]["targets"]],
        )
        for index, split in enumerate(task.splits)
    ]

    def judged(scores: Iterable[Array]) -> Performance:
        pairs = zip(task.splits, scores, strict=True)
        return Performance(
            data.classes, {(s.repeat, s.fold): (data.labels[s.test], own) for s, own in pairs}
        )

    cells = [
        dict(zip(("x", "y"), axes, strict=False))
        | dict(zip(("x_value", "y_value"), values, strict=False))
        | {key: row[key] for key in ("metric", "value", "sd")}
        for axes in surfaces
        for values, scores in surface(grid, candidates, axes)
        for row in judged(scores).summary()
    ]
    best = []
    if optimistic:
        each = (
            judged(fold.scores[:, k] for fold in grid).estimates for k in range(len(candidates))
        )
        figures = np.array([[own[metric].value for metric in OVERALL] for own in each])
        for metric, values in zip(OVERALL, figures.T, strict=True):
            point = ", ".join(f"{k}={v}" for k, v in candidates[values.argmax()].items())
            best.append({"metric": metric, "optimistic": values.max(), "grid_point": point})
    write_json(findings, {"surfaces": cells, "optimistic": best})
