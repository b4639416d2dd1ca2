"""What the jobs that fit a cohort's methods are told."""

from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.sharing import classify_parts, select_parts
from neurofuse.plan.task_jobs import TaskJobs
from neurofuse.selection import SELECTORS
from neurofuse.stages.parts import WHOLE, Part


class SearchJobs(TaskJobs):
    def select_parts(self, task: str, method: str, part: str = WHOLE) -> list[Part]:
        """Those that may hold any fold of the given part."""
        parts = select_parts(self._survey, task, self.analyses[task][method])
        return [each for each in parts if each.may_share_folds(Part.parse(part))]

    def classify_parts(self, task: str, method: str) -> list[Part]:
        return classify_parts(self._survey, task, self.analyses[task][method])

    def select(self, task: str, method: str, part: str) -> str:
        analysis = self.analyses[task][method]
        return job_text(
            code_of("select", *analysis.method.selectors),
            selectors=analysis.method.dump()["selectors"],
            separate=analysis.method.separates_modalities,
            modalities=analysis.modalities,
            part=Part.parse(part),
        )

    def classify(self, task: str, method: str, part: str) -> str:
        analysis = self.analyses[task][method]
        return job_text(
            code_of("classify", *analysis.method.classifiers),
            method=analysis.method.dump(),
            modalities=analysis.modalities,
            part=Part.parse(part),
        )

    def tabulate(self, task: str, method: str) -> str:
        return job_text(code_of("tabulate"), modalities=self.analyses[task][method].modalities)

    def explore(self, task: str, method: str) -> str:
        analysis = self.analyses[task][method]
        return job_text(
            code_of("explore", *analysis.method.classifiers),
            method=analysis.method.dump(),
            modalities=analysis.modalities,
            surfaces=analysis.surfaces,
            optimistic=analysis.entry.optimistic,
        )

    def similarity(self, task: str, method: str) -> str:
        analysis = self.analyses[task][method]
        (selector,), (chains, steps) = analysis.method.selectors, self._chains(analysis.modalities)
        code = code_of("similarity", selector, *steps)
        return job_text(code, selector=SELECTORS.dump(selector), chains=chains)
