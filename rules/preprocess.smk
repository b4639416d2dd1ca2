PREPROCESSED = "{cohort}/preprocess/{modality}/{part}.tsv"


rule preprocess_scans:
    input:
        rules.mark_records.output,
        PLAN.own("anatomy_part", PREPROCESSED),
    output:
        PREPROCESSED,
    log:
        "{cohort}/logs/preprocess_scans/{modality}/{part}.log",
    params:
        PLAN.job("preprocess"),
    shell:
        "{resources.run}/preprocess_scans.py --log {log:q} --base {resources.base:q}"
        " --pictures {wildcards.cohort:q}/qc/{wildcards.modality:q} --table {output:q}"
        " <<< {params:q}"


rule preprocess:
    input:
        rules.cohort.input,
        PLAN.every("preprocess_part", PREPROCESSED),
