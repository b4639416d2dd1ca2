"""What the jobs that judge a cohort's methods are told."""

from typing import Any

from neurofuse.config.methods import Analysis
from neurofuse.config.study import SITE
from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.task_jobs import TaskJobs
from neurofuse.search.landscape import flat_candidates


class EvaluationJobs(TaskJobs):
    def describe(self) -> str:
        return job_text(
            code_of("describe"),
            self._survey.variables["demographics"],
            participants=self._source,
            columns=list(self._survey.variables["demographics"]),
            tasks=self.tasks,
        )

    def rank(self) -> str:
        genetic = [m for m in self.modalities if self._dumped["modalities"][m].get("gene_table")]
        analyses = [
            (task, name, not analysis.entry.method.startswith("none-"))
            for task in self.tasks
            for name, analysis in self.analyses[task].items()
        ]
        return job_text(
            code_of("rank"), analyses=analyses, top=self._cohort.top, with_genes=genetic
        )

    def evaluate(self) -> str:
        subgroups = self._cohort.subgroups
        return job_text(
            code_of("evaluate"),
            self._survey.variables["subgroups"],
            tasks=[
                (task, [(name, _judged(own)) for name, own in self.analyses[task].items()])
                for task in self.tasks
            ],
            modalities=self.modalities,
            corrections=self._corrections(),
            participants=self._source if subgroups else None,
            subgroups=subgroups,
        )

    def _corrections(self) -> dict[str, Any]:
        cohort, combat = self._cohort, self._cohort.harmonize == "combat"
        site = [(cohort.participants and cohort.participants.site) or SITE] * cohort.has_sites
        known_site = site * ("validation.design" not in cohort.needing_sites)
        return {
            "covariates": sorted({*cohort.covariates, *cohort.confounds, *known_site}),
            "removed": sorted({*cohort.confounds, *site * combat}),
            "on_controls": bool(cohort.confounds) and cohort.fit_confounds_on == "controls",
            "combat": combat,
        }


def _judged(analysis: Analysis) -> dict[str, Any]:
    return {
        "modalities": analysis.modalities,
        "explored": analysis.is_explored,
        "linear": all(classifier.is_linear for classifier in analysis.method.classifiers),
        "drawn": analysis.shows_similarity,
        "grid": _numeric_grid(analysis) if analysis.is_whole else {},
    }


def _numeric_grid(analysis: Analysis) -> dict[str, list[float]]:
    """An average chooses no one point, and kernel weights have no edge to move."""
    if analysis.method.averages:
        return {}
    points = flat_candidates(analysis.method, analysis.modalities)
    return {
        name: sorted({point[name] for point in points})
        for name in points[0]
        if not name.startswith("beta_")
        and all(isinstance(point.get(name), int | float) for point in points)
    }
