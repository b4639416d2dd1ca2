"""What the jobs that judge a cohort's methods are told."""

from collections.abc import Sequence

from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.task_jobs import TaskJobs


class EvaluationJobs(TaskJobs):
    def describe(self) -> str:
        return job_text(
            code_of("describe"),
            self._survey.variables["demographics"],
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

    def _having(self, feature: str) -> list[tuple[str, str]]:
        return [(task, name) for task in self.tasks for name in self.methods(task, feature)]

    def _listed_analyses(self) -> list[tuple[str, str, Sequence[str]]]:
        return [
            (task, name, analysis.modalities)
            for task in self.tasks
            for name, analysis in self.analyses[task].items()
        ]
