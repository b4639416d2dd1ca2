"""What all of a cohort's jobs are told."""

import platform
from importlib.metadata import version
from importlib.util import find_spec

from neurofuse.plan.evaluation_jobs import EvaluationJobs
from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.model_jobs import ModelJobs
from neurofuse.plan.permutation_jobs import PermutationJobs
from neurofuse.plan.report_jobs import ReportJobs
from neurofuse.plan.search_jobs import SearchJobs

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


class CohortJobs(SearchJobs, EvaluationJobs, PermutationJobs, ModelJobs, ReportJobs):
    """Each public method that returns text describes the job of the stage module of that name."""

    def provenance(self) -> str:
        methods = [
            {**entry.model_dump(mode="json"), "grids": entry.resolved(self._cohort.grids)}
            for entry in self._cohort.methods
        ]
        resolved = {"cohorts": {self.name: {**self._dumped, "methods": methods, "grids": {}}}}
        installed = {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES}
        if any("hdnn" in entry.parts for entry in self._cohort.methods) and find_spec("torch"):
            installed["torch"] = version("torch")
        return job_text(code_of("provenance"), resolved=resolved, installed=installed)
