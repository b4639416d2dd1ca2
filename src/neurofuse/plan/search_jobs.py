"""What the jobs that fit a cohort's methods are told."""

from typing import Any

from neurofuse.classification import CLASSIFIERS
from neurofuse.config.methods import Analysis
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


def _selecting(analysis: Analysis, part: str) -> dict[str, Any]:
    selector = SELECTORS.dump(analysis.method.selector)
    return {"selector": selector, "modalities": analysis.modalities, "part": Part.parse(part)}
