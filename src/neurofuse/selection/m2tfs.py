"""M2TFS (Jie et al. 2015): people of one class are similar."""

from neurofuse.data import Array
from neurofuse.selection.graph import GraphSelector
from neurofuse.settings import Point


class M2tfs(GraphSelector):
    def similarity(self, x: Array, y: Array, seed: int, point: Point) -> Array:
        return (y[:, None] == y).astype(float)
