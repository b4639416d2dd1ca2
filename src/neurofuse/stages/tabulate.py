"""Stage `classify`: a method's outer folds, joined into its tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.data import Dataset
from neurofuse.evaluation.score_columns import score_columns
from neurofuse.io.artifacts import read_tree, write_records, write_tsv
from neurofuse.search.account import mostly_kept
from neurofuse.stages.task import TaskData

Outcomes = Sequence[Mapping[str, Any]]


def run(
    modalities: list[str],
    dataset: Path,
    folds: list[Path],
    predictions: Path,
    parameters: Path,
    selected: Path,
    regions: Path,
    convergence: Path,
) -> None:
    task = TaskData.read(dataset)
    data = task.dataset.only(modalities)
    outcomes = [outcome for path in folds for outcome in read_tree(path)]
    columns = _predictions(task, outcomes)
    write_tsv(predictions, columns, zip(*columns.values(), strict=True))
    chosen = [
        dict(zip(("repeat", "fold", "class"), key, strict=True))
        | account["parameters"]
        | {"threshold": outcome["threshold"]}
        for key, account, outcome in _fits(data, outcomes)
    ]
    write_records(parameters, chosen)
    names = [(m, name) for m, block in data.blocks.items() for name in block.features.tolist()]
    header = ["repeat", "fold", "class", "modality", "feature", "weight", "coefficient"]
    write_tsv(selected, header, _selected(data, names, outcomes))
    header = ["modality", "feature", "frequency", "weight", "coefficient", "class"]
    write_tsv(regions, header, _regions(data, names, outcomes))
    header = ["repeat", "fold", "class", "iteration", "objective"]
    write_tsv(convergence, header, _traces(data, outcomes))


def _fits(data: Dataset, outcomes: Outcomes) -> Iterator[tuple[list, Mapping, Mapping]]:
    """For each fold and target: the repeat, fold and class, its account, and the fold's outcome."""
    for outcome in outcomes:
        for target, account in zip(data.target_names, outcome["targets"], strict=True):
            yield [outcome["repeat"], outcome["fold"], target], account, outcome


def _traces(data: Dataset, outcomes: Outcomes) -> Iterator[list]:
    for key, account, _ in _fits(data, outcomes):
        if account["objective"] is not None:
            yield from ([*key, *step] for step in enumerate(account["objective"].tolist()))


def _predictions(task: TaskData, outcomes: Outcomes) -> dict[str, list]:
    """By column, in order of repeat and id."""
    data, sizes = task.dataset, [len(outcome["rows"]) for outcome in outcomes]
    repeats, folds = (np.repeat([o[key] for o in outcomes], sizes) for key in ("repeat", "fold"))
    rows, scores, probabilities = (
        np.hstack([o[key] for o in outcomes]) for key in ("rows", "scores", "probabilities")
    )
    order = np.lexsort((data.ids[rows], repeats))
    rows = rows[order]
    scored = score_columns(data.classes, scores[:, order], probabilities[:, order])
    return {
        "participant_id": data.ids[rows].tolist(),
        "repeat": repeats[order].tolist(),
        "fold": folds[order].tolist(),
        "label": [task.table_labels[row] for row in rows.tolist()],
        **{column: scored.pop(column) for column in ("predicted", "score", "probability")},
        "class": [data.classes[label] for label in data.labels[rows].tolist()],
        **scored,
    }


def _selected(
    data: Dataset, names: Sequence[tuple[str, str]], outcomes: Outcomes
) -> Iterator[list]:
    for key, account, outcome in _fits(data, outcomes):
        kept = mostly_kept(account["kept"])
        by_feature = outcome["columns"], account["weights"], account["coefficients"]
        for at, weight, coefficient in zip(*(x[kept].tolist() for x in by_feature), strict=True):
            yield [*key, *names[at], weight, coefficient]


def _regions(data: Dataset, names: Sequence[tuple[str, str]], outcomes: Outcomes) -> Iterator[list]:
    """Means over outer folds, where a dropped feature counts as 0. Large weights come first."""
    offered = np.unique(np.concatenate([outcome["columns"] for outcome in outcomes]))
    for index, target in enumerate(data.target_names):
        totals = np.zeros((3, len(names)))
        for outcome in outcomes:
            account = outcome["targets"][index]
            totals[:, outcome["columns"]] += (
                account["kept"],
                account["weights"],
                account["coefficients"],
            )
        frequency, weight, coefficient = totals[:, offered] / len(outcomes)
        weight = np.where(np.isnan(weight), coefficient, weight)
        for k in np.lexsort((-frequency, -np.abs(np.nan_to_num(weight)))):
            yield [*names[offered[k]], frequency[k], weight[k], coefficient[k], target]
