"""The multi-task group lasso: a region is kept in all modalities or in none."""

from neurofuse.data import Array
from neurofuse.selection.base import Selection, Training
from neurofuse.selection.sparse import RegionProblem, SparseSelector


class GroupLasso(SparseSelector):
    def select_for(self, training: Training, y: Array) -> list[Selection]:
        return RegionProblem(training.blocks, y).path(self.lambda_ratio)
