"""Stage `scale`: the Steps of every outer and inner training set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from neurofuse.data import Dataset
from neurofuse.evaluation.pitfalls import one_class_sites, pitfalls
from neurofuse.io.artifacts import write_json, write_tree, write_tsv
from neurofuse.search.nested import scale
from neurofuse.splits import Split
from neurofuse.stages.task import TaskData, load_chains
from neurofuse.transforms.base import FittedSteps


def run(
    chains: dict[str, list[dict[str, Any]]], dataset: Path, steps: Path, table: Path, notes: Path
) -> None:
    task = TaskData.read(dataset)
    data = task.dataset.only(chains)
    fitted = [scale(load_chains(chains), data, split) for split in task.splits]
    states = [[each.states for each in nested] for nested in fitted]
    write_tree(steps, {"chains": chains, "states": states})
    first = fitted[0][0]
    remarks = [
        (modality, step.remark(state))
        for modality, chain in first.chains.items()
        for step, state in zip(chain, first.states[modality], strict=True)
    ]
    warnings = [
        *one_class_sites(task.sites, [data.classes[k] for k in data.labels]),
        *(f"{modality}: {text}" for modality, text in pitfalls(data)),
    ]
    write_json(
        notes, {"warning": warnings, "note": [f"{m}: {text}" for m, text in remarks if text]}
    )
    rows = (
        row
        for split, nested in zip(task.splits, fitted, strict=True)
        for row in _scaling_rows(data, split, nested[0])
    )
    write_tsv(table, ["repeat", "fold", "modality", "feature", "mean", "scale"], rows)


def _scaling_rows(dataset: Dataset, split: Split, steps: FittedSteps) -> Iterator[list[object]]:
    for modality, columns in steps.surviving(dataset.blocks).items():
        names, last = dataset.blocks[modality].features[columns], steps.states[modality][-1]
        for row in zip(names.tolist(), last["mean"].tolist(), last["scale"].tolist(), strict=True):
            yield [split.repeat, split.fold, modality, *row]
