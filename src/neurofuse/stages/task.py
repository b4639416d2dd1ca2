"""A task's data and fitted Steps, as the learning stages pass them on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from neurofuse.data import Block, Dataset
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

    @cached_property
    def splits(self) -> list[Split]:
        return nested_splits(self.dataset.labels, self.dataset.persons, self.folds, self.seed)

    def write(self, path: Path) -> None:
        blocks = {modality: vars(block) for modality, block in self.dataset.blocks.items()}
        rest = {
            "labels": self.table_labels,
            "sites": self.sites,
            "folds": self.folds.model_dump(),
            "seed": self.seed,
        }
        write_tree(path, {"dataset": {**vars(self.dataset), "blocks": blocks}, **rest})

    @classmethod
    def read(cls, path: Path) -> "TaskData":
        tree = read_tree(path)
        blocks = {modality: Block(**block) for modality, block in tree["dataset"]["blocks"].items()}
        dataset = Dataset(**{**tree["dataset"], "blocks": blocks})
        return cls(dataset, tree["labels"], tree["sites"], Folds(**tree["folds"]), tree["seed"])


def load_chains(dumped: Mapping[str, Sequence[Mapping[str, Any]]]) -> Chains:
    return {modality: [STEPS.load(step) for step in chain] for modality, chain in dumped.items()}


def read_steps(path: Path) -> list[list[FittedSteps]]:
    """By outer split: its own Steps, then those of each inner split."""
    tree = read_tree(path)
    chains = load_chains(tree["chains"])
    return [[FittedSteps(chains, states) for states in nested] for nested in tree["states"]]
