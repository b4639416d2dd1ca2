"""Stage `select`: the Selections of some outer splits and their inner ones, at each grid point."""

from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.io.artifacts import read_tree, write_records, write_tree
from neurofuse.search.nested import NestedSelection, select
from neurofuse.selection import SELECTORS
from neurofuse.selection.base import Selection
from neurofuse.stages.parts import Part
from neurofuse.stages.task import TaskData, read_steps


def run(
    selectors: list[dict[str, Any]],
    separate: bool,
    modalities: list[str],
    part: Part,
    dataset: Path,
    steps: Path,
    selections: Path,
    table: Path,
) -> None:
    task, fitted = TaskData.read(dataset), read_steps(steps)
    chosen = [SELECTORS.load(selector) for selector in selectors]
    points = [
        ({"selector": name} if len(chosen) > 1 else {}) | point
        for (name,), selector in zip(selectors, chosen, strict=True)
        for point in selector.points()
    ]
    data = task.dataset.only(modalities)
    trees, records = [], []
    for index in part.share(len(task.splits)):
        split = task.splits[index]
        nested = select(chosen, separate, data, split, fitted[index])
        outer = [[vars(selection) for selection in row] for row in nested.outer]
        trees.append({"split": index, "outer": outer, "inner": nested.inner})
        records += [
            {"repeat": split.repeat, "fold": split.fold, "class": name, **point}
            | {"kept": np.count_nonzero(selection.multipliers), "converged": selection.converged}
            for name, row in zip(data.target_names, nested.outer, strict=True)
            for point, selection in zip(points, row, strict=True)
        ]
    write_tree(selections, trees)
    write_records(table, records)


def read_selections(paths: list[Path]) -> dict[int, NestedSelection]:
    """By the outer split's position."""
    return {
        tree["split"]: NestedSelection(
            [[Selection(**fields) for fields in row] for row in tree["outer"]], tree["inner"]
        )
        for path in paths
        for tree in read_tree(path)
    }
