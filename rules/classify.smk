rule classify_folds:
    input:
        dataset=rules.split_task.output.dataset,
        steps=rules.scale_folds.output.steps,
        selections=PLAN.own("select_part", rules.select_folds.output.selections),
    output:
        "{cohort}/work/tasks/{task}/{method}/{part}.npz",
    log:
        "{cohort}/logs/classify_folds/{task}/{method}/{part}.log",
    params:
        PLAN.job("classify"),
    shell:
        "{resources.run}/classify_folds.py --log {log:q} --dataset {input.dataset:q}"
        " --steps {input.steps:q} --selections {input.selections:q} --folds {output:q}"
        " <<< {params:q}"


rule tabulate_method:
    input:
        dataset=rules.split_task.output.dataset,
        folds=PLAN.own("classify_part", *rules.classify_folds.output),
    output:
        predictions="{cohort}/tasks/{task}/{method}/predictions.tsv",
        parameters="{cohort}/tasks/{task}/{method}/parameters.tsv",
        selected="{cohort}/tasks/{task}/{method}/selected.tsv",
        regions="{cohort}/tasks/{task}/{method}/regions.tsv",
        convergence="{cohort}/tasks/{task}/{method}/convergence.tsv",
    log:
        "{cohort}/logs/tabulate_method/{task}/{method}.log",
    params:
        PLAN.job("tabulate"),
    shell:
        "{resources.run}/tabulate_method.py --log {log:q} --dataset {input.dataset:q}"
        " --folds {input.folds:q} --predictions {output.predictions:q}"
        " --parameters {output.parameters:q} --selected {output.selected:q}"
        " --regions {output.regions:q} --convergence {output.convergence:q} <<< {params:q}"


rule classify:
    input:
        rules.select.input,
        PLAN.every("classify_part", *rules.classify_folds.output),
        PLAN.every("method", *rules.tabulate_method.output),
