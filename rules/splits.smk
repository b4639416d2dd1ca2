rule split_task:
    input:
        lambda w: PLAN.task_features(MODALITY_FILES["stored"], w.cohort, w.task),
    output:
        dataset="{cohort}/work/tasks/{task}/dataset.npz",
        splits="{cohort}/tasks/{task}/splits.tsv",
        classes="{cohort}/tasks/{task}/classes.tsv",
    log:
        "{cohort}/logs/split_task/{task}.log",
    params:
        lambda w: PLAN[w.cohort].split(w.task),
    shell:
        "{RUN}/split_task.py --log {log:q} --base {BASE:q} --stored {input:q}"
        " --dataset {output.dataset:q} --splits {output.splits:q} --classes {output.classes:q}"
        " <<< {params:q}"


rule splits:
    input:
        rules.features.input,
        PLAN.per_task(*rules.split_task.output),
