rule split_task:
    input:
        PLAN.own("task_modality", MODALITY_FILES["stored"]),
    output:
        dataset="{cohort}/work/tasks/{task}/dataset.npz",
        splits="{cohort}/tasks/{task}/splits.tsv",
        classes="{cohort}/tasks/{task}/classes.tsv",
    log:
        "{cohort}/logs/split_task/{task}.log",
    params:
        PLAN.job("split"),
    shell:
        "{RUN}/split_task.py --log {log:q} --base {BASE:q} --stored {input:q}"
        " --dataset {output.dataset:q} --splits {output.splits:q} --classes {output.classes:q}"
        " <<< {params:q}"


rule splits:
    input:
        rules.features.input,
        PLAN.every("task", *rules.split_task.output),
