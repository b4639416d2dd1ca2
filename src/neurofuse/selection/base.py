"""What a selector provides. Its fields are its keys under `grids` in the config."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.settings import Grid


@dataclass(frozen=True)
class Training:
    """Scaled training rows, which are all that a selector sees."""

    blocks: Mapping[str, Block]
    targets: Array
    """A row of +1 and -1 per two-class problem."""
    persons: Array
    seed: int
    separate: bool
    """Whether the classifier that follows keeps the modalities apart."""

    @property
    def designs(self) -> list[Array]:
        return [block.values for block in self.blocks.values()]


@dataclass(frozen=True)
class Selection:
    """One target's outcome at one grid point, over all modalities' features side by side."""

    weights: Array
    multipliers: Array
    """What each feature is multiplied by before the classifier. Zero drops it."""
    objective: Array | None = None
    converged: bool = True
    fell_back: bool = False
    """Nothing passed, so the top-ranked feature was kept."""


def keeping(
    kept: Array,
    weights: Array,
    ranking: Array,
    objective: Array | None = None,
    converged: bool = True,
) -> Selection:
    """Pass the kept features on unchanged, or the top-ranked one if there are none."""
    fell_back = not kept.any()
    if fell_back:
        kept = np.arange(len(kept)) == np.argmax(ranking)
    return Selection(np.where(kept, weights, 0), kept, objective, converged, fell_back)


class Selector(Grid):
    seconds_per_fit: ClassVar[float] = 5e-4
    """A rough cost of a grid point at 100 people, which decides how many jobs share the folds."""
    has_signs: ClassVar[bool] = True
    """Whether a weight's sign says which class a higher value speaks for."""

    @abstractmethod
    def select(self, training: Training) -> Sequence[Sequence[Selection]]:
        """For each target, a Selection per grid point."""

    def similarities(self, training: Training, y: Array) -> dict[str, Array]:
        """The people-by-people graphs behind the first grid point, by name, if there are any."""
        return {}


class TwoClassSelector(Selector):
    """A selector that treats each class against the rest as a problem of its own."""

    def select(self, training: Training) -> Sequence[Sequence[Selection]]:
        return [self.select_for(training, y) for y in training.targets]

    @abstractmethod
    def select_for(self, training: Training, y: Array) -> Sequence[Selection]: ...
