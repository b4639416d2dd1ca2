"""What the jobs that freeze a cohort's models are told."""

from importlib.metadata import version
from typing import Any

from neurofuse.atlas import atlas_paths
from neurofuse.cohort.survey import Survey
from neurofuse.features.base import CohortKind
from neurofuse.io.fingerprints import content_digest
from neurofuse.paths import PACKAGE
from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.study import PoolSurvey
from neurofuse.plan.task_jobs import TaskJobs


class ModelJobs(TaskJobs):
    def model_fit(self, task: str, method: str) -> str:
        analysis = self.analyses[task][method]
        chains, steps = self._chains(analysis.modalities)
        code = code_of("model_fit", *analysis.method.plugins, *steps)
        return job_text(code, method=analysis.method.dump(), chains=chains)

    def model_folder(self, task: str, method: str) -> str:
        survey, cohort = self._survey, self._cohort
        sources = survey.sources if isinstance(survey, PoolSurvey) else [survey]
        figures = {name: at for name, at in survey.figures.items() if name in cohort.confounds}
        modalities = sorted({*self.task_modalities(task), *(m for m, _ in figures.values())})
        return job_text(
            code_of("model_folder", *(self._kinds[modality] for modality in modalities)),
            [
                content_digest(PACKAGE / "frozen" / "card.md"),
                [_file_digests(source, modality) for source in sources for modality in modalities],
            ],
            study={
                "neurofuse": version("neurofuse"),
                "task": task,
                "method": method,
                "figures": figures,
                "site_column": cohort.participants and cohort.participants.site,
                "pooled": bool(self.pool),
                "keeps_incomplete": cohort.keeps_incomplete(task),
            },
            sources={m: [_settings(source, m) for source in sources] for m in modalities},
            harmonize=cohort.harmonize != "none",
            design=_design_of(self._dumped["validation"]),
        )


def _settings(source: Survey, modality: str) -> list[Any]:
    kind, atlas = source.settings.modalities[modality], source.atlas(modality)
    return [kind.model_dump(mode="json"), atlas if isinstance(atlas, str) else atlas.model_dump()]


def _file_digests(source: Survey, modality: str) -> list[str]:
    kind, base = source.settings.modalities[modality], source.base
    paths = [base / path for role, path in kind.shared_files().items() if role != "path"]
    paths += [] if isinstance(kind, CohortKind) else atlas_paths(source.atlas(modality), base)
    return list(map(content_digest, paths))


def _design_of(validation: dict[str, Any]) -> str:
    """In words, and without the name of a file."""
    design = validation["design"]
    if design == "folds":
        return "{repeats} \N{MULTIPLICATION SIGN} {folds} folds".format_map(validation)
    if isinstance(design, str):
        return design.replace("_", "-")
    return f"tested on {', '.join(design['test_on'])}" if "test_on" in design else "given splits"
