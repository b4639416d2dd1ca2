PREPROCESSED = "{cohort}/preprocess/{modality}/{part}.tsv"


rule preprocess_scans:
    input:
        rules.mark_records.output,
        lambda w: PLAN.preprocessed(
            PREPROCESSED, w.cohort, PLAN[w.cohort].anatomy_of(w.modality), w.part
        ),
    output:
        PREPROCESSED,
    log:
        "{cohort}/logs/preprocess_scans/{modality}/{part}.log",
    params:
        lambda w: PLAN[w.cohort].preprocess(w.modality, w.part),
    shell:
        "{RUN}/preprocess_scans.py --log {log:q} --base {BASE:q}"
        " --pictures {wildcards.cohort:q}/qc/{wildcards.modality:q}"
        " --table {output:q} <<< {params:q}"


rule preprocess:
    input:
        rules.cohort.input,
        PLAN.per_preprocess_part(PREPROCESSED),
