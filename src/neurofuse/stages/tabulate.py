"""Stage `classify`: a method's outer folds, joined into its tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.data import Array, Dataset
from neurofuse.io.artifacts import read_tree, write_records, write_tsv
from neurofuse.metrics import predicted_labels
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
    write_records(predictions, _predictions(task, outcomes))
    chosen = [
        dict(zip(("repeat", "fold", "class"), key, strict=True)) | member["parameters"]
        for key, member, _ in _fits(data, outcomes)
    ]
    write_records(parameters, chosen)
    names = [(m, name) for m, block in data.blocks.items() for name in block.features.tolist()]
    header = ["repeat", "fold", "class", "modality", "feature", "weight", "coefficient"]
    write_tsv(selected, header, _selected(data, names, outcomes))
    header = ["modality", "feature", "frequency", "weight", "coefficient", "class"]
    write_tsv(regions, header, _regions(data, names, outcomes))
    header = ["repeat", "fold", "class", "iteration", "objective"]
    write_tsv(convergence, header, _traces(data, outcomes))


def _fits(data: Dataset, outcomes: Outcomes) -> Iterator[tuple[list, Mapping[str, Any], Array]]:
    """Each fold's member for each target: its repeat, fold and class, itself, and its columns."""
    for outcome in outcomes:
        for target, member in zip(data.target_names, outcome["members"], strict=True):
            yield [outcome["repeat"], outcome["fold"], target], member, outcome["columns"]


def _traces(data: Dataset, outcomes: Outcomes) -> Iterator[list]:
    for key, member, _ in _fits(data, outcomes):
        if member["objective"] is not None:
            yield from ([*key, *step] for step in enumerate(member["objective"].tolist()))


def _predictions(task: TaskData, outcomes: Outcomes) -> list[dict[str, Any]]:
    data, records = task.dataset, []
    for outcome in outcomes:
        scores = outcome["scores"]
        for row, label, own in zip(
            outcome["rows"], predicted_labels(scores), scores.T, strict=True
        ):
            by_class = dict(zip(data.target_names, own, strict=True)) if len(own) > 1 else {}
            records.append(
                {
                    "participant_id": str(data.ids[row]),
                    "repeat": outcome["repeat"],
                    "fold": outcome["fold"],
                    "label": task.table_labels[row],
                    "predicted": data.classes[label],
                    "score": own.max(),
                    "class": data.classes[data.labels[row]],
                    **{f"score_{name}": score for name, score in by_class.items()},
                }
            )
    return sorted(records, key=lambda record: (record["repeat"], record["participant_id"]))


def _selected(
    data: Dataset, names: Sequence[tuple[str, str]], outcomes: Outcomes
) -> Iterator[list]:
    for key, member, columns in _fits(data, outcomes):
        kept = (
            x[member["kept"]].tolist() for x in (columns, member["weights"], member["coefficients"])
        )
        for column, *weights in zip(*kept, strict=True):
            yield [*key, *names[column], *weights]


def _regions(data: Dataset, names: Sequence[tuple[str, str]], outcomes: Outcomes) -> Iterator[list]:
    """Means over outer folds, where a dropped feature counts as 0. Large weights come first."""
    offered = np.unique(np.concatenate([outcome["columns"] for outcome in outcomes]))
    for index, target in enumerate(data.target_names):
        totals = np.zeros((3, len(names)))
        for outcome in outcomes:
            member = outcome["members"][index]
            totals[:, outcome["columns"]] += (
                member["kept"],
                member["weights"],
                member["coefficients"],
            )
        frequency, weight, coefficient = totals[:, offered] / len(outcomes)
        weight = np.where(np.isnan(weight), coefficient, weight)
        for k in np.lexsort((-frequency, -np.abs(np.nan_to_num(weight)))):
            yield [*names[offered[k]], frequency[k], weight[k], coefficient[k], target]
