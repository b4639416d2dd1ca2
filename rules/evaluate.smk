rule evaluate_cohort:
    input:
        lambda w: PLAN.per_task(rules.split_task.output.classes, cohort=w.cohort),
        lambda w: PLAN.per_method(*rules.tabulate_method.output, cohort=w.cohort),
    output:
        "{cohort}/metrics.tsv",
        "{cohort}/fold_metrics.tsv",
        "{cohort}/confusion.tsv",
        "{cohort}/roc.tsv",
        "{cohort}/warnings.tsv",
    log:
        "{cohort}/logs/evaluate_cohort.log",
    params:
        lambda w: PLAN[w.cohort].evaluate(),
    shell:
        "{RUN}/evaluate_cohort.py --log {log:q} --folder {wildcards.cohort:q} <<< {params:q}"


rule evaluate:
    input:
        rules.classify.input,
        PLAN.per_cohort(*rules.evaluate_cohort.output),
