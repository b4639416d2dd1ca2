"""`neurofuse clean`: frees the cache of what the study, as it now stands, would not read."""

from contextlib import chdir
from pathlib import Path

from neurofuse.plan.cache_upkeep import all_entries, entries_of, remove, scratch_files
from neurofuse.plan.study import check_study
from neurofuse.plan.workflow import Plan
from neurofuse.stages.run_lock import sole_run


def clean_study(config: Path) -> None:
    plan = Plan(check_study([config], targets=["features"]), config)
    if not (plan.study.results / ".snakemake").is_dir():
        print(f"Nothing to clean: no run has used {plan.study.results}.")
        return
    with chdir(plan.study.results), sole_run(config, print):
        base, needed = plan.study.base, plan.ledger.checksum_files()
        needed |= {e for stage, text in plan.scan_jobs() for e in entries_of(stage, text, base)}
        stale = [entry for entry in all_entries() if entry not in needed] + scratch_files()
        freed = remove(stale)
    print(f"Removed {len(stale)} unused cache entries and scratch files: {freed / 1e6:.1f} MB.")
