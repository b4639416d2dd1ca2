"""What a Step provides, and how a modality's Steps chain."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.settings import Settings

State = dict[str, Array]


class Step(Settings):
    narrows: ClassVar[bool] = False
    """It drops most columns, so it is applied before rows are copied."""
    corrects: ClassVar[bool] = False
    """It removes something that is not the disease, and leaves the features in their units."""

    @property
    def sees_controls_only(self) -> bool:
        """The other training rows' values are then missing when it is fitted."""
        return False

    @abstractmethod
    def fit(self, training: Block) -> State: ...

    @abstractmethod
    def apply(self, state: State, block: Block) -> Block:
        """Transform each row on its own."""

    def remark(self, state: State) -> str:
        """Anything about the fit that a reader of the results should know."""
        return ""


Chains = Mapping[str, Sequence[Step]]
"""Each modality's Steps, in order."""


@dataclass(frozen=True)
class FittedSteps:
    chains: Chains
    states: Mapping[str, Sequence[State]]

    def apply(self, blocks: Mapping[str, Block], rows: Array | None = None) -> dict[str, Block]:
        prepared = {}
        for modality, block in blocks.items():
            waiting = rows
            for step, state in zip(self.chains[modality], self.states[modality], strict=True):
                if waiting is not None and not step.narrows:
                    block, waiting = block.rows(waiting), None
                block = step.apply(state, block)
            prepared[modality] = block if waiting is None else block.rows(waiting)
        return prepared

    def surviving(self, blocks: Mapping[str, Block]) -> dict[str, Array]:
        """The positions of each modality's features that come out of its Steps."""
        numbered = {m: replace(b, features=np.arange(len(b.features))) for m, b in blocks.items()}
        no_rows = np.zeros(0, int)
        return {m: block.features for m, block in self.apply(numbered, no_rows).items()}


def fit_steps(
    chains: Chains, blocks: Mapping[str, Block], rows: Array, controls: Array | None = None
) -> FittedSteps:
    """Fit on these rows alone, each Step on the output of the one before."""
    states: dict[str, list[State]] = {modality: [] for modality in blocks}
    for modality, block in blocks.items():
        own = (
            rows if block.absent is None or block.absent[rows].all() else rows[~block.absent[rows]]
        )
        block = block.rows(own)
        for step in chains[modality]:
            seen = block
            if step.sees_controls_only:
                assert controls is not None
                seen = replace(block, values=np.where(controls[own, None], block.values, np.nan))
            states[modality].append(step.fit(seen))
            block = step.apply(states[modality][-1], block)
    return FittedSteps(chains, states)
