"""A study's config: its cohorts, with their participants, modalities and tasks."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from neurofuse.atlas import AtlasChoice
from neurofuse.config.fields import AnatomyChoice, Modality, Name
from neurofuse.config.methods import Analysis, Grids, MethodChoice, analyses_of, baseline_on
from neurofuse.config.participants import ParticipantsTable, Pool
from neurofuse.config.validation import HeldOut, OperatingPoint, Validation
from neurofuse.config.yaml_file import merged
from neurofuse.data import ABSENCE, COVARIATES
from neurofuse.errors import UserError
from neurofuse.features.base import DumpedStep, Kind
from neurofuse.io.cells import spelling_key
from neurofuse.search.auto import AUTO
from neurofuse.settings import AnyNumber, Count, OneOrMore, Settings, Share

PARTICIPANT_COLUMNS = ("participant_id", "label", "included", "reason")
SITE = "site"
_DEFAULT_METHODS: Any = ("none-svm", "none-mksvm", "group_lasso-mksvm", "mfcc-mksvm")


class Task(Settings):
    positive: OneOrMore[str] | None = None
    """The labels of the positive class, usually the patients."""
    negative: OneOrMore[str] | None = None
    """The labels of the other class."""
    classes: OneOrMore[OneOrMore[str]] | None = None
    """In place of those two, three or more classes, each a label or a list: `[CN, [EMCI, LMCI],
    AD]`."""
    modalities: OneOrMore[str] | None = None
    """Those that the task uses. By default, all."""
    operating_point: OperatingPoint | None = None
    """A target for which each training set chooses a threshold. It needs two classes."""

    @property
    def groups(self) -> tuple[tuple[str, ...], ...]:
        """The labels of each class. Of two classes, the second is the positive one."""
        return self.classes or (self.negative or (), self.positive or ())

    @model_validator(mode="after")
    def _classes_differ(self) -> Self:
        if not all(self.groups) or (self.classes and (self.positive or self.negative)):
            raise UserError("needs `positive` and `negative`, or else `classes`.")
        if self.classes and len(self.classes) < 3:
            raise UserError(
                "`classes` takes three or more. For two, use `positive` and `negative`."
            )
        if self.classes and self.operating_point:
            raise UserError("an `operating_point` needs a task of two classes. Remove it.")
        seen: set[str] = set()
        for group in self.groups:
            if shared := [label for label in group if spelling_key(label) in seen]:
                raise UserError(f"the label '{shared[0]}' is in two classes. Keep it in one.")
            seen.update(map(spelling_key, group))
        return self


class Shared(Settings):
    """The keys that a cohort inherits from the top level, unless it sets them."""

    seed: Annotated[int, Field(ge=0)] = 0
    """Decides the folds, and every other random draw."""
    atlas: AtlasChoice = "aal90"
    """The regions: `aal90`, `aal116`, or your own."""
    methods: OneOrMore[MethodChoice] = Field(default=_DEFAULT_METHODS, validate_default=True)
    """What to run: `auto`, `<selector>-<classifier>`, or a mapping that says more. The first is the
    headline, and also runs on each modality alone."""
    validation: Validation = Field(default_factory=Validation)
    """How people are divided into training and test sets, and what the search maximises."""
    grids: Grids = {}  # noqa: RUF012
    """Settings by selector or classifier, such as `{mksvm: {C: [1, 10]}}`. The rest keep their
    defaults."""
    max_excluded: Share = 0.2
    """The share of a modality's scans that may be unusable before the run stops."""
    demographics: AnyNumber[str] = ()
    """Participants columns to summarise and test by class. By default, the `covariates` and
    `confounds`."""
    confounds: AnyNumber[str] = ()
    """What each training fold regresses out: participants columns, and quality figures as
    `<modality>.<figure>`."""
    fit_confounds_on: Literal["all", "controls"] = "all"
    """The training rows on which that regression is fitted. `controls` are the negative class, or
    the first of several."""
    harmonize: Literal["none", "combat"] = "none"
    """`combat` evens out the sites' means and spreads in each training fold. It needs sites."""
    covariates: AnyNumber[str] = ()
    """Columns or quality figures that only the baseline sees, beside the `confounds` and the
    site."""
    subgroups: AnyNumber[str] = ()
    """Participants columns by which to break the figures down, besides site."""
    top: Count = 15
    """How many features and genes per modality the rankings list."""
    missing_modalities: Literal["drop", "keep"] = "drop"
    """Whether a task drops or keeps people who lack some of its modalities."""
    derivatives: bool = False
    """Write the template-space maps of raw scans (modulated grey matter, SUVR, CBF), as a BIDS
    dataset per modality."""
    anonymous_report: bool = False
    """Leave ids and pictures of people out of the report."""


class Cohort(Shared):
    description: str = ""
    """Shown at the top of the summary and the report."""
    pool: Annotated[tuple[str, ...], Field(min_length=2)] | None = None
    """Other cohorts to put together, in place of `participants` and `modalities`."""
    participants: ParticipantsTable | None = None
    """The table of people, and which of its rows count. Required without `pool`."""
    modalities: dict[Name, Modality] = {}  # noqa: RUF012
    """The data, by a name of your choice. Required without `pool`."""
    anatomy: AnatomyChoice | None = None
    """T1s that serve only to register raw scans: a path, or the keys of a `t1w` modality. By
    default, the first `t1w` modality by name serves."""
    tasks: dict[Name, Task] = {}  # noqa: RUF012
    """What to tell apart, by a name of your choice."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.pool and (self.participants or self.modalities or self.anatomy):
            raise UserError("a `pool` takes its participants and modalities from its cohorts.")
        if not self.pool and not (self.participants and self.modalities):
            raise PydanticCustomError(
                "incomplete", "needs `participants` and `modalities`, or `pool`."
            )
        if self.anatomy and "anatomy" in self.modalities:
            raise UserError("`anatomy` is set, so no modality may have that name. Rename it.")
        return self

    @property
    def all_kinds(self) -> dict[str, Kind]:
        """The modalities, and the T1s that serve only for registration."""
        return self.modalities | ({"anatomy": self.anatomy} if self.anatomy else {})

    @property
    def anatomy_modality(self) -> str | None:
        t1s = [name for name, kind in self.modalities.items() if kind.kind == "t1w"]
        return "anatomy" if self.anatomy else min(t1s, default=None)

    def task_modalities(self, task: str) -> tuple[str, ...]:
        """In alphabetical order, so that the order of keys in the config changes no number."""
        named = self.tasks[task].modalities
        return tuple(sorted(name for name in self.modalities if not named or name in named))

    def analyses(self, task: str) -> dict[str, Analysis]:
        modalities, criterion = self.task_modalities(task), self.validation.criterion
        first, *others = self.methods
        entries = [first.model_copy(update={"subsets": ("each", *(first.subsets or ()))}), *others]
        point = self.tasks[task].operating_point
        aim = point.model_dump(exclude_none=True) if point else None
        analyses = [
            a for e in entries for a in analyses_of(e, modalities, self.grids, criterion, aim)
        ]
        analyses += [baseline_on(block, aim) for block in self.baselines(task)]
        return {analysis.name: analysis for analysis in analyses}

    def with_safe_methods(self) -> Self:
        """A forest can read a removed confound back from features that are discrete or skewed."""
        if not self.confounds and self.harmonize == "none":
            return self
        methods = tuple(
            entry.model_copy(update={"linear": True}) if entry.method == AUTO else entry
            for entry in self.methods
        )
        return self.model_copy(update={"methods": methods})

    def baselines(self, task: str) -> list[str]:
        """The Blocks that are no modality, and that are tried on their own."""
        wanted = {
            COVARIATES: self.covariates or self.confounds or self.has_sites,
            ABSENCE: self.keeps_incomplete(task),
        }
        return [name for name in wanted if wanted[name]]

    def steps(self, block: str) -> list[DumpedStep]:
        if block not in self.modalities:
            return [{"scaling": {}}]
        by_site = self.harmonize == "combat"
        on_controls = bool(self.confounds) and self.fit_confounds_on == "controls"
        # ComBat shrinks the site means, and what it leaves would push noise below chance.
        corrections: list[tuple[object, DumpedStep]] = [
            (by_site, {"combat": {}}),
            (by_site or self.confounds, {"adjustment": {"on_controls": on_controls}}),
            (by_site and on_controls, {"adjustment": {"sites_only": True}}),
        ]
        return self.modalities[block].steps([step for wanted, step in corrections if wanted])

    @property
    def has_sites(self) -> bool:
        return bool(self.pool or (self.participants and self.participants.site))

    @property
    def needing_sites(self) -> list[str]:
        design = self.validation.design
        by_site = design == "leave_one_site_out" or isinstance(design, HeldOut)
        return ["harmonize"] * (self.harmonize != "none") + ["validation.design"] * by_site

    def keeps_incomplete(self, task: str) -> bool:
        return self.missing_modalities == "keep" and len(self.task_modalities(task)) > 1


def _stated(section: Settings) -> dict[str, Any]:
    return {key: getattr(section, key) for key in section.model_fields_set}


class Study(Shared):
    results: str = "results"
    """The output folder. It may hold no input."""
    cohorts: Annotated[dict[Name, Cohort], Field(min_length=1)]
    """The cohorts, by a name of your choice."""

    @model_validator(mode="after")
    def _hand_down(self) -> Self:
        for name, cohort in self.cohorts.items():
            inherited = {key: getattr(self, key) for key in Shared.model_fields} | _stated(cohort)
            inherited["grids"] = merged(self.grids, cohort.grids)
            inherited["validation"] = self.validation.model_copy(update=_stated(cohort.validation))
            self.cohorts[name] = cohort.model_copy(update=inherited).with_safe_methods()
        return self

    def people_of(self, name: str) -> ParticipantsTable | Pool:
        cohort = self.cohorts[name]
        own = {source: self.people_of(source) for source in cohort.pool or ()}
        return cohort.participants or Pool.model_validate({"pool": own})
