rule permute_labels:
    input:
        rules.split_task.output.dataset,
    output:
        "{cohort}/work/tasks/{task}/{method}/permutations/{part}.tsv",
    log:
        "{cohort}/logs/permute_labels/{task}/{method}/{part}.log",
    params:
        PLAN.job("permute"),
    shell:
        "{resources.run}/permute_labels.py --log {log:q} --dataset {input:q} --null {output:q}"
        " <<< {params:q}"


rule judge_significance:
    input:
        metrics="{cohort}/metrics.tsv",
        parts=PLAN.own("permutation_part", *rules.permute_labels.output),
    output:
        null="{cohort}/permutation_null.tsv",
        tests="{cohort}/permutations.tsv",
    log:
        "{cohort}/logs/judge_significance.log",
    params:
        PLAN.job("significance"),
    shell:
        "{resources.run}/judge_significance.py --log {log:q} --metrics {input.metrics:q}"
        " --parts {input.parts:q} --null {output.null:q} --tests {output.tests:q} <<< {params:q}"
