"""Stage `classify`: a method's outer folds, joined into its tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.data import Dataset
from neurofuse.io.artifacts import read_tree, write_records, write_tsv
from neurofuse.metrics import predicted_labels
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
    write_records(predictions, _predictions(task, outcomes))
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


def _predictions(task: TaskData, outcomes: Outcomes) -> list[dict[str, Any]]:
    data, records = task.dataset, []
    for outcome in outcomes:
        scores, probabilities = outcome["scores"], outcome["probabilities"]
        for row, label, own, chances in zip(
            outcome["rows"], predicted_labels(scores), scores.T, probabilities.T, strict=True
        ):
            by_class = {
                f"{column}_{name}": value
                for column, values in (("score", own), ("probability", chances))
                for name, value in zip(data.target_names, values, strict=True)
            }
            records.append(
                {
                    "participant_id": str(data.ids[row]),
                    "repeat": outcome["repeat"],
                    "fold": outcome["fold"],
                    "label": task.table_labels[row],
                    "predicted": data.classes[label],
                    "score": own.max(),
                    "probability": chances[own.argmax()],
                    "class": data.classes[data.labels[row]],
                    **(by_class if len(own) > 1 else {}),
                }
            )
    return sorted(records, key=lambda record: (record["repeat"], record["participant_id"]))


def _selected(
    data: Dataset, names: Sequence[tuple[str, str]], outcomes: Outcomes
) -> Iterator[list]:
    for key, account, outcome in _fits(data, outcomes):
        kept = mostly_kept(account["kept"])
        by_feature = outcome["columns"], account["weights"], account["coefficients"]
        for column, *weights in zip(*(x[kept].tolist() for x in by_feature), strict=True):
            yield [*key, *names[column], *weights]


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
