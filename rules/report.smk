rule write_report:
    input:
        rules.evaluate_cohort.output,
        rules.record_provenance.output,
        rules.account_for_participants.output,
    output:
        "{cohort}/report.html",
    log:
        "{cohort}/logs/write_report.log",
    params:
        PLAN.job("report"),
    shell:
        "{RUN}/write_report.py --log {log:q} --page {output:q} <<< {params:q}"


rule report:
    input:
        rules.evaluate.input,
        PLAN.every("cohort", *rules.write_report.output),
