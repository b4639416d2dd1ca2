rule explore_grid:
    input:
        dataset=rules.split_task.output.dataset,
        steps=rules.scale_folds.output.steps,
        selections=PLAN.own("select_part", rules.select_folds.output.selections),
        folds=PLAN.own("classify_part", *rules.classify_folds.output),
    output:
        "{cohort}/work/tasks/{task}/{method}/explored.json",
    log:
        "{cohort}/logs/explore_grid/{task}/{method}.log",
    params:
        PLAN.job("explore"),
    shell:
        "{resources.run}/explore_grid.py --log {log:q} --dataset {input.dataset:q}"
        " --steps {input.steps:q} --selections {input.selections:q} --folds {input.folds:q}"
        " --findings {output:q} <<< {params:q}"


rule draw_similarity:
    input:
        rules.split_task.output.dataset,
    output:
        "{cohort}/tasks/{task}/{method}/similarity.tsv",
    log:
        "{cohort}/logs/draw_similarity/{task}/{method}.log",
    params:
        PLAN.job("similarity"),
    shell:
        "{resources.run}/draw_similarity.py --log {log:q} --dataset {input:q} --table {output:q}"
        " <<< {params:q}"


rule describe_people:
    input:
        PLAN.own("task", rules.split_task.output.dataset),
    output:
        "{cohort}/demographics.tsv",
    log:
        "{cohort}/logs/describe_people.log",
    params:
        PLAN.job("describe"),
    shell:
        "{resources.run}/describe_people.py --log {log:q} --base {resources.base:q}"
        " --datasets {input:q} --table {output:q} <<< {params:q}"


rule rank_features:
    input:
        PLAN.own("method", *rules.tabulate_method.output),
    output:
        "{cohort}/top_features.tsv",
        "{cohort}/top_genes.tsv",
        "{cohort}/overlap.tsv",
        "{cohort}/stability.tsv",
    log:
        "{cohort}/logs/rank_features.log",
    params:
        PLAN.job("rank"),
    shell:
        "{resources.run}/rank_features.py --log {log:q} --folder {wildcards.cohort:q}"
        " <<< {params:q}"


rule evaluate_cohort:
    input:
        PLAN.own("modality", MODALITY_FILES["stored"]),
        PLAN.own(
            "task",
            rules.split_task.output.classes,
            rules.split_task.output.people,
        ),
        PLAN.own("task", rules.scale_folds.output.notes),
        PLAN.own("method", *rules.tabulate_method.output),
        PLAN.own("explored_method", *rules.explore_grid.output),
    output:
        report("{cohort}/metrics.tsv", category="{cohort}"),
        "{cohort}/fold_metrics.tsv",
        "{cohort}/confusion.tsv",
        "{cohort}/roc.tsv",
        "{cohort}/warnings.tsv",
        "{cohort}/comparisons.tsv",
        "{cohort}/gains.tsv",
        "{cohort}/surfaces.tsv",
        "{cohort}/optimistic.tsv",
        "{cohort}/calibration.tsv",
        "{cohort}/subgroups.tsv",
    log:
        "{cohort}/logs/evaluate_cohort.log",
    params:
        PLAN.job("evaluate"),
    shell:
        "{resources.run}/evaluate_cohort.py --log {log:q} --base {resources.base:q}"
        " --folder {wildcards.cohort:q} <<< {params:q}"


rule record_provenance:
    """After the figures, so that a failed run leaves the config that made the old ones."""
    input:
        rules.evaluate_cohort.output,
        rules.judge_significance.output,
    output:
        config="{cohort}/config.yaml",
        versions="{cohort}/versions.tsv",
    log:
        "{cohort}/logs/record_provenance.log",
    params:
        PLAN.job("provenance"),
    shell:
        "{resources.run}/record_provenance.py --log {log:q} --config {output.config:q}"
        " --versions {output.versions:q} <<< {params:q}"


rule evaluate:
    input:
        rules.classify.input,
        PLAN.every("explored_method", *rules.explore_grid.output),
        PLAN.every("permutation_part", *rules.permute_labels.output),
        PLAN.every("cohort", *rules.judge_significance.output),
        PLAN.every("task", *rules.explain_features.output, *rules.paint_maps.output),
        PLAN.every("drawn_method", *rules.draw_similarity.output),
        PLAN.every("cohort", *rules.describe_people.output, *rules.rank_features.output),
        PLAN.every(
            "cohort",
            *rules.evaluate_cohort.output,
            *rules.record_provenance.output,
        ),
