"""What a cohort's jobs are told, from the list of participants on."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from neurofuse.classification import CLASSIFIERS
from neurofuse.cohort.classes import task_classes
from neurofuse.cohort.survey import Survey
from neurofuse.config.methods import Analysis
from neurofuse.data import ABSENCE
from neurofuse.io.fingerprints import content_digest
from neurofuse.paths import PACKAGE
from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.scan_jobs import ScanJobs
from neurofuse.plan.sharing import classify_parts, select_parts
from neurofuse.selection import SELECTORS
from neurofuse.splits import Folds
from neurofuse.stages.parts import WHOLE, Part
from neurofuse.transforms import STEPS

_PACKAGES = (
    "neurofuse",
    "snakemake",
    "numpy",
    "scipy",
    "numba",
    "nibabel",
    "matplotlib",
    "picsl_greedy",
    "dcm2niix",
    "bed-reader",
    "cyvcf2",
)


class CohortJobs(ScanJobs):
    """Each public method that returns text describes the job of the stage module of that name."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self.tasks = sorted(self._cohort.tasks)
        self.analyses = {task: self._cohort.analyses(task) for task in self.tasks}

    def task_modalities(self, task: str) -> tuple[str, ...]:
        return self._cohort.task_modalities(task)

    def methods(self, task: str, having: str = "name") -> list[str]:
        """`having` names a property that the Analysis must have."""
        return [name for name, analysis in self.analyses[task].items() if getattr(analysis, having)]

    def select_parts(self, task: str, method: str, part: str = WHOLE) -> list[Part]:
        """Those that hold any fold of the given part."""
        folds = self._cohort.validation.folds * self._cohort.validation.repeats
        wanted = set(Part.parse(part).share(folds))
        parts = select_parts(self._survey, task, self.analyses[task][method])
        return [each for each in parts if not wanted.isdisjoint(each.share(folds))]

    def classify_parts(self, task: str, method: str) -> list[Part]:
        return classify_parts(self._survey, task, self.analyses[task][method])

    def provenance(self) -> str:
        methods = [
            {**entry.model_dump(mode="json"), "grids": entry.resolved(self._cohort.grids)}
            for entry in self._cohort.methods
        ]
        resolved = {"cohorts": {self.name: {**self._dumped, "methods": methods, "grids": {}}}}
        installed = {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES}
        return job_text(code_of("provenance"), resolved=resolved, installed=installed)

    def participants(self) -> str:
        return job_text(
            code_of("participants"),
            [(p.id, p.label, p.site, p.excluded) for p in self._survey.people.everyone],
            participants=self._source,
            tasks=[self._dumped["tasks"][task] for task in self.tasks],
            modalities=self.modalities,
            keep=self._cohort.missing_modalities == "keep",
        )

    def split(self, task: str) -> str:
        people = self._survey.people
        _, class_of = task_classes(self._cohort.tasks[task], people.labels)
        return job_text(
            code_of("split"),
            [[vars(p) for p in people.everyone if p.label in class_of], self._survey.confounds],
            confounds=self._cohort.confounds,
            where=f"cohorts.{self.name}.tasks.{task}",
            participants=self._source,
            task=self._dumped["tasks"][task],
            modalities=self.task_modalities(task),
            folds={key: self._dumped["validation"][key] for key in Folds.model_fields},
            seed=self._cohort.seed,
            keep=self._cohort.keeps_incomplete(task),
        )

    def scale(self, task: str) -> str:
        chains, steps = self._chains(self.task_modalities(task))
        chains |= {ABSENCE: [{"scaling": {}}]} if self._cohort.keeps_incomplete(task) else {}
        return job_text(code_of("scale", *steps), chains=chains)

    def select(self, task: str, method: str, part: str) -> str:
        analysis = self.analyses[task][method]
        separate = analysis.method.classifier.separates_modalities
        code = code_of("select", analysis.method.selector)
        return job_text(code, **_selecting(analysis, part), separate=separate)

    def classify(self, task: str, method: str, part: str) -> str:
        analysis = self.analyses[task][method]
        classifier, criterion = analysis.method.classifier, analysis.method.criterion
        return job_text(
            code_of("classify", classifier),
            **_selecting(analysis, part),
            classifier=CLASSIFIERS.dump(classifier),
            criterion=criterion,
        )

    def tabulate(self, task: str, method: str) -> str:
        return job_text(code_of("tabulate"), modalities=self.analyses[task][method].modalities)

    def explore(self, task: str, method: str) -> str:
        analysis = self.analyses[task][method]
        return job_text(
            code_of("explore", analysis.method.classifier),
            selector=SELECTORS.dump(analysis.method.selector),
            classifier=CLASSIFIERS.dump(analysis.method.classifier),
            modalities=analysis.modalities,
            surfaces=analysis.surfaces,
            optimistic=analysis.entry.optimistic,
        )

    def similarity(self, task: str, method: str) -> str:
        analysis = self.analyses[task][method]
        selector, (chains, steps) = analysis.method.selector, self._chains(analysis.modalities)
        code = code_of("similarity", selector, *steps)
        return job_text(code, selector=SELECTORS.dump(selector), chains=chains)

    def describe(self) -> str:
        return job_text(
            code_of("describe"),
            self._survey.variables,
            participants=self._source,
            columns=self._cohort.demographics,
            tasks=self.tasks,
        )

    def rank(self) -> str:
        genetic = [m for m in self.modalities if self._dumped["modalities"][m].get("gene_table")]
        analyses = self._listed_analyses()
        return job_text(
            code_of("rank"), analyses=analyses, top=self._cohort.top, with_genes=genetic
        )

    def evaluate(self) -> str:
        return job_text(
            code_of("evaluate"),
            analyses=self._listed_analyses(),
            explored=self._having("is_explored"),
            drawn=self._having("shows_similarity"),
            modalities=self.modalities,
        )

    def report(self) -> str:
        templates = [content_digest(path) for path in sorted(PACKAGE.glob("report/templates/*"))]
        return job_text(code_of("report"), templates)

    def _chains(self, modalities: Sequence[str]) -> tuple[dict[str, Any], list[object]]:
        """Each modality's Steps as JSON, and as plug-ins."""
        confounded = bool(self._cohort.confounds)
        chains = {m: self._cohort.modalities[m].steps(confounded) for m in modalities}
        return chains, [STEPS.load(step) for chain in chains.values() for step in chain]

    def _having(self, feature: str) -> list[tuple[str, str]]:
        return [(task, name) for task in self.tasks for name in self.methods(task, feature)]

    def _listed_analyses(self) -> list[tuple[str, str, Sequence[str]]]:
        return [
            (task, name, analysis.modalities)
            for task in self.tasks
            for name, analysis in self.analyses[task].items()
        ]


def _selecting(analysis: Analysis, part: str) -> dict[str, Any]:
    selector = SELECTORS.dump(analysis.method.selector)
    return {"selector": selector, "modalities": analysis.modalities, "part": Part.parse(part)}
