rule scale_folds:
    input:
        rules.split_task.output.dataset,
    output:
        steps="{cohort}/tasks/{task}/scaling.npz",
        table="{cohort}/tasks/{task}/scaling.tsv",
        notes="{cohort}/work/tasks/{task}/notes.json",
    log:
        "{cohort}/logs/scale_folds/{task}.log",
    params:
        PLAN.job("scale"),
    shell:
        "{resources.run}/scale_folds.py --log {log:q} --dataset {input:q} --steps {output.steps:q}"
        " --table {output.table:q} --notes {output.notes:q} <<< {params:q}"


rule scale:
    input:
        rules.splits.input,
        PLAN.every("task", *rules.scale_folds.output),
