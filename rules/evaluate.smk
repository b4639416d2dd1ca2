rule explore_grid:
    input:
        dataset=rules.split_task.output.dataset,
        steps=rules.scale_folds.output.steps,
        selections=lambda w: expand(
            rules.select_folds.output.selections,
            part=PLAN[w.cohort].select_parts(w.task, w.method),
            **w,
        ),
        folds=lambda w: expand(
            rules.classify_folds.output, part=PLAN[w.cohort].classify_parts(w.task, w.method), **w
        ),
    output:
        "{cohort}/work/tasks/{task}/{method}/explored.json",
    log:
        "{cohort}/logs/explore_grid/{task}/{method}.log",
    params:
        lambda w: PLAN[w.cohort].explore(w.task, w.method),
    shell:
        "{RUN}/explore_grid.py --log {log:q} --dataset {input.dataset:q} --steps {input.steps:q}"
        " --selections {input.selections:q} --folds {input.folds:q} --findings {output:q}"
        " <<< {params:q}"


rule draw_similarity:
    input:
        rules.split_task.output.dataset,
    output:
        "{cohort}/tasks/{task}/{method}/similarity.tsv",
    log:
        "{cohort}/logs/draw_similarity/{task}/{method}.log",
    params:
        lambda w: PLAN[w.cohort].similarity(w.task, w.method),
    shell:
        "{RUN}/draw_similarity.py --log {log:q} --dataset {input:q} --table {output:q}"
        " <<< {params:q}"


rule describe_people:
    input:
        lambda w: PLAN.per_task(rules.split_task.output.dataset, cohort=w.cohort),
    output:
        "{cohort}/demographics.tsv",
    log:
        "{cohort}/logs/describe_people.log",
    params:
        lambda w: PLAN[w.cohort].describe(),
    shell:
        "{RUN}/describe_people.py --log {log:q} --base {BASE:q} --datasets {input:q}"
        " --table {output:q} <<< {params:q}"


rule rank_features:
    input:
        lambda w: PLAN.per_method(*rules.tabulate_method.output, cohort=w.cohort),
    output:
        "{cohort}/top_features.tsv",
        "{cohort}/top_genes.tsv",
        "{cohort}/overlap.tsv",
    log:
        "{cohort}/logs/rank_features.log",
    params:
        lambda w: PLAN[w.cohort].rank(),
    shell:
        "{RUN}/rank_features.py --log {log:q} --folder {wildcards.cohort:q} <<< {params:q}"


rule evaluate_cohort:
    input:
        lambda w: PLAN.per_modality(MODALITY_FILES["stored"], cohort=w.cohort),
        lambda w: PLAN.per_task(
            rules.split_task.output.classes, rules.scale_folds.output.notes, cohort=w.cohort
        ),
        lambda w: PLAN.per_method(*rules.tabulate_method.output, cohort=w.cohort),
        lambda w: PLAN.per_method(*rules.explore_grid.output, cohort=w.cohort, only="is_explored"),
    output:
        "{cohort}/metrics.tsv",
        "{cohort}/fold_metrics.tsv",
        "{cohort}/confusion.tsv",
        "{cohort}/roc.tsv",
        "{cohort}/warnings.tsv",
        "{cohort}/comparisons.tsv",
        "{cohort}/gains.tsv",
        "{cohort}/surfaces.tsv",
        "{cohort}/optimistic.tsv",
    log:
        "{cohort}/logs/evaluate_cohort.log",
    params:
        lambda w: PLAN[w.cohort].evaluate(),
    shell:
        "{RUN}/evaluate_cohort.py --log {log:q} --folder {wildcards.cohort:q} <<< {params:q}"


rule record_provenance:
    """After the figures, so that a failed run leaves the config that made the old ones."""
    input:
        rules.evaluate_cohort.output,
    output:
        config="{cohort}/config.yaml",
        versions="{cohort}/versions.tsv",
    log:
        "{cohort}/logs/record_provenance.log",
    params:
        lambda w: PLAN[w.cohort].provenance(),
    shell:
        "{RUN}/record_provenance.py --log {log:q}"
        " --config {output.config:q} --versions {output.versions:q} <<< {params:q}"


rule evaluate:
    input:
        rules.classify.input,
        PLAN.per_method(*rules.explore_grid.output, only="is_explored"),
        PLAN.per_method(*rules.draw_similarity.output, only="shows_similarity"),
        PLAN.per_cohort(*rules.describe_people.output, *rules.rank_features.output),
        PLAN.per_cohort(*rules.evaluate_cohort.output, *rules.record_provenance.output),
