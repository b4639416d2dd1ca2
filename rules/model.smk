# Apart from the folder, so that a new figure for the card fits nothing again.
rule fit_on_everyone:
    input:
        rules.split_task.output.dataset,
    output:
        "{cohort}/work/tasks/{task}/{method}/weights.npz",
    log:
        "{cohort}/logs/fit_on_everyone/{task}/{method}.log",
    params:
        PLAN.job("model_fit"),
    shell:
        "{resources.run}/fit_on_everyone.py --log {log:q} --dataset {input:q} --weights {output:q}"
        " <<< {params:q}"


rule freeze_model:
    input:
        "{cohort}/metrics.tsv",
        "{cohort}/demographics.tsv",
        PLAN.own("task_modality", MODALITY_FILES["features"]),
        dataset=rules.split_task.output.dataset,
        weights=rules.fit_on_everyone.output,
    output:
        directory("{cohort}/tasks/{task}/{method}/model"),
    log:
        "{cohort}/logs/freeze_model/{task}/{method}.log",
    params:
        PLAN.job("model_folder"),
    shell:
        "{resources.run}/freeze_model.py --log {log:q} --base {resources.base:q}"
        " --cohort {wildcards.cohort:q} --dataset {input.dataset:q} --weights {input.weights:q}"
        " --folder {output:q} <<< {params:q}"


rule model:
    input:
        rules.evaluate.input,
        PLAN.every(
            "whole_method",
            *rules.fit_on_everyone.output,
            *rules.freeze_model.output,
        ),


# What `neurofuse predict` asks for. It collects them itself, since any number of scans may fail.
rule extractions:
    input:
        rules.preprocess.input,
        PLAN.every("scan_part", *rules.extract_scans.output),
