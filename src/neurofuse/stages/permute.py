"""Stage `evaluate`: some permutations of a task's labels, each through the whole nested search."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from neurofuse.evaluation.performance import Performance
from neurofuse.evaluation.permutations import permuted_labels
from neurofuse.io.artifacts import write_records
from neurofuse.metrics import OVERALL
from neurofuse.search.method import Method, load_method
from neurofuse.search.nested import fit_model
from neurofuse.splits import derive_seed
from neurofuse.stages.parts import Part
from neurofuse.stages.task import TaskData, load_chains
from neurofuse.transforms.base import Chains


def run(
    method: dict[str, Any],
    chains: dict[str, list[dict[str, Any]]],
    permutations: int,
    part: Part,
    dataset: Path,
    null: Path,
) -> None:
    task, loaded, steps = TaskData.read(dataset), load_method(method), load_chains(chains)
    data, records = task.dataset.only(sorted(chains)), []
    strata = _strata(task)
    for number in part.share(permutations):
        seed = derive_seed(task.seed, "permutation", number)
        labels = permuted_labels(data.labels, data.persons, strata, seed)
        figures = _figures(loaded, steps, replace(task, dataset=replace(data, labels=labels)))
        records.append({"permutation": number + 1, **figures})
    write_records(null, records, ["permutation", *OVERALL])


def _strata(task: TaskData) -> Sequence[str]:
    """Given folds keep their classes' sizes, unless each is one person."""
    if task.given is None or task.given.max() == task.dataset.persons.max():
        return task.sites
    return [f"{fold} {site}" for fold, site in zip(task.given[0], task.sites, strict=True)]


def _figures(method: Method, chains: Chains, task: TaskData) -> dict[str, float]:
    data, folds, thresholds = task.dataset, {}, {}
    for split in task.splits:
        model, test = fit_model(method, chains, data, split), data.rows(split.test)
        folds[split.repeat, split.fold] = test.labels, model.score(test.blocks)
        thresholds[split.repeat, split.fold] = model.threshold
    per_fold = Performance(data.classes, folds, thresholds=thresholds).per_fold
    return {metric: float(per_fold[metric].mean()) for metric in OVERALL}
