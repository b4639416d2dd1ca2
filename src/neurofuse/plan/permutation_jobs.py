"""What the jobs of a cohort's permutation tests are told."""

from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.sharing import permutation_parts
from neurofuse.plan.task_jobs import TaskJobs
from neurofuse.stages.parts import Part


class PermutationJobs(TaskJobs):
    def permutation_parts(self, task: str, method: str) -> list[Part]:
        return permutation_parts(self._survey, task, self.analyses[task][method])

    def permute(self, task: str, method: str, part: str) -> str:
        analysis = self.analyses[task][method]
        chains, steps = self._chains(analysis.modalities)
        return job_text(
            code_of("permute", *analysis.method.plugins, *steps),
            method=analysis.method.dump(),
            chains=chains,
            permutations=self._cohort.validation.permutations,
            part=Part.parse(part),
        )

    def significance(self) -> str:
        return job_text(code_of("significance"))
