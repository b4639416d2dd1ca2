"""A preprocessed scan as a folder of files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neurofuse.data import Array, Quality
from neurofuse.errors import UnusableScan
from neurofuse.io.artifacts import read_json, read_tree, write_json, write_tree, write_tsv
from neurofuse.preprocess.placement import Placement
from neurofuse.preprocess.results import Anatomy, Preprocessed, Run
from neurofuse.preprocess.volume import Volume

_OUTCOME, _ANATOMY, PICTURE = "outcome.json", "anatomy.npz", "picture.jpg"


@dataclass(frozen=True)
class Stored:
    folder: Path
    files: Mapping[str, Path]
    quality: Quality
    flags: tuple[str, ...]

    @classmethod
    def open(cls, folder: Path) -> "Stored":
        """Raises UnusableScan if that is what was stored."""
        outcome = read_json(folder / _OUTCOME)
        if "reason" in outcome:
            raise UnusableScan(outcome["reason"])
        files = {role: folder / name for role, name in outcome["files"].items()}
        return cls(folder, files, outcome["quality"], tuple(outcome["flags"]))

    def anatomy(self) -> Anatomy:
        tree = read_tree(self.folder / _ANATOMY)
        volumes = {
            name: Volume(values if values.dtype == bool else values.astype(np.float32), affine)
            for name, (values, affine) in tree["volumes"].items()
        }
        placement = Placement(tree["matrix"], volumes.pop("displacement", None))
        return Anatomy(placement=placement, **volumes)


def store_failure(folder: Path, error: UnusableScan) -> None:
    write_json(folder / _OUTCOME, {"reason": "; ".join(error.problems)})


def store(folder: Path, result: Preprocessed) -> None:
    from neurofuse.preprocess.picture import quality_picture

    files = {role: f"{role}.nii.gz" for role in result.images} | {"sidecar": "sidecar.json"}
    for role, image in result.images.items():
        _save(folder / files[role], image, result.sidecar.get("RepetitionTime"))
    write_json(folder / files["sidecar"], dict(result.sidecar))
    if columns := result.confounds:
        files["confounds"] = "confounds.tsv"
        write_tsv(folder / files["confounds"], columns, zip(*columns.values(), strict=True))
    if result.anatomy:
        _save_anatomy(folder / _ANATOMY, result.anatomy)
    (folder / PICTURE).write_bytes(quality_picture(result.reference, result.placement))
    outcome = {"files": files, "quality": dict(result.quality), "flags": result.flags}
    write_json(folder / _OUTCOME, outcome | {"matrix": result.placement.matrix})


def _save(path: Path, image: Volume | Run, tr: float | None) -> None:
    from neurofuse.io.saving import save_image, save_in_parts

    if isinstance(image, Volume):
        save_image(path, image.values.astype(np.float32), image.affine)
        return
    # A series takes half the space as integers, where 0 marks a missing voxel as NaN did.
    slope = float(max(np.nanmax(image.values), -np.nanmin(image.values))) / 32_000 or 1
    shape = (*image.grid.shape, len(image.values))
    volumes = _as_integers(image, slope)
    save_in_parts(path, volumes, shape, np.dtype(np.int16), image.grid.affine, slope, tr)


def _as_integers(run: Run, slope: float) -> Iterator[Array]:
    for values in run.values:
        volume = np.zeros(run.grid.size, np.int16)
        volume[run.voxels] = np.rint(np.where(np.isnan(values), 0, values) / slope)
        yield volume


def _save_anatomy(path: Path, anatomy: Anatomy) -> None:
    """Half precision holds tissue shares, and displacements to a hundredth of a millimetre."""
    given = vars(anatomy) | {"displacement": anatomy.placement.displacement}
    types = {"head": np.float32, "brain": bool}
    volumes = {
        name: (volume.values.astype(types.get(name, np.float16)), volume.affine)
        for name, volume in given.items()
        if isinstance(volume, Volume)
    }
    write_tree(path, {"matrix": anatomy.placement.matrix, "volumes": volumes})
