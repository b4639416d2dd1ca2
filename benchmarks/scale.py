"""Time, memory and disk of the real command as a study grows: the tables of docs/scale.md.

python -m benchmarks.scale cohort|search PEOPLE FOLDER [--cores N] [--stage STAGE]
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import command_cost
from benchmarks.synthetic import REGIONS, Study
from neurofuse.io.artifacts import write_tsv
from neurofuse.io.saving import save_image

SMALL_ATLAS = np.pad(np.kron(np.arange(1, 91).reshape(6, 5, 3), np.ones((2, 2, 2), int)), 1)
SMALL_AFFINE = np.diag([4.0, 4, 4, 1])
IMAGES = {
    "gm": ({"kind": "gm", "path": "gm/mwp1{subject}.nii.gz"}, 0.5),
    "fdg": ({"kind": "pet", "path": "fdg/{subject}.nii.gz", "reference": REGIONS[-3:]}, 8000),
    "cbf": ({"kind": "cbf", "path": "cbf/{subject}.nii.gz"}, 50),
}


class Measured(Study):
    """With the cost of commands on it."""

    def __init__(self, folder, people, cores):
        super().__init__(folder, people)
        self.cores = cores

    def measure(self, work, *arguments):
        """Run the command, and print a row."""
        cost = command_cost(["run", self.config, "--cores", self.cores, *arguments])
        disk = sum(path.lstat().st_blocks * 512 for path in self.folder.glob("results/**/*"))
        print(
            f"| {len(self.subjects):,} | {work} | {cost.seconds:.1f} s CPU "
            f"| {cost.wall:.1f} s wall | {cost.megabytes:,.0f} MB memory "
            f"| {disk / 1e6:,.1f} MB disk |",
            flush=True,
        )

    def scans_read_since(self, start):
        logs = self.folder.glob("results/large/logs/**/*.log")
        return sum(x.read_text().count("Reading ") for x in logs if x.stat().st_mtime > start)


def cohort(study, _stage):
    """Three image modalities. The images are tiny, so that what shows is the bookkeeping."""
    save_image(study.folder / "atlas.nii.gz", SMALL_ATLAS.astype(np.uint8), SMALL_AFFINE)
    write_tsv(study.folder / "labels.tsv", ["index", "name"], enumerate(REGIONS, start=1))
    for keys, level in IMAGES.values():
        for subject, values in zip(study.subjects, study.regional_values(), strict=True):
            path = study.folder / keys["path"].format(subject=subject)
            voxels = np.append(0, level * values).astype(np.float32)[SMALL_ATLAS]
            save_image(path, voxels, SMALL_AFFINE)
    latecomer = path.rename(study.folder / "later.nii.gz")
    modalities = {name: keys for name, (keys, _) in IMAGES.items()}
    atlas = {"image": "atlas.nii.gz", "labels": "labels.tsv"}
    study.configure(modalities, atlas=atlas)
    study.measure("planning the default methods", "--", "--dry-run")
    study.measure("features", "features")
    latecomer.rename(path)
    start = time.time()
    study.measure("features after one new scan", "features")
    print(f"Scans read for it: {study.scans_read_since(start)}")
    study.configure(
        modalities,
        atlas=atlas,
        methods=["none-svm"],
        validation={"folds": 3, "inner_folds": 2, "repeats": 1},
    )
    study.measure("none-svm to the report")
    study.measure("a rerun with nothing to do")


def search(study, stage):
    """The nested search at its default grids, on two tables of 90 regions."""
    study.configure(study.write_tables(), methods=["group_lasso-mksvm"], validation={"repeats": 1})
    study.measure(f"group_lasso-mksvm, stage {stage}", stage)


if __name__ == "__main__":
    benchmarks = {work.__name__: work for work in (cohort, search)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("people", type=int)
    parser.add_argument("folder", type=Path, help="a new folder, which is left for inspection")
    parser.add_argument("--cores", default="2")
    parser.add_argument("--stage", default="all", help="where `search` stops")
    options = parser.parse_args()
    study = Measured(options.folder.resolve(), options.people, options.cores)
    benchmarks[options.benchmark](study, options.stage)
