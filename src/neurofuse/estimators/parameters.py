"""Between a plug-in's settings, which hold a grid, and an estimator's, which hold one point."""

from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import check_random_state

from neurofuse.errors import listing
from neurofuse.settings import Grid

G = TypeVar("G", bound=Grid)


def default_point(plugin: type[Grid]) -> dict[str, Any]:
    """Each field's default: of an axis, the middle value."""
    defaults = {name: field.default for name, field in plugin.model_fields.items()}
    return {name: v[len(v) // 2] if isinstance(v, tuple) else v for name, v in defaults.items()}


def constructor(defaults: Mapping[str, Any]) -> Callable[..., None]:
    """An `__init__` that stores these keywords. scikit-learn reads them from its signature."""
    keywords = [Parameter(name, Parameter.KEYWORD_ONLY, default=v) for name, v in defaults.items()]
    signature = Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *keywords])

    def __init__(self: object, **given: Any) -> None:
        signature.bind(self, **given)
        vars(self).update(defaults, **given)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


def settings_at(plugin: type[G], parameters: Mapping[str, Any], modalities: Sequence[str]) -> G:
    """The plug-in, checked as a config's would be, with a grid of one point."""
    given = {name: parameters[name] for name in plugin.model_fields}
    settings = plugin.model_validate(given).for_modalities(modalities)
    if several := [name for name, axis in settings.axes.items() if len(axis) > 1]:
        raise ValueError(f"{listing(several)} must be one value. Search with GridSearchCV.")
    return settings


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))
