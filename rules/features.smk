# Each job gets its own share of the scans in params. As an ancient() input, the list of scans would
# hide this rule's own changes from Snakemake whenever the list changed too.
rule extract_scans:
    input:
        rules.mark_records.output,
        PLAN.own("preprocess_part", PREPROCESSED),
    output:
        "{cohort}/work/extractions/{modality}/{part}.npz",
    log:
        "{cohort}/logs/extract_scans/{modality}/{part}.log",
    params:
        PLAN.job("extract"),
    shell:
        "{resources.run}/extract_scans.py --log {log:q} --base {resources.base:q}"
        " --series {wildcards.cohort:q}/timeseries/{wildcards.modality:q} --extractions {output:q}"
        " <<< {params:q}"


MODALITY_FILES = {
    "features": "{cohort}/features/{modality}.tsv",
    "qc": "{cohort}/qc/{modality}.tsv",
    "stored": "{cohort}/features/{modality}.npz",
}


rule collect_features:
    input:
        rules.mark_records.output,
        pooled=PLAN.own("pooled_cohort", *MODALITY_FILES.values()),
        extractions=PLAN.own("scan_part", *rules.extract_scans.output),
    output:
        **MODALITY_FILES,
    log:
        "{cohort}/logs/collect_features/{modality}.log",
    params:
        PLAN.job("collect"),
    shell:
        "{resources.run}/collect_features.py --log {log:q} --base {resources.base:q}"
        " --extractions {input.extractions:q}"
        " --series {wildcards.cohort:q}/timeseries/{wildcards.modality:q}"
        " --pictures {wildcards.cohort:q}/qc/{wildcards.modality:q} --features {output.features:q}"
        " --qc {output.qc:q} --stored {output.stored:q} <<< {params:q}"


rule write_derivatives:
    input:
        qc=MODALITY_FILES["qc"],
        stored=MODALITY_FILES["stored"],
    output:
        directory("{cohort}/derivatives/{modality}"),
    log:
        "{cohort}/logs/write_derivatives/{modality}.log",
    params:
        PLAN.job("derivatives"),
    shell:
        "{resources.run}/write_derivatives.py --log {log:q} --base {resources.base:q}"
        " --qc {input.qc:q} --stored {input.stored:q} --folder {output:q} <<< {params:q}"


rule account_for_participants:
    input:
        PLAN.own("modality", MODALITY_FILES["qc"]),
    output:
        "{cohort}/participants.tsv",
    log:
        "{cohort}/logs/account_for_participants.log",
    params:
        PLAN.job("participants"),
    shell:
        "{resources.run}/account_for_participants.py --log {log:q} --base {resources.base:q}"
        " --qc {input:q} --table {output:q} <<< {params:q}"


rule features:
    input:
        rules.preprocess.input,
        PLAN.every("scan_part", *rules.extract_scans.output),
        PLAN.every("modality", *MODALITY_FILES.values()),
        PLAN.every("mapped_modality", *rules.write_derivatives.output),
        PLAN.every("cohort", *rules.account_for_participants.output),
