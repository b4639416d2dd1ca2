"""What the jobs that prepare a cohort's tasks are told."""

from collections.abc import Sequence
from typing import Any

from neurofuse.cohort.classes import task_classes
from neurofuse.cohort.survey import Survey
from neurofuse.config.validation import OwnSplits
from neurofuse.io.fingerprints import content_digest
from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.scan_jobs import ScanJobs
from neurofuse.splits import Folds
from neurofuse.stages.scan_ledger import Ledger
from neurofuse.transforms import STEPS


class TaskJobs(ScanJobs):
    def __init__(self, survey: Survey, ledger: Ledger) -> None:
        super().__init__(survey, ledger)
        self.tasks = sorted(self._cohort.tasks)
        self.analyses = {task: self._cohort.analyses(task) for task in self.tasks}
        self.figure_modalities = sorted({modality for modality, _ in survey.figures.values()})

    def task_modalities(self, task: str) -> tuple[str, ...]:
        return self._cohort.task_modalities(task)

    def methods(self, task: str, having: str = "name") -> list[str]:
        """`having` names a property that the Analysis must have."""
        return [name for name, analysis in self.analyses[task].items() if getattr(analysis, having)]

    def participants(self) -> str:
        return job_text(
            code_of("participants"),
            [(p.id, p.label, p.site, p.excluded) for p in self._survey.people.everyone],
            participants=self._source,
            tasks=[self._classes_of(task) for task in self.tasks],
            modalities=self.modalities,
            keep=self._cohort.missing_modalities == "keep",
        )

    def split(self, task: str) -> str:
        survey, cohort, design = self._survey, self._cohort, self._cohort.validation.design
        _, class_of = task_classes(cohort.tasks[task], survey.people.labels)
        return job_text(
            code_of("split"),
            [
                [vars(p) for p in survey.people.everyone if p.label in class_of],
                survey.variables["confounds"] | survey.variables["covariates"],
                isinstance(design, OwnSplits) and content_digest(survey.base / design.splits),
            ],
            where=f"cohorts.{self.name}.tasks.{task}",
            participants=self._source,
            task=self._classes_of(task),
            modalities=self.task_modalities(task),
            validation={k: self._dumped["validation"][k] for k in (*Folds.model_fields, "design")},
            seed=cohort.seed,
            keep=cohort.keeps_incomplete(task),
            harmonize=cohort.harmonize != "none",
            confounds=sorted(cohort.confounds),
            covariates=sorted(cohort.covariates),
            figures=survey.figures,
        )

    def scale(self, task: str) -> str:
        chains, steps = self._chains([*self.task_modalities(task), *self._cohort.baselines(task)])
        return job_text(code_of("scale", *steps), chains=chains)

    def _classes_of(self, task: str) -> dict[str, Any]:
        return self._dumped["tasks"][task] | {"operating_point": None}

    def _chains(self, blocks: Sequence[str]) -> tuple[dict[str, Any], list[object]]:
        """Each Block's Steps as JSON, and as plug-ins."""
        chains = {name: self._cohort.steps(name) for name in blocks}
        return chains, [STEPS.load(step) for chain in chains.values() for step in chain]
