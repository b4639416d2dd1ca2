"""Each stage and command, through `neurofuse` and `snakemake`, at the usual size and ten times it.

The study has two tables of 90 regions, the default methods and one repeat. Each stage starts from
the one before, and its cost includes starting the command.
"""

import shutil
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, command_cost
from benchmarks.synthetic import Study
from neurofuse.plan.stages import STAGES

PEOPLE = 100, 1000
MODEL = "results/large/tasks/ad/mfcc-mksvm/model"


def shown(cost):
    return f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB"


def costs_at(study):
    """Cells by row: through each command, then what only `neurofuse` does."""

    def ours(*arguments):
        return command_cost(arguments, study.folder)

    def snakemake(stage):
        options = "--snakefile", ROOT / "Snakefile", "--configfile", study.config, "--cores", 1
        return command_cost([stage, *options], study.folder, "snakemake")

    rows = {f"`{stage}`": [shown(ours("run", study.config, stage, "-c", 1))] for stage in STAGES}
    rows["nothing to do"] = [shown(ours("run", study.config))]
    rows["`predict`"] = [shown(ours("predict", MODEL, study.config)), ""]
    shutil.rmtree(study.results)
    for stage in STAGES:
        rows[f"`{stage}`"].append(shown(snakemake(stage)))
    rows["nothing to do"].append(shown(snakemake("all")))
    for cores in (1, 2):
        shutil.rmtree(study.results)
        wall = ours("run", study.config, "--cores", cores).wall
        rows[f"all stages, wall time with `--cores {cores}`"] = [f"{wall:.1f} s", ""]
    return rows


def main():
    by_size = []
    for people in PEOPLE:
        with tempfile.TemporaryDirectory() as folder:
            study = Study(Path(folder, "study"), people)
            study.configure(study.write_tables(), validation={"repeats": 1})
            by_size.append(costs_at(study))
    for row in by_size[0]:
        print(f"| {row} | {' | '.join(cell for rows in by_size for cell in rows[row])} |")


if __name__ == "__main__":
    main()
