# The directives that all rules with a script share. It must be included after them.

from functools import partial

from snakemake.resources import Resources

from neurofuse.plan.resources import Needs

NEEDS = Needs(PLAN.study.cohorts)
SCRIPTS = [script.stem for script in WORKFLOW.glob("scripts/*.py")]
SET_RESOURCES = workflow.resource_settings._parsed_overwrite_resources

# A workflow that uses this one as a module may rename a rule, or leave it out.
for name in filter(rules.has, SCRIPTS):
    each = getattr(rules, name).rule
    if not each.shellcmd:
        continue

    # Every job has one thread, which is Snakemake's default. Unlike params, resources rerun
    # nothing when they change, so `run` and `base` let the study or the package move.
    ours = {
        "mem_mb": partial(NEEDS.mem_mb, name),
        "runtime": partial(NEEDS.runtime, name),
        "run": RUN,
        "base": str(PLAN.study.base),
    }
    from_use_rule = each.ruleinfo.resources[1] if each.ruleinfo.resources else {}
    for layer in (ours, from_use_rule, SET_RESOURCES.get(each.name, {})):
        each.resources.update(Resources.from_mapping(layer))

    each.conda_env = each.conda_env or str(WORKFLOW / "envs" / "environment.yaml")

    if not each.benchmark:
        each.benchmark_modifier = each.log_modifier
        each.benchmark = each.ruleinfo.log.paths[0].removesuffix(".log") + ".benchmark"

    if NEEDS.is_trivial(name, each.wildcard_names):
        workflow.localrules(each.name)
        # No scheduler stopped it, so it would fail in the same way.
        each.restart_times = 0
