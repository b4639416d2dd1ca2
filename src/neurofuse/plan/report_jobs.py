"""What the jobs that explain and show a cohort's results are told."""

from functools import cache

from neurofuse.atlas import atlas_paths
from neurofuse.features.base import ScanKind
from neurofuse.io.fingerprints import content_digest
from neurofuse.paths import BRAIN_OUTLINE, PACKAGE
from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.task_jobs import TaskJobs


@cache
def _templates() -> list[str]:
    folders = PACKAGE / "report" / "templates", PACKAGE / "report" / "methods" / "wording"
    paths = [path for folder in folders for path in sorted(folder.rglob("*"))]
    return list(map(content_digest, [*paths, BRAIN_OUTLINE]))


def index_job(cohorts: list[str]) -> str:
    return job_text(code_of("index"), [_templates(), cohorts])


class ReportJobs(TaskJobs):
    def explain(self, task: str) -> str:
        chains, steps = self._chains(self.task_modalities(task))
        methods, top = self.methods(task, "is_whole"), self._cohort.top
        unsigned = [m for m in methods if not self.analyses[task][m].method.selectors[0].has_signs]
        code = code_of("explain", *steps)
        return job_text(code, methods=methods, unsigned=unsigned, chains=chains, top=top)

    def maps(self, task: str) -> str:
        survey = self._survey
        atlases = {
            modality: survey.atlas(modality)
            for modality in self.task_modalities(task)
            if isinstance(kind := self._kinds[modality], ScanKind) and kind.uses_atlas
        }
        return job_text(
            code_of("maps"),
            [content_digest(p) for own in atlases.values() for p in atlas_paths(own, survey.base)],
            method=self.methods(task)[0],
            atlases={
                m: own if isinstance(own, str) else own.model_dump() for m, own in atlases.items()
            },
        )

    def report(self) -> str:
        return job_text(code_of("report"), _templates())
