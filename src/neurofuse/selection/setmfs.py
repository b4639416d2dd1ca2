"""SETMFS (Song et al. 2023), reconstructed: a topology learned from graphs and self-expression."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from neurofuse.data import Array
from neurofuse.selection.base import Training
from neurofuse.selection.learned_graph import LearnedGraphSelector
from neurofuse.settings import Axis, Count, NonNegative, Point, Positive

if TYPE_CHECKING:
    from neurofuse.solvers.alternation import LearnedGraph


class Setmfs(LearnedGraphSelector):
    seconds_per_fit: ClassVar[float] = 1e-2
    objective_scale: ClassVar[float] = 2

    alpha: Axis[Positive] = (0.1, 1.0)
    """The weight that holds the topology near the identity."""
    gamma: Axis[NonNegative] = (1.0,)
    """How much neighbours in the topology must represent themselves alike."""
    eta: Axis[NonNegative] = (1.0,)
    """How much the topology bears on the weights. At 0 they are the group lasso's."""
    rho: Positive = 1.0
    """The ridge on each person's representation by the others."""
    k: Count = 10
    """Neighbours in each modality's first graph."""
    learn_neighbours: bool = False
    """Whether each modality's graph Z is updated too."""

    def first_graphs(self, training: Training, y: Array) -> Callable[[Point], "LearnedGraph"]:
        from neurofuse.solvers.topology import Topology, View

        views = [View(x, self.k, self.rho) for x in training.designs]
        return lambda at: Topology.from_views(
            views, at["alpha"], at["gamma"], at["eta"], self.learn_neighbours
        )
