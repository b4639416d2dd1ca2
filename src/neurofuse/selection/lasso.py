"""The lasso: per modality before a multi-kernel classifier, and on all features otherwise."""

from collections.abc import Sequence

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.selection.base import Selection, Training
from neurofuse.selection.sparse import RegionProblem, SparseSelector


def lasso_problem(x: Array, y: Array) -> RegionProblem:
    """With one modality whose features all differ in name, the group lasso is the lasso."""
    return RegionProblem({"all": Block(x, np.arange(x.shape[1]))}, y)


class Lasso(SparseSelector):
    def select_for(self, training: Training, y: Array) -> list[Selection]:
        designs = training.designs if training.separate else [np.hstack(training.designs)]
        paths = [lasso_problem(x, y).path(self.lambda_ratio) for x in designs]
        return [_side_by_side(parts) for parts in zip(*paths, strict=True)]


def _side_by_side(parts: Sequence[Selection]) -> Selection:
    traces = [part.objective for part in parts if part.objective is not None]
    longest = max(map(len, traces))
    return Selection(
        np.concatenate([part.weights for part in parts]),
        np.concatenate([part.multipliers for part in parts]),
        np.sum([trace[np.arange(longest).clip(max=len(trace) - 1)] for trace in traces], axis=0),
        all(part.converged for part in parts),
        any(part.fell_back for part in parts),
    )
