"""Time and memory of the real command for every kind, on a usual input and on ten times as much.

python -m benchmarks.kinds [CASE...] [--keep FOLDER]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import yaml
from bed_reader import to_bed
from scipy.spatial import KDTree

from benchmarks.harness import command_cost
from neurofuse.atlas.loading import bundled_atlas
from neurofuse.demo.canvas import Canvas
from neurofuse.demo.resting import TR_S, regional_signals
from neurofuse.io.artifacts import write_text, write_tsv
from neurofuse.io.grids import Grid
from neurofuse.io.saving import save_image
from neurofuse.preprocess.template import template
from neurofuse.preprocess.volume import voxel_positions
from tests import asl_scans, head_scans

SCAN = "scans/sub-0000.nii.gz"
PATTERN = "scans/{subject}.nii.gz"


class Inputs:
    """A study in a folder. Each case has a method, which writes its files and says their size.

    The people of a study have copies of one scan, each of which is read on its own.
    """

    def __init__(self, folder, times):
        folder.mkdir(parents=True)
        self.folder, self.times, self.rng = folder, times, np.random.default_rng(0)

    def gm(self, **keys):
        mm = self.write_map(1.5, level=0.55)
        self.configure(10, kind="gm", path=PATTERN, **keys)
        return f"10 maps at {mm:.2g} mm"

    def gm_smoothed(self):
        return self.gm(smooth_mm=8)

    def gm_own_atlas(self):
        canvas, count = Canvas("RAS", [self.finer(2)] * 3), 100 * self.times
        centres = canvas.grid.centres(np.flatnonzero(canvas.numbers)).T
        codes = np.zeros(canvas.grid.size, np.int16)
        codes[canvas.numbers > 0] = (
            1 + KDTree(self.rng.choice(centres, count, False)).query(centres)[1]
        )
        canvas.save(self.folder / "atlas.nii.gz", codes)
        labels = [(code, f"parcel{code}") for code in range(1, count + 1)]
        write_tsv(self.folder / "labels.tsv", ["index", "name"], labels)
        self.gm(atlas={"image": "atlas.nii.gz", "labels": "labels.tsv"})
        return f"10 maps at {self.finer(1.5):.2g} mm, {count:,} regions at {self.finer(2):.2g} mm"

    def cbf(self):
        mm = self.write_map(3, level=55)
        self.configure(10, kind="cbf", path=PATTERN)
        return f"10 maps at {mm:.2g} mm"

    def pet(self):
        mm = self.write_map(2, level=8000)
        self.configure(10, kind="pet", path=PATTERN)
        return f"10 scans at {mm:.2g} mm"

    def pet_dynamic(self):
        canvas, frames = Canvas("LAS", (2, 2, 2)), 6 * self.times
        uptake = canvas.anatomy(grey=8000, white=3000, blur_mm=3)
        canvas.save(self.folder / SCAN, np.array([self.noisy(uptake) for _ in range(frames)]))
        self.configure(10, kind="pet", path=PATTERN, sidecar={"FrameDuration": [60] * frames})
        return f"10 scans of {frames} frames at 2 mm"

    def pet_native(self):
        frames = 6 * self.times
        self.write_native_series(head_scans.FDG, 2, frames)
        sidecar = {"FrameDuration": [60] * frames}
        self.configure(1, kind="pet", space="native", path=PATTERN, sidecar=sidecar)
        return f"1 scan of {frames} frames at 2 mm"

    def t1w(self):
        head, mm = template().head, self.finer(1)
        affine = head.affine @ np.diag([mm / 2] * 3 + [1])
        grid = Grid.of(np.multiply(head.values.shape, 2 / mm).astype(int), affine)
        smaller = np.diag([0.92, 0.92, 0.92, 1]) @ affine
        save_image(
            self.folder / SCAN, self.noisy(head.at(voxel_positions(grid), outside=0)), smaller
        )
        self.configure(1, kind="t1w", path=PATTERN)
        return f"1 head at {0.92 * mm:.2g} mm"

    def asl(self):
        pairs = 30 * self.times
        types = ["m0scan", *["control", "label"] * pairs]
        voxels = head_scans.noisy(asl_scans.series(types), 0.002)
        asl_scans.write_image(self.folder / "scans/sub-0000_asl.nii", voxels, asl_scans.PCASL)
        write_tsv(self.folder / "scans/sub-0000_aslcontext.tsv", ["volume_type"], zip(types))
        self.configure(1, kind="asl", path="scans/{subject}_asl.nii")
        return f"1 scan of {pairs} pairs"

    def bold(self, **keys):
        canvas, volumes = Canvas("LPS", (3, 3, 3)), 200 * self.times
        baseline = canvas.anatomy(grey=800, white=650, blur_mm=2)[canvas.brain]
        stored = np.zeros((volumes, canvas.grid.size), np.int16)
        for volume, signals in zip(stored, self.signals(volumes), strict=True):
            changes = canvas.painted(1 + signals / 100)[canvas.brain]
            volume[canvas.brain] = self.noisy(baseline * changes)
        canvas.save(self.folder / SCAN, stored, tr=TR_S)
        self.configure(1, kind="bold", path=PATTERN, **keys)
        return f"1 run of {volumes:,} volumes at 3 mm"

    def bold_smoothed(self):
        return self.bold(smooth_mm=6)

    def bold_native(self):
        volumes = 120 * self.times
        slices = self.write_native_series(head_scans.EPI, 3.5, volumes)[2]
        sidecar = {"SliceTiming": np.linspace(0, TR_S, slices, endpoint=False).tolist()}
        self.configure(1, kind="bold", space="native", path=PATTERN, tr=TR_S, sidecar=sidecar)
        return f"1 run of {volumes:,} volumes at 3.5 mm"

    def timeseries(self):
        volumes = 200 * self.times
        names = bundled_atlas("aal116").names
        write_tsv(
            self.folder / "scans/sub-0000.tsv", names, self.signals(volumes).round(6).tolist()
        )
        self.configure(10, kind="timeseries", path="scans/{subject}.tsv", tr=TR_S)
        return f"10 tables of {volumes:,} volumes"

    def table(self):
        people, columns = 500 * self.times, [f"measure{n}" for n in range(500)]
        cells = self.rng.lognormal(size=(people, len(columns))).round(4).astype(object)
        cells[self.rng.random(cells.shape) < 0.01] = "NA"
        rows = ([subject, *row] for subject, row in zip(subjects(people), cells, strict=True))
        write_tsv(self.folder / "table.tsv", ["participant_id", *columns], rows)
        self.configure(people, kind="table", path="table.tsv")
        return f"{people:,} people by 500 columns"

    def regions(self):
        people = 200 * self.times
        rows = zip(bundled_atlas("aal116").names, self.rng.integers(500, 9000, 116), strict=True)
        write_tsv(self.folder / "scans/sub-0000.tsv", ["StructName", "Volume_mm3"], rows)
        self.configure(people, kind="regions", path="scans/{subject}.tsv")
        return f"{people:,} tables of 116 regions"

    def plink(self):
        snps = 50_000 * self.times
        counts = self.rng.integers(0, 3, (snps, 1000), np.int8).T
        names = {"iid": subjects(1000), "sid": [f"rs{n}" for n in range(snps)]}
        to_bed(self.folder / "snps.bed", counts, names, num_threads=1)
        self.configure(1000, kind="genotypes", path="snps.bed")
        return f"1,000 people by {snps:,} SNPs"

    def vcf(self):
        snps = 5_000 * self.times
        fixed = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
        calls = np.array([b"\t0/0", b"\t0/1", b"\t1/1"])
        with (self.folder / "snps.vcf").open("w") as file:
            print("##fileformat=VCFv4.2", "##contig=<ID=1>", sep="\n", file=file)
            print('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">', file=file)
            print(*fixed, *subjects(1000), sep="\t", file=file)
            for n in range(1, snps + 1):
                row = self.rng.choice(calls, 1000).tobytes().decode()
                print(f"1\t{n}\trs{n}\tG\tA\t.\t.\t.\tGT{row}", file=file)
        self.configure(1000, kind="genotypes", path="snps.vcf")
        return f"1,000 people by {snps:,} SNPs"

    def commands(self):
        people = 200 * self.times
        canvas = Canvas("RAS", (8, 8, 8))
        name = "scans/{subject}_cbf.nii.gz"
        flow = self.noisy(canvas.anatomy(grey=55, white=22, blur_mm=3))
        canvas.save(self.folder / name.format(subject="sub-0000"), flow)
        self.configure(people, kind="cbf", path=name)
        return f"{people:,} maps at 8 mm"

    def configure(self, people, **modality):
        first, *others = ids = subjects(people)
        for scan in list(self.folder.glob(f"scans/{first}*")):
            for other in others:
                shutil.copyfile(scan, scan.with_name(scan.name.replace(first, other)))
        rows = zip(ids, np.resize(["AD", "CN"], people), strict=True)
        write_tsv(self.folder / "participants.tsv", ["participant_id", "diagnosis"], rows)
        cohort = {"participants": {"path": "participants.tsv"}, "modalities": {"one": modality}}
        write_text(self.folder / "study.yaml", yaml.safe_dump({"cohorts": {"study": cohort}}))

    def finer(self, mm):
        return mm / self.times ** (1 / 3)

    def noisy(self, values):
        return (values * self.rng.normal(1, 0.02, values.shape)).astype(np.float32)

    def signals(self, volumes):
        return regional_signals(bundled_atlas("aal116").names, (), 0, volumes, self.rng)

    def write_map(self, usual_mm, level):
        canvas = Canvas("LAS", [self.finer(usual_mm)] * 3)
        canvas.save(self.folder / SCAN, self.noisy(canvas.anatomy(level, level / 4, blur_mm=1.5)))
        return self.finer(usual_mm)

    def write_native_series(self, contrast, mm, volumes):
        """A head that nods a little. Gives the shape of a volume."""
        head = head_scans.painted_tissues(template(), 1000 * np.divide(contrast, max(contrast)))
        grid = head_scans.scanner_grid(head_scans.BRAIN.mean(axis=1), mm)
        nods = [head_scans.movement(2, 5, -8, 4 + nod, 0, 3) for nod in (0, 0.1, 0.2, 0.1)]
        poses = [head_scans.scanned(head, grid, nod).values + 20 for nod in nods]
        stored = np.empty((*grid.shape, volumes), np.int16, order="F")
        for time in range(volumes):
            stored[..., time] = self.noisy(poses[time % len(poses)])
        save_image(self.folder / SCAN, stored, grid.affine)
        return grid.shape


CASES = ["gm", "gm_smoothed", "gm_own_atlas", "cbf", "pet", "pet_dynamic", "pet_native", "t1w"]
CASES += ["asl", "bold", "bold_smoothed", "bold_native", "timeseries", "table", "regions"]
CASES += ["plink", "vcf", "commands", "demo"]
FEATURES = ["run", "study.yaml", "features", "--cores", "1"]
COMMANDS = [["check", "study.yaml"], FEATURES, ["clean", "study.yaml"]]
COMMANDS += [["init", ".", "--out", "drafted.yaml"]]


def subjects(count):
    return [f"sub-{number:04}" for number in range(count)]


def cells(size, arguments, folder):
    cost = command_cost(arguments, folder)
    return f"{size} | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB"


def measure(case, folder):
    if case == "demo":
        usual = cells("100 people", ["demo", folder / case, "--no-run"], folder)
        print(f"| `demo`, without running it | {usual} | | | |")
        return
    studies = [Inputs(folder / f"{case}-{times}", times) for times in (1, 10)]
    sizes = [getattr(study, case)() for study in studies]
    for arguments in COMMANDS if case == "commands" else [FEATURES]:
        name = f"`{arguments[0]}`" if case == "commands" else case.replace("_", ", ", 1)
        both = (cells(size, arguments, s.folder) for size, s in zip(sizes, studies, strict=True))
        print(f"| {name.replace('_', ' ')} | {' | '.join(both)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--keep", type=Path, help="a folder to leave the studies in")
    options = parser.parse_args()
    print("| Work | Usual input | CPU time | Memory | Ten times | CPU time | Memory |")
    print("|---" * 7 + "|")
    for case in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            measure(case, Path(options.keep or scratch).resolve())


if __name__ == "__main__":
    main()
