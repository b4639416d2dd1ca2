"""Regional means of a scan and of a series, against nilearn's fitted masker."""

import gzip
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np

from benchmarks.harness import best_time, ours, peer, report

AAL = Path(__file__).resolve().parents[1] / "atlases" / "aal" / "aal.nii.gz"
SHAPE = (91, 109, 91)
AFFINE = np.array([[-2, 0, 0, 90], [0, 2, 0, -126], [0, 0, 2, -72], [0, 0, 0, 1.0]])


def write_scan(path, n_volumes, dtype):
    """A masked, noisy brain at 2 mm, written a volume at a time."""
    from neurofuse.atlas.loading import bundled_atlas
    from neurofuse.atlas.outline import outline_of
    from neurofuse.io.grids import Grid

    grid, aal = Grid.of(SHAPE, AFFINE), bundled_atlas("aal116").regions
    centres = grid.centres(np.arange(grid.size))
    brain = outline_of(aal).brain.at(centres) | (aal.at(centres) > 0)
    header = nib.Nifti1Header()
    header.set_data_shape(SHAPE + (n_volumes,) * (n_volumes > 1))
    header.set_data_dtype(dtype)
    header.set_sform(AFFINE, "mni")
    rng, volume = np.random.default_rng(0), np.zeros(grid.size, dtype)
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


def decompression(path, repeats):
    from neurofuse.io.images import open_image

    return best_time(lambda: sum(1 for _ in open_image(path).stored_volumes()), repeats)


def peak_megabytes(path):
    """Linux only. Unlike getrusage, this does not inherit the parent process's peak."""
    with_neurofuse(path, 1)
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def main():
    cases = [("one 2 mm scan", 1, np.float32, 30), ("240 volumes at 2 mm", 240, np.int16, 2)]
    for work, n_volumes, dtype, repeats in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scan.nii.gz")
            write_scan(path, n_volumes, dtype)
            our_seconds, our_means = ours(with_neurofuse, path, repeats)
            peer_seconds, peer_means = peer(with_nilearn, path, repeats)
            floor, _ = ours(decompression, path, repeats)
            memory = f", {ours(peak_megabytes, path):.0f} MB" if Path("/proc").exists() else ""
        np.testing.assert_allclose(our_means, peer_means, rtol=1e-6)
        difference = np.abs(our_means / peer_means - 1).max()
        notes = f"equal to {difference:.0e}; {our_seconds / floor:.2f} times decompression{memory}"
        report(f"Regional means, {work}", "nilearn", our_seconds, peer_seconds, notes)


if __name__ == "__main__":
    main()
