# Snakemake cannot notice changed settings without its records. If they go, all is redone.
rule mark_records:
    output:
        touch(".snakemake/records-kept"),
    localrule: True


rule list_scans:
    input:
        rules.mark_records.output,
    output:
        "{cohort}/scans.tsv",
    log:
        "{cohort}/logs/list_scans.log",
    params:
        PLAN.job("list_scans"),
    shell:
        "{resources.run}/list_scans.py --log {log:q} --table {output:q} <<< {params:q}"


# Each stage's target lists the earlier stages' files too. Snakemake would not otherwise rebuild a
# deleted one, and so would miss a change in its settings.
rule cohort:
    input:
        rules.mark_records.output,
        PLAN.every("cohort", *rules.list_scans.output),
