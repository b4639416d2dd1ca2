"""Regional means of a scan and of a series, against nilearn's fitted masker."""

import gzip
import json
import shutil
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np

from benchmarks.harness import best_time, command_cost, ours, peak_megabytes, peer, report

AAL = Path(__file__).resolve().parents[1] / "atlases" / "aal" / "aal.nii.gz"
SHAPE = (91, 109, 91)
AFFINE = np.array([[-2, 0, 0, 90], [0, 2, 0, -126], [0, 0, 2, -72], [0, 0, 0, 1.0]])
FEW, MANY = 20, 520


def write_scans(paths, n_volumes, dtype):
    """Masked, noisy brains at 2 mm, no two alike, written a volume at a time."""
    from neurofuse.atlas.loading import bundled_atlas
    from neurofuse.atlas.outline import outline_of
    from neurofuse.io.grids import Grid

    grid, aal = Grid.of(SHAPE, AFFINE), bundled_atlas("aal116").regions
    brain = outline_of(aal).brain.resampled(grid) | (aal.resampled(grid) > 0)
    header = nib.Nifti1Header()
    header.set_data_shape(SHAPE + (n_volumes,) * (n_volumes > 1))
    header.set_data_dtype(dtype)
    header.set_sform(AFFINE, "mni")
    rng, volume = np.random.default_rng(0), np.zeros(grid.size, dtype)
    for path in paths:
        with gzip.open(path, "wb", compresslevel=1) as file:
            header.write_to(file)
            for _ in range(n_volumes):
                volume[brain] = rng.normal(800, 30, brain.sum())
                file.write(volume.tobytes())


def with_neurofuse(path, repeats):
    from neurofuse.atlas.loading import bundled_atlas
    from neurofuse.features.cbf import Perfusion

    kind, atlas = Perfusion(kind="cbf", path=""), bundled_atlas("aal116")
    if nib.load(path).ndim == 3:
        return best_time(lambda: kind.extract({"path": path}, atlas).values, repeats)
    return best_time(lambda: kind.regional_series(path, atlas).means, repeats)


def with_nilearn(path, repeats):
    from nilearn.maskers import NiftiLabelsMasker

    masker = NiftiLabelsMasker(AAL, standardize=None, reports=False).fit(path)
    return best_time(lambda: masker.transform(path), repeats)


def cohort_with_neurofuse(paths):
    """The whole command from an empty results folder, at best of three, and its table."""
    folder, results = paths[0].parent, paths[0].parent / "results"
    ids = [path.name.removesuffix(".nii.gz") for path in paths]
    (folder / "participants.tsv").write_text("\n".join(["participant_id", *ids]))
    cohort = {
        "participants": {"path": "participants.tsv"},
        "modalities": {"cbf": {"kind": "cbf", "path": "{subject}.nii.gz"}},
    }
    (folder / "study.yaml").write_text(json.dumps({"atlas": "aal116", "cohorts": {"all": cohort}}))
    seconds = []
    for _ in range(3):
        shutil.rmtree(results, ignore_errors=True)
        seconds.append(
            command_cost(["run", "study.yaml", "features", "--cores", 1], folder).seconds
        )
    table = results / "all" / "features" / "cbf.tsv"
    return min(seconds), np.loadtxt(table, skiprows=1, usecols=range(1, 117))


def cohort_with_nilearn(paths):
    from nilearn.maskers import NiftiLabelsMasker

    masker = NiftiLabelsMasker(AAL, standardize=None, reports=False).fit(paths[0])
    masker.transform(paths[0])  # Its first call costs more, which would flatten the slope.
    return best_time(lambda: np.array([masker.transform(path) for path in paths]), repeats=2)


def decompression(path, repeats):
    from neurofuse.io.images import open_image

    return best_time(lambda: sum(1 for _ in open_image(path).stored_volumes()), repeats)


def memory(path):
    with_neurofuse(path, 1)
    return peak_megabytes()


def agreement(our_means, peer_means):
    np.testing.assert_allclose(our_means, peer_means, rtol=1e-6)
    return f"equal to {np.abs(our_means / peer_means - 1).max():.0e}"


def through_the_command():
    """What each further scan adds: its checksum, cache entry, lock and planning too."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"sub-{number:04}.nii.gz") for number in range(MANY)]
        write_scans(paths, 1, np.float32)
        (our_few, _), (our_many, our_means) = map(cohort_with_neurofuse, (paths[:FEW], paths))
        peer_few, _ = peer(cohort_with_nilearn, paths[:FEW])
        peer_many, peer_means = peer(cohort_with_nilearn, paths)
    slopes = np.array([our_many - our_few, peer_many - peer_few]) / (MANY - FEW)
    work = f"Regional means, each added scan through the command ({FEW} to {MANY})"
    report(work, "nilearn", *slopes, agreement(our_means, peer_means))


def in_process():
    cases = [("one 2 mm scan", 1, np.float32, 200), ("240 volumes at 2 mm", 240, np.int16, 2)]
    for work, n_volumes, dtype, repeats in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scan.nii.gz")
            write_scans([path], n_volumes, dtype)
            our_seconds, our_means = ours(with_neurofuse, path, repeats)
            peer_seconds, peer_means = peer(with_nilearn, path, repeats)
            floor, _ = ours(decompression, path, repeats)
            megabytes = ours(memory, path)
        notes = agreement(our_means, peer_means)
        notes += f"; {our_seconds / floor:.2f} times decompression, {megabytes:.0f} MB"
        report(f"Regional means, {work}", "nilearn", our_seconds, peer_seconds, notes)


if __name__ == "__main__":
    in_process()
    through_the_command()
