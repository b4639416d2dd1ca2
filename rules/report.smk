rule write_report:
    input:
        rules.account_for_participants.output,
        rules.describe_people.output,
        rules.rank_features.output,
        rules.evaluate_cohort.output,
        rules.judge_significance.output,
        rules.record_provenance.output,
        rules.list_scans.output,
        PLAN.own(
            "pooled_cohort",
            *rules.list_scans.output,
            *rules.record_provenance.output,
        ),
        PLAN.own("modality", *MODALITY_FILES.values()),
        PLAN.own("task", *rules.explain_features.output, *rules.paint_maps.output),
        PLAN.own("drawn_method", *rules.draw_similarity.output),
    output:
        page=report("{cohort}/report.html", category="{cohort}"),
        methods=report("{cohort}/methods.md", category="{cohort}"),
        references=report("{cohort}/references.bib", category="{cohort}"),
        figures=report(
            directory("{cohort}/figures"),
            patterns=["{name}.svg"],
            category="{cohort}",
        ),
    log:
        "{cohort}/logs/write_report.log",
    params:
        PLAN.job("report"),
    shell:
        "{resources.run}/write_report.py --log {log:q} --page {output.page:q}"
        " --figures {output.figures:q} --methods {output.methods:q}"
        " --references {output.references:q} <<< {params:q}"


rule write_index:
    input:
        PLAN.every("cohort", rules.write_report.output.page),
    output:
        "index.html",
    log:
        ".logs/write_index.log",
    params:
        PLAN.index_job,
    shell:
        "{resources.run}/write_index.py --log {log:q} --reports {input:q} --page {output:q}"
        " <<< {params:q}"


rule report:
    input:
        rules.evaluate.input,
        PLAN.every("cohort", *rules.write_report.output),
        rules.write_index.output,
