"""What `auto` searches."""

from collections.abc import Mapping
from typing import Any

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Classifier
from neurofuse.selection import SELECTORS
from neurofuse.selection.base import Selector

AUTO = "auto"
_SELECTORS: dict[str, dict[str, Any]] = {
    "none": {},
    "ttest": {"p": [0.05]},
    "lasso": {"lambda_ratio": [0.1, 0.3]},
}
_CLASSIFIERS: dict[str, dict[str, Any]] = {
    "logistic": {"C": [1, 10, 100]},
    "mksvm": {"C": [0.3, 3], "gamma": [1], "beta_step": 1},
    "rf": {"trees": 200},
}
AUTO_PARTS = (*_SELECTORS, *_CLASSIFIERS)


def auto_plugins(grids: Mapping[str, Any]) -> tuple[list[Selector], list[Classifier]]:
    """With a user's grids laid over its own. Both kernels are tried whatever those say."""
    given = {name: own | grids.get(name, {}) for name, own in (_SELECTORS | _CLASSIFIERS).items()}
    classifiers = [
        CLASSIFIERS[name](**given[name] | fixed)
        for name in _CLASSIFIERS
        for fixed in ([{"kernel": "linear"}, {"kernel": "rbf"}] if name == "mksvm" else [{}])
    ]
    return [SELECTORS[name](**given[name]) for name in _SELECTORS], classifiers
