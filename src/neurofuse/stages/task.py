"""A task's data and fitted Steps, as the learning stages pass them on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from neurofuse.data import Array, Block, Dataset
from neurofuse.io.artifacts import read_tree, write_tree
from neurofuse.splits import Folds, Split, nested_splits
from neurofuse.transforms import STEPS
from neurofuse.transforms.base import Chains, FittedSteps


@dataclass(frozen=True)
class TaskData:
    dataset: Dataset
    table_labels: Sequence[str]
    """Each row's label as the participants table has it. A class may join several."""
    sites: Sequence[str]
    folds: Folds
    seed: int
    given: Array | None
    """The outer folds, unless they are drawn."""
    confounds: Mapping[str, list[str] | None]
    """The coding of the last columns of each Block's `nuisance`."""

    @cached_property
    def splits(self) -> list[Split]:
        data = self.dataset
        return nested_splits(data.labels, data.persons, self.folds, self.seed, self.given)

    def write(self, path: Path) -> None:
        blocks = {modality: vars(block) for modality, block in self.dataset.blocks.items()}
        tree = {field.name: getattr(self, field.name) for field in fields(self)}
        dataset = {**vars(self.dataset), "blocks": blocks}
        write_tree(path, tree | {"dataset": dataset, "folds": self.folds.model_dump()})

    @classmethod
    def read(cls, path: Path) -> "TaskData":
        tree = read_tree(path)
        blocks = {modality: Block(**block) for modality, block in tree["dataset"]["blocks"].items()}
        dataset = Dataset(**{**tree["dataset"], "blocks": blocks})
        return cls(**tree | {"dataset": dataset, "folds": Folds(**tree["folds"])})


def load_chains(dumped: Mapping[str, Sequence[Mapping[str, Any]]]) -> Chains:
    return {modality: [STEPS.load(step) for step in chain] for modality, chain in dumped.items()}


def read_steps(path: Path) -> list[list[FittedSteps]]:
    """By outer split: its own Steps, then those of each inner split."""
    tree = read_tree(path)
    chains = load_chains(tree["chains"])
    return [[FittedSteps(chains, states) for states in nested] for nested in tree["states"]]
