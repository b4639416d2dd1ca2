"""The `methods` and `grids` sections, and the analyses that they ask for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, create_model, field_validator

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Classifier
from neurofuse.config.fields import Name
from neurofuse.errors import UserError, suggestion
from neurofuse.evaluation.analysis_names import is_whole, subset_name
from neurofuse.io.names import is_too_long
from neurofuse.metrics import Criterion
from neurofuse.search.auto import AUTO, AUTO_GRIDS, LINEAR_AUTO_GRIDS, auto_plugins
from neurofuse.search.landscape import flat_candidates
from neurofuse.search.method import Method
from neurofuse.selection import SELECTORS
from neurofuse.selection.base import Selector
from neurofuse.settings import OneOrMore, Settings

MOST_GRID_POINTS = 10_000
_MOST_FOR_ALL_SUBSETS = 10


def _checked_grids(grids: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Have each plug-in check its own section, so that errors carry the section's name."""
    plugins = {name: SELECTORS.get(name) or CLASSIFIERS.get(name) for name in grids}
    fields: dict[str, Any] = {
        name: (plugins.get(name) or Any, None) for name in (*SELECTORS, *CLASSIFIERS)
    }
    create_model("Grids", __base__=Settings, **fields).model_validate(grids)
    return grids


Grids = Annotated[dict[str, dict[str, Any]], AfterValidator(_checked_grids)]


class MethodEntry(Settings):
    method: str
    """`auto`, or `<selector>-<classifier>`."""
    name: Name | None = None
    """Its folder, and its name in tables. Needed to list one method twice."""
    grids: Grids = {}  # noqa: RUF012
    """Laid over the cohort's `grids`, for this entry alone."""
    subsets: OneOrMore[Literal["each", "all"] | OneOrMore[str]] | None = None
    """Also run on `each` modality alone, on `all` subsets, or on listed ones: `[each, [gm, fdg]]`.
    They share the task's people and folds, and are named like `group_lasso-mksvm@fdg+gm`."""
    surfaces: OneOrMore[Annotated[OneOrMore[str], Field(max_length=2)]] | None = None
    """Parameters, alone or in pairs, over which to tabulate the figures: `[[lambda_ratio, sigma],
    C]`. A kernel weight is `beta_<modality>`, and a classifier's parameter that the selector has
    too is `classifier_<name>`."""
    optimistic: bool = False
    """Also report the grid point that does best on the test folds, beside the nested figure."""
    similarity: bool = False
    """Write the selector's graphs of people."""
    linear: bool = False
    """Keep `auto` to linear classifiers, as `confounds` and `harmonize` do."""

    @field_validator("method")
    @classmethod
    def _names_known_parts(cls, method: str) -> str:
        if method == AUTO:
            return method
        selector, dash, classifier = method.partition("-")
        if not dash:
            raise UserError(
                f"'{method}' is not <selector>-<classifier>, such as mfcc-mksvm, nor {AUTO}."
            )
        SELECTORS.named(selector)
        CLASSIFIERS.named(classifier).model_validate({})  # It may need a package that is absent.
        return method

    @field_validator("name")
    @classmethod
    def _is_no_subset(cls, name: str | None) -> str | None:
        if name and not is_whole(name):
            raise UserError("may not hold @, which marks a subset of modalities.")
        return name

    @property
    def title(self) -> str:
        return self.name or self.method

    @property
    def parts(self) -> Sequence[str]:
        """The selectors and classifiers that it uses, by name."""
        return list(self._defaults) or self.method.split("-")

    def plugins(self, grids: Mapping[str, Any]) -> tuple[list[Selector], list[Classifier]]:
        given = self._given(grids)
        if self.method == AUTO:
            return auto_plugins(given)
        first, second = self.parts
        return [SELECTORS[first](**given[first])], [CLASSIFIERS[second](**given[second])]

    def resolved(self, grids: Mapping[str, Any]) -> dict[str, Any]:
        if self.method == AUTO:
            return self._given(grids)
        (selector,), (classifier,) = self.plugins(grids)
        return SELECTORS.dump(selector) | CLASSIFIERS.dump(classifier)

    @property
    def _defaults(self) -> Mapping[str, Any]:
        if self.method != AUTO:
            return {}
        return LINEAR_AUTO_GRIDS if self.linear else AUTO_GRIDS

    def _given(self, grids: Mapping[str, Any]) -> dict[str, Any]:
        """The entry's own grids, laid over the cohort's, and those over the method's defaults."""
        layers = self._defaults, grids, self.grids
        return {
            name: {key: value for layer in layers for key, value in layer.get(name, {}).items()}
            for name in self.parts
        }


# A method is its name alone, or a mapping that says more.
MethodChoice = Annotated[
    MethodEntry,
    BeforeValidator(
        lambda given: {"method": given} if isinstance(given, str) else given,
        json_schema_input_type=str | MethodEntry,
    ),
]


@dataclass(frozen=True)
class Analysis:
    """A method on some of a task's modalities."""

    name: str
    """Its folder, and its `method` in the result tables."""
    entry: MethodEntry
    modalities: tuple[str, ...]
    method: Method

    @property
    def is_whole(self) -> bool:
        return is_whole(self.name)

    @property
    def surfaces(self) -> tuple[tuple[str, ...], ...]:
        return (self.entry.surfaces or ()) if self.is_whole else ()

    @property
    def is_explored(self) -> bool:
        return self.entry.optimistic or bool(self.surfaces)

    @property
    def shows_similarity(self) -> bool:
        return self.entry.similarity and self.is_whole


def analyses_of(
    entry: MethodEntry,
    modalities: Sequence[str],
    grids: Mapping[str, Any],
    criterion: Criterion,
    operating_point: dict[str, float] | None = None,
) -> list[Analysis]:
    """The entry on all of a task's modalities, then on each subset that it asks for."""
    selectors, classifiers = entry.plugins(grids)
    if unused := [name for name in entry.grids if name not in entry.parts]:
        raise UserError(f"'{entry.title}' has a grid for {unused[0]}, which it does not use.")
    if entry.linear and entry.method != AUTO:
        raise UserError(f"'{entry.title}' has `linear`, which is for {AUTO} alone. Remove it.")
    analyses = []
    for subset in _subsets(entry, modalities):
        method = Method(
            [selector.for_modalities(subset) for selector in selectors],
            [classifier.for_modalities(subset) for classifier in classifiers],
            criterion,
            operating_point,
        )
        size = sum(s.size * c.size for s in method.selectors for c in method.classifiers)
        if size > MOST_GRID_POINTS:
            raise UserError(
                f"'{entry.title}' has {size:,} grid points; the limit is {MOST_GRID_POINTS:,}. "
                "List fewer values under `grids`."
            )
        name = entry.title if len(subset) == len(modalities) else subset_name(entry.title, subset)
        if is_too_long(name):
            raise UserError(f"'{name}' is too long for a folder. Shorten the names.")
        analyses.append(Analysis(name, entry, subset, method))
    _check_experiments(analyses[0])
    return analyses


def baseline_on(block: str, operating_point: dict[str, float] | None) -> Analysis:
    """Whether a Block that holds no modality is enough to predict the label."""
    entry = MethodEntry(method="none-svm")
    method = Method(*entry.plugins({}), operating_point=operating_point)
    return Analysis(subset_name(entry.title, [block]), entry, (block,), method)


def _check_experiments(analysis: Analysis) -> None:
    if analysis.method.averages and analysis.is_explored:
        raise UserError(
            f"'{analysis.name}' averages many models, so it has no one grid to explore. "
            "Remove `surfaces` and `optimistic`, or ask them of a <selector>-<classifier>."
        )
    if analysis.surfaces:
        known = list(flat_candidates(analysis.method, analysis.modalities)[0])
        for name in (name for axes in analysis.surfaces for name in axes if name not in known):
            raise UserError(
                f"'{analysis.name}' searches no '{name}': list its values under `grids`. "
                f"{suggestion(name, known)}"
            )
    has_graph = type(analysis.method.selectors[0]).similarities is not Selector.similarities
    if analysis.entry.similarity and not has_graph:
        raise UserError(f"'{analysis.name}' builds no graph of people. Remove `similarity`.")


def _subsets(entry: MethodEntry, modalities: Sequence[str]) -> list[tuple[str, ...]]:
    if "all" in (entry.subsets or ()) and len(modalities) > _MOST_FOR_ALL_SUBSETS:
        raise UserError(
            f"`subsets: all` takes up to {_MOST_FOR_ALL_SUBSETS} modalities. List some."
        )
    subsets = [tuple(modalities)]
    for wanted in entry.subsets or ():
        if wanted in ("each", "all"):
            sizes = [1] if wanted == "each" else range(1, len(modalities))
            subsets += [subset for size in sizes for subset in combinations(modalities, size)]
        elif set(wanted) <= set(modalities):
            subsets.append(tuple(modality for modality in modalities if modality in wanted))
    return list(dict.fromkeys(subsets))
