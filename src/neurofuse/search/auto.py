"""What `auto` searches. Its grids are coarse, because the vote fills in between their points."""

from collections.abc import Mapping
from typing import Any

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Classifier
from neurofuse.selection import SELECTORS
from neurofuse.selection.base import Selector

AUTO = "auto"
AUTO_GRIDS: dict[str, dict[str, Any]] = {
    "none": {},
    "lasso": {"lambda_ratio": [0.1, 0.3]},
    "logistic": {"C": [1, 10, 100]},
    "mksvm": {"C": [0.5, 5], "gamma": [1]},
    "rf": {"trees": 300},
}
LINEAR_AUTO_GRIDS = {name: grid for name, grid in AUTO_GRIDS.items() if name != "rf"} | {
    "mksvm": AUTO_GRIDS["mksvm"] | {"kernel": "linear"}
}


def auto_plugins(grids: Mapping[str, Any]) -> tuple[list[Selector], list[Classifier]]:
    """From a grid for each part. Both kernels are tried, unless the grid names one."""
    # A step of 1 tries equal kernel weights, and each modality alone.
    machines = [{"kernel": k} | grids["mksvm"] | {"beta_step": 1} for k in ("linear", "rbf")]
    classifiers = [
        CLASSIFIERS["logistic"](**grids["logistic"]),
        *(CLASSIFIERS["mksvm"](**m) for m in machines[: 1 if "kernel" in grids["mksvm"] else 2]),
        *([CLASSIFIERS["rf"](**grids["rf"])] if "rf" in grids else []),
    ]
    return [SELECTORS[name](**grids[name]) for name in ("none", "lasso")], classifiers
