# From a cohort's images and tables to a cross-validated diagnosis. With no config, the demo.

from snakemake.utils import min_version

from neurofuse.plan.supervision import supervise
from neurofuse.plan.workflow import open_workflow

min_version("9.27")

# neurofuse reads the config files itself, since YAML's own typing would change labels and ids.
PLAN = open_workflow(workflow, config)


# Snakemake's record of what ran must stay with the results, even under --directory.
workdir: PLAN.study.results


PLAN.enter_results()


wildcard_constraints:
    cohort=r"[^/]+",
    modality=r"[^/]+",
    task=r"[^/]+",
    method=r"[^/]+",
    part=r"\d+-of-\d+",


include: "rules/execution.smk"
include: "rules/cohort.smk"
include: "rules/preprocess.smk"
include: "rules/features.smk"
include: "rules/splits.smk"
include: "rules/scale.smk"
include: "rules/select.smk"
include: "rules/classify.smk"
include: "rules/explain.smk"
include: "rules/permute.smk"
include: "rules/evaluate.smk"
include: "rules/model.smk"
include: "rules/report.smk"
include: "rules/directives.smk"


rule all:
    default_target: True
    input:
        rules.model.input,
        rules.report.input,


supervise(workflow, rules, PLAN)


onsuccess:
    PLAN.on_success(workflow.dag_settings.targets)
