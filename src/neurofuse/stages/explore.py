"""Stage `evaluate`: a method's parameter surfaces and its best grid point, on request."""

from pathlib import Path
from typing import Any

from neurofuse.io.artifacts import read_tree, write_json
from neurofuse.metrics import OVERALL
from neurofuse.search.landscape import (
    GridFold,
    flat_candidates,
    per_candidate,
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
            data.labels[split.test],
            score_whole_grid(loaded, data, split, fitted[index], selected[index]),
            [account["merits"] for account in outcomes[index]["targets"]],
        )
        for index, split in enumerate(task.splits)
    ]
    cells = [
        dict(zip(("x", "y"), axes, strict=False))
        | dict(zip(("x_value", "y_value"), values, strict=False))
        | {"metric": metric, "value": figures.mean(), "sd": figures.std(ddof=1)}
        for axes in surfaces
        for values, by_metric in surface(grid, data.classes, candidates, axes)
        for metric, figures in by_metric.items()
    ]
    best = []
    for metric, figures in per_candidate(grid, data.classes).items() if optimistic else ():
        if metric in OVERALL:
            means = figures.mean(axis=0)
            point = ", ".join(f"{k}={v}" for k, v in candidates[means.argmax()].items())
            best.append({"metric": metric, "optimistic": means.max(), "grid_point": point})
    write_json(findings, {"surfaces": cells, "optimistic": best})
