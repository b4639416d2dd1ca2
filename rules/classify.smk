rule classify_folds:
    input:
        dataset=rules.split_task.output.dataset,
        steps=rules.scale_folds.output.steps,
        selections=lambda w: expand(
            rules.select_folds.output.selections,
            **{**w, "part": PLAN[w.cohort].select_parts(w.task, w.method, w.part)},
        ),
    output:
        "{cohort}/work/tasks/{task}/{method}/{part}.npz",
    log:
        "{cohort}/logs/classify_folds/{task}/{method}/{part}.log",
    params:
        lambda w: PLAN[w.cohort].classify(w.task, w.method, w.part),
    shell:
        "{RUN}/classify_folds.py --log {log:q} --dataset {input.dataset:q} --steps {input.steps:q}"
        " --selections {input.selections:q} --folds {output:q} <<< {params:q}"


rule tabulate_method:
    input:
        dataset=rules.split_task.output.dataset,
        folds=lambda w: expand(
            rules.classify_folds.output, part=PLAN[w.cohort].classify_parts(w.task, w.method), **w
        ),
    output:
        predictions="{cohort}/tasks/{task}/{method}/predictions.tsv",
        parameters="{cohort}/tasks/{task}/{method}/parameters.tsv",
        selected="{cohort}/tasks/{task}/{method}/selected.tsv",
        regions="{cohort}/tasks/{task}/{method}/regions.tsv",
        convergence="{cohort}/tasks/{task}/{method}/convergence.tsv",
    log:
        "{cohort}/logs/tabulate_method/{task}/{method}.log",
    params:
        lambda w: PLAN[w.cohort].tabulate(w.task, w.method),
    shell:
        "{RUN}/tabulate_method.py --log {log:q} --dataset {input.dataset:q} --folds {input.folds:q}"
        " --predictions {output.predictions:q} --parameters {output.parameters:q}"
        " --selected {output.selected:q} --regions {output.regions:q}"
        " --convergence {output.convergence:q} <<< {params:q}"


rule classify:
    input:
        rules.select.input,
        PLAN.per_classify_part(*rules.classify_folds.output),
        PLAN.per_method(*rules.tabulate_method.output),
