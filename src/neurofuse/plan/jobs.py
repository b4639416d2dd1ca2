"""What each of a cohort's jobs is told, as one JSON text.

Snakemake reruns a job when that text changes. So it holds all that the job's result depends on,
other than the job's input artifacts, and nothing else. Other users of a machine can see a
command line, so labels enter it only as a fingerprint.
"""

import platform
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any

from neurofuse.atlas import atlas_paths
from neurofuse.classification import CLASSIFIERS
from neurofuse.cohort.people import task_classes
from neurofuse.cohort.scans import located, shared_roles
from neurofuse.cohort.survey import Survey
from neurofuse.config.methods import Analysis
from neurofuse.io.fingerprints import canonical_json, code_digest, content_digest, digest, stamps
from neurofuse.paths import PACKAGE, WORKFLOW
from neurofuse.plan.sharing import classify_parts, scan_parts, select_parts
from neurofuse.selection import SELECTORS
from neurofuse.splits import Folds
from neurofuse.stages.parts import Part
from neurofuse.transforms import STEPS

_PACKAGES = ("neurofuse", "snakemake", "numpy", "scipy", "numba", "nibabel", "matplotlib")


def _code(stage: str, *plugins: object) -> str:
    return code_digest(f"neurofuse.stages.{stage}", *(type(p).__module__ for p in plugins))


def _job(code: str, depends_on: object = None, **arguments: object) -> str:
    return canonical_json({"arguments": arguments, "fingerprint": digest([code, depends_on])})


class CohortJobs:
    """Each public method that returns text describes the job of the stage module of that name."""

    def __init__(self, name: str, survey: Survey) -> None:
        self.name, self._survey, self._cohort = name, survey, survey.settings
        self._dumped = self._cohort.model_dump(mode="json")
        self.modalities = sorted(self._cohort.modalities)
        self.tasks = sorted(self._cohort.tasks)
        self.analyses = {task: self._cohort.analyses(task) for task in self.tasks}

    def task_modalities(self, task: str) -> tuple[str, ...]:
        return self._cohort.task_modalities(task)

    def scan_parts(self, modality: str) -> list[Part]:
        return scan_parts(self._survey, modality)

    def select_parts(self, task: str, method: str, part: str = "1-of-1") -> list[Part]:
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
        return _job(_code("provenance"), resolved=resolved, installed=installed)

    def list_scans(self) -> str:
        return _job(_code("list_scans"), scans=self._survey.scans)

    def extract(self, modality: str, part: str) -> str:
        own = Part.parse(part)
        scans = {id_: files for id_, files in self._stamped[modality].items() if own.holds(id_)}
        code = _code("extract", self._cohort.modalities[modality])
        context = digest([code, self._atlas_digests, self._shared_digests(modality)])
        kind, atlas = self._extraction_keys(modality), self._dumped["atlas"]
        return _job(code, kind=kind, atlas=atlas, scans=scans, context=context)

    def collect(self, modality: str) -> str:
        return _job(
            _code("collect", self._cohort.modalities[modality]),
            self._shared_digests(modality),
            where=f"cohorts.{self.name}.modalities.{modality}",
            kind=self._extraction_keys(modality),
            max_excluded=self._cohort.max_excluded,
            ids=self._survey.ids,
        )

    def participants(self) -> str:
        return _job(
            _code("participants"),
            [(person.id, person.label) for person in self._survey.people],
            participants=self._dumped["participants"],
            tasks=[self._dumped["tasks"][task] for task in self.tasks],
            modalities=self.modalities,
        )

    def split(self, task: str) -> str:
        people = self._survey.people
        _, class_of = task_classes(self._cohort.tasks[task], {person.label for person in people})
        return _job(
            _code("split"),
            [vars(person) for person in people if person.label in class_of],
            where=f"cohorts.{self.name}.tasks.{task}",
            participants=self._dumped["participants"],
            task=self._dumped["tasks"][task],
            modalities=self.task_modalities(task),
            folds={key: self._dumped["validation"][key] for key in Folds.model_fields},
            seed=self._cohort.seed,
        )

    def scale(self, task: str) -> str:
        chains, steps = self._chains(self.task_modalities(task))
        return _job(_code("scale", *steps), chains=chains)

    def select(self, task: str, method: str, part: str) -> str:
        analysis = self.analyses[task][method]
        separate = analysis.method.classifier.separates_modalities
        code = _code("select", analysis.method.selector)
        return _job(code, **_selecting(analysis, part), separate=separate)

    def classify(self, task: str, method: str, part: str) -> str:
        analysis = self.analyses[task][method]
        classifier, criterion = analysis.method.classifier, analysis.method.criterion
        return _job(
            _code("classify", classifier),
            **_selecting(analysis, part),
            classifier=CLASSIFIERS.dump(classifier),
            criterion=criterion,
        )

    def tabulate(self, task: str, method: str) -> str:
        return _job(_code("tabulate"), modalities=self.analyses[task][method].modalities)

    def explore(self, task: str, method: str) -> str:
        analysis = self.analyses[task][method]
        return _job(
            _code("explore", analysis.method.classifier),
            selector=SELECTORS.dump(analysis.method.selector),
            classifier=CLASSIFIERS.dump(analysis.method.classifier),
            modalities=analysis.modalities,
            surfaces=analysis.surfaces,
            optimistic=analysis.entry.optimistic,
        )

    def similarity(self, task: str, method: str) -> str:
        analysis = self.analyses[task][method]
        selector, (chains, steps) = analysis.method.selector, self._chains(analysis.modalities)
        code = _code("similarity", selector, *steps)
        return _job(code, selector=SELECTORS.dump(selector), chains=chains)

    def describe(self) -> str:
        return _job(
            _code("describe"),
            self._survey.variables,
            participants=self._dumped["participants"],
            columns=self._cohort.demographics,
            tasks=self.tasks,
        )

    def rank(self) -> str:
        genetic = [m for m in self.modalities if self._dumped["modalities"][m].get("gene_table")]
        analyses = self._listed_analyses()
        return _job(_code("rank"), analyses=analyses, top=self._cohort.top, with_genes=genetic)

    def evaluate(self) -> str:
        explored = [
            (task, name)
            for task in self.tasks
            for name, a in self.analyses[task].items()
            if a.is_explored
        ]
        return _job(
            _code("evaluate"),
            analyses=self._listed_analyses(),
            explored=explored,
            modalities=self.modalities,
        )

    def report(self) -> str:
        templates = [content_digest(path) for path in sorted(PACKAGE.glob("report/templates/*"))]
        return _job(_code("report"), templates)

    def _extraction_keys(self, modality: str) -> dict[str, Any]:
        kind = self._cohort.modalities[modality]
        return kind.model_dump(mode="json", exclude=set(kind.fold_keys))

    def _chains(self, modalities: Sequence[str]) -> tuple[dict[str, Any], list[object]]:
        """Each modality's Steps as JSON, and as plug-ins."""
        chains = {modality: self._cohort.modalities[modality].steps() for modality in modalities}
        return chains, [STEPS.load(step) for chain in chains.values() for step in chain]

    def _listed_analyses(self) -> list[tuple[str, str, Sequence[str]]]:
        return [
            (task, name, analysis.modalities)
            for task in self.tasks
            for name, analysis in self.analyses[task].items()
        ]

    @cached_property
    def _stamped(self) -> dict[str, dict[str, dict[str, tuple[str, str]]]]:
        """Each file's path and stamp, by modality, id and role."""
        base, stamped = self._survey.base, {}
        for modality, scans in self._survey.scans.items():
            found = stamps(base / path for roles in scans.values() for path in roles.values())
            stamped[modality] = {
                id_: {role: (path, found[base / path]) for role, path in roles.items()}
                for id_, roles in scans.items()
            }
        return stamped

    @cached_property
    def _atlas_digests(self) -> list[str]:
        """Reference regions and the alignment check use the bundled images under any atlas."""
        bundled = sorted(WORKFLOW.glob("atlases/*/*.nii.gz"))
        own = atlas_paths(self._cohort.atlas, self._survey.base)
        return [content_digest(path) for path in (*own, *bundled)]

    def _shared_digests(self, modality: str) -> dict[str, str]:
        kind, base = self._cohort.modalities[modality], self._survey.base
        files = located(shared_roles(kind, base), base)
        return {role: content_digest(path) for role, path in files.items()}


def _selecting(analysis: Analysis, part: str) -> dict[str, Any]:
    selector = SELECTORS.dump(analysis.method.selector)
    return {"selector": selector, "modalities": analysis.modalities, "part": Part.parse(part)}
