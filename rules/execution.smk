# How jobs are started. directives.smk gives this to each rule.

import shlex

from snakemake.settings.types import DeploymentMethod

from neurofuse.paths import WORKFLOW
from neurofuse.plan.interpreter import python_command, replace_unwritable_home

SCRATCH = PLAN.study.results / ".snakemake" / "jobs"
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
RUN = shlex.join([*python_command(SCRATCH, IN_CONDA), str(WORKFLOW / "scripts")])

replace_unwritable_home(SCRATCH)
