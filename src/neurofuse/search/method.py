"""What is searched: every selector's grid with every classifier's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Classifier
from neurofuse.metrics import Criterion
from neurofuse.selection import SELECTORS
from neurofuse.selection.base import Selector
from neurofuse.settings import Point


@dataclass(frozen=True)
class Method:
    selectors: Sequence[Selector]
    classifiers: Sequence[Classifier]
    criterion: Criterion = "correlation"
    operating_point: Mapping[str, float] | None = None
    """The `sensitivity` or the `specificity` that sets the threshold."""

    @property
    def averages(self) -> bool:
        """With one classifier the best candidate is taken. With more, the best are averaged."""
        return len(self.classifiers) > 1

    @property
    def separates_modalities(self) -> bool:
        return all(classifier.separates_modalities for classifier in self.classifiers)

    @property
    def selector_points(self) -> list[Point]:
        return [point for selector in self.selectors for point in selector.points()]

    @property
    def plugins(self) -> list[object]:
        return [*self.selectors, *self.classifiers]

    def dump(self) -> dict[str, Any]:
        """As JSON, which `load_method` reads."""
        return vars(self) | {
            "selectors": [SELECTORS.dump(selector) for selector in self.selectors],
            "classifiers": [CLASSIFIERS.dump(classifier) for classifier in self.classifiers],
        }


def load_method(dumped: Mapping[str, Any]) -> Method:
    return Method(
        [SELECTORS.load(selector) for selector in dumped["selectors"]],
        [CLASSIFIERS.load(classifier) for classifier in dumped["classifiers"]],
        dumped["criterion"],
        dumped["operating_point"],
    )
