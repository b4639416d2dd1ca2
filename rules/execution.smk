# How jobs are started. directives.smk gives this to each rule.

import shlex

from snakemake.settings.types import DeploymentMethod

from neurofuse.paths import WORKFLOW
from neurofuse.plan.interpreter import python_command

PYTHON = python_command(
    PLAN.study.results / ".snakemake" / "jobs",
    in_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
)
RUN = shlex.join([*PYTHON, str(WORKFLOW / "scripts")])
