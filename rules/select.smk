rule select_folds:
    input:
        dataset=rules.split_task.output.dataset,
        steps=rules.scale_folds.output.steps,
    output:
        selections="{cohort}/tasks/{task}/{method}/selection/{part}.npz",
        table="{cohort}/tasks/{task}/{method}/selection/{part}.tsv",
    log:
        "{cohort}/logs/select_folds/{task}/{method}/{part}.log",
    params:
        PLAN.job("select"),
    shell:
        "{resources.run}/select_folds.py --log {log:q} --dataset {input.dataset:q}"
        " --steps {input.steps:q} --selections {output.selections:q} --table {output.table:q}"
        " <<< {params:q}"


rule select:
    input:
        rules.scale.input,
        PLAN.every("select_part", *rules.select_folds.output),
