rule split_task:
    input:
        stored=PLAN.own("task_modality", MODALITY_FILES["stored"]),
        qc=PLAN.own("figure_modality", MODALITY_FILES["qc"]),
    output:
        dataset="{cohort}/work/tasks/{task}/dataset.npz",
        splits="{cohort}/tasks/{task}/splits.tsv",
        classes="{cohort}/tasks/{task}/classes.tsv",
        people="{cohort}/tasks/{task}/people.tsv",
    log:
        "{cohort}/logs/split_task/{task}.log",
    params:
        PLAN.job("split"),
    shell:
        "{resources.run}/split_task.py --log {log:q} --base {resources.base:q}"
        " --stored {input.stored:q} --qc {wildcards.cohort:q}/qc --people {output.people:q}"
        " --dataset {output.dataset:q} --splits {output.splits:q} --classes {output.classes:q}"
        " <<< {params:q}"


rule splits:
    input:
        rules.features.input,
        PLAN.every("task", *rules.split_task.output),
