"""scikit-learn estimators: `MultiKernelSVC`, and a `<Name>Selector` per registered selector."""

from typing import Any

from neurofuse.estimators.multi_kernel import MultiKernelSVC
from neurofuse.estimators.selector import SelectorEstimator, selector_estimator
from neurofuse.selection import SELECTORS

SELECTOR_ESTIMATORS: dict[str, type[SelectorEstimator]] = {
    name: selector_estimator(plugin, __name__) for name, plugin in SELECTORS.items()
}
"""By the selector's name in the config."""

_BY_CLASS_NAME = {estimator.__name__: estimator for estimator in SELECTOR_ESTIMATORS.values()}
__all__ = ["SELECTOR_ESTIMATORS", "MultiKernelSVC"]
__all__ += _BY_CLASS_NAME


def __getattr__(name: str) -> Any:
    if name not in _BY_CLASS_NAME:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return _BY_CLASS_NAME[name]


def __dir__() -> list[str]:
    return __all__
