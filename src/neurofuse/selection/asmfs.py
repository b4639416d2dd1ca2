"""ASMFS (Shi et al. 2022): neighbours within each class, chosen anew by the scores."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from neurofuse.data import Array
from neurofuse.selection.base import Training
from neurofuse.selection.learned_graph import LearnedGraphSelector
from neurofuse.settings import Axis, Count, NonNegative, Point

if TYPE_CHECKING:
    from neurofuse.solvers.alternation import LearnedGraph


class Asmfs(LearnedGraphSelector):
    seconds_per_fit: ClassVar[float] = 4e-3

    sigma: Axis[NonNegative] = (0.1, 1.0)
    """The weight of the learned graph's penalty."""
    k: Axis[Count] = (5,)
    """The most neighbours that a person has within their class."""

    def first_graphs(self, training: Training, y: Array) -> Callable[[Point], "LearnedGraph"]:
        from neurofuse.solvers.class_neighbours import ClassNeighbours
        from neurofuse.solvers.graphs import squared_distances

        first, *others = map(squared_distances, training.designs)
        distances = sum(others, first)
        return lambda at: ClassNeighbours.from_distances(distances, y, at["k"], at["sigma"])
