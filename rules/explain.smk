rule explain_features:
    input:
        PLAN.own("whole_method", *rules.tabulate_method.output),
        dataset=rules.split_task.output.dataset,
    output:
        patterns="{cohort}/tasks/{task}/patterns.tsv",
        distributions="{cohort}/tasks/{task}/distributions.tsv",
    log:
        "{cohort}/logs/explain_features/{task}.log",
    params:
        PLAN.job("explain"),
    shell:
        "{resources.run}/explain_features.py --log {log:q} --dataset {input.dataset:q}"
        " --patterns {output.patterns:q} --distributions {output.distributions:q} <<< {params:q}"


rule paint_maps:
    input:
        rules.explain_features.output.patterns,
    output:
        directory("{cohort}/tasks/{task}/maps"),
    log:
        "{cohort}/logs/paint_maps/{task}.log",
    params:
        PLAN.job("maps"),
    shell:
        "{resources.run}/paint_maps.py --log {log:q} --base {resources.base:q} --patterns {input:q}"
        " --folder {output:q} <<< {params:q}"
