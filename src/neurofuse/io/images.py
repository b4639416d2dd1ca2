"""NIfTI images, read one volume at a time.

A fault in a file's content raises UnusableScan. A fault of the machine, such as an I/O error or a
file that has vanished, propagates as it is.
"""

import gzip
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.io.grids import Grid

MAX_VOXELS = 150_000_000
"""Per volume: twice a template at 0.5 mm."""
MAX_VOLUMES = 100_000

_EXTENSION = re.compile(r"\.(nii|img|hdr)(\.gz)?$", re.IGNORECASE)
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_BEST_RATIO = 1032
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}
_UNITS_PER_SECOND = {8: 1, 16: 1000, 24: 1_000_000}
_LONGEST_TR_S = 30
_COPY_AGAIN = "Copy or export it again."


@dataclass(frozen=True)
class Image:
    """A checked header, and the means to stream the voxels behind it."""

    path: Path
    """The file with the voxels."""
    grid: Grid
    n_volumes: int
    tr: float | None
    """Seconds between volumes, if the header says."""
    flags: tuple[str, ...]
    dtype: np.dtype
    offset: int
    slope: float
    intercept: float

    def stored_volumes(self) -> Iterator[Array]:
        """Each volume, flat and not yet scaled. Run it out: the checksum comes last."""
        size = self.grid.size * self.dtype.itemsize
        with _opened(self.path) as file:
            file.seek(self.offset)
            for _ in range(self.n_volumes):
                if len(content := file.read(size)) < size:
                    raise _truncated(self.path)
                yield np.frombuffer(content, self.dtype)
            while file.read(1 << 16):
                pass

    def scaled(self, stored: Array) -> Array:
        """Stored voxels as the numbers that they stand for."""
        if self.slope == 1 and self.intercept == 0:
            return stored
        values = np.multiply(stored, self.slope, dtype=float)
        if self.intercept:
            values += self.intercept
            if self.dtype.kind != "f":
                # Packing into integers moves a zero background by up to half a step.
                values[np.abs(values) < abs(self.slope) * 0.501] = 0
        return values

    def volume(self) -> Array:
        """The only volume, flat and scaled."""
        if self.n_volumes > 1:
            raise UnusableScan(
                f"{self.path.name} holds {self.n_volumes} volumes, where one 3D image is needed. "
                "Check that the path names the right file."
            )
        (stored,) = self.stored_volumes()
        return self.scaled(stored)


def image_stem(path: Path) -> str:
    return _EXTENSION.sub("", path.name)


def is_image_name(name: str) -> bool:
    return bool(_EXTENSION.search(name))


def partner_path(path: Path) -> Path | None:
    """The other half of an .img and .hdr pair. Either half may be compressed."""
    match = _EXTENSION.search(path.name)
    if not match or match[1].lower() == "nii":
        return None
    other = "hdr" if match[1].lower() == "img" else "img"
    name = f"{image_stem(path)}.{other.upper() if match[1].isupper() else other}"
    alike, unlike = (name + match[2], name) if match[2] else (name, f"{name}.gz")
    only_unlike = path.with_name(unlike).exists() and not path.with_name(alike).exists()
    return path.with_name(unlike if only_unlike else alike)


def open_image(path: Path) -> Image:
    """Read and check the header of a NIfTI-1 or NIfTI-2 file, or of either half of a pair."""
    header_path, voxel_path = _halves(path)
    header = _read_header(header_path)
    shape, n_volumes = _dimensions(header, path)
    affine, flags = _placement(header, path)
    slope, intercept = float(header["scl_slope"]), float(header["scl_inter"])
    if slope == 0 or not math.isfinite(slope):
        slope, intercept = 1.0, 0.0
    offset = float(header["vox_offset"])
    if not (0 <= offset < math.inf and math.isfinite(intercept)):
        raise _damaged_header(path, "its data offset or intercept is not a valid number")
    if header_path == voxel_path:
        offset = max(offset, header.single_vox_offset)
    dtype = _dtype(header, path)
    if offset + math.prod(shape) * n_volumes * dtype.itemsize > _most_bytes(voxel_path):
        raise _truncated(voxel_path)
    grid, tr = Grid.of(shape, affine), _repetition_time(header)
    return Image(voxel_path, grid, n_volumes, tr, flags, dtype, int(offset), slope, intercept)


def _halves(path: Path) -> tuple[Path, Path]:
    """The file with the header and the file with the voxels."""
    if path.is_dir():
        raise UnusableScan(f"{path.name} is a folder. Name the NIfTI file itself.")
    if (partner := partner_path(path)) is None:
        return path, path
    if not partner.exists():
        path.stat()  # If both are gone, that is a passing fault.
        raise UnusableScan(f"{path.name} is half of a pair. Put {partner.name} beside it.")
    return (path, partner) if path.name.lower().endswith((".hdr", ".hdr.gz")) else (partner, path)


@contextmanager
def _opened(path: Path, briefly: bool = False) -> Iterator[IO[bytes]]:
    from isal import igzip, isal_zlib

    if not _is_compressed(path):
        with path.open("rb") as file:
            yield file
        return
    try:
        # isal is several times faster, but unpacks half a megabyte before it gives any.
        with (gzip if briefly else igzip).open(path) as file:
            yield file
    except EOFError:
        raise _truncated(path) from None
    except (igzip.BadGzipFile, isal_zlib.error, zlib.error) as error:  # type: ignore[misc]
        raise UnusableScan(f"{path.name} is corrupt ({error}). {_COPY_AGAIN}") from None


def _is_compressed(path: Path) -> bool:
    if path.suffix.lower() == ".img":  # Bare voxels may start with any two bytes.
        return False
    with path.open("rb", buffering=0) as file:
        return file.read(2) == _GZIP_MAGIC


def _most_bytes(path: Path) -> int:
    return path.stat().st_size * (_GZIP_BEST_RATIO if _is_compressed(path) else 1)


def _read_header(path: Path) -> Any:
    from nibabel import Nifti1Header, Nifti2Header

    with _opened(path, briefly=True) as file:
        block = file.read(Nifti2Header.sizeof_hdr)
    for version in (Nifti1Header, Nifti2Header):
        size = version.sizeof_hdr
        orders = {size.to_bytes(4, "little"): "<", size.to_bytes(4, "big"): ">"}
        if block[:4] not in orders:
            continue
        if len(block) < size:
            raise _truncated(path)
        header = version(block[:size], orders[block[:4]], check=False)
        if header["magic"].item() not in (version.single_magic, version.pair_magic):
            raise UnusableScan(
                f"{path.name} is in Analyze format, which does not say which side is left. "
                "Convert it to NIfTI with the program that made it."
            )
        return header
    raise UnusableScan(
        f"{path.name} is not a NIfTI image ({path.stat().st_size:,} bytes). "
        "Check that it was downloaded whole, or convert it to NIfTI."
    )


def _dimensions(header: Any, path: Path) -> tuple[tuple[int, ...], int]:
    n_axes, *lengths = header["dim"].tolist()
    lengths = lengths[:n_axes]
    if not 1 <= n_axes <= 7 or min(lengths) < 1:
        raise _damaged_header(path, "its dimensions are not valid")
    described = " x ".join(map(str, lengths))
    if n_axes < 3 or math.prod(lengths[4:]) > 1:
        raise UnusableScan(
            f"{path.name} has the shape {described}, so it is neither a volume nor a series of "
            "volumes. Check that the path names the right file."
        )
    shape, n_volumes = tuple(lengths[:3]), math.prod(lengths[3:])
    if math.prod(shape) > MAX_VOXELS or n_volumes > MAX_VOLUMES:
        raise UnusableScan(
            f"{path.name} claims the shape {described}, past the limit of {MAX_VOXELS:,} voxels "
            f"per volume and {MAX_VOLUMES:,} volumes. If that is right, resample it."
        )
    return shape, n_volumes


def _placement(header: Any, path: Path) -> tuple[Array, tuple[str, ...]]:
    """The affine in millimetres, and any doubt about it."""
    has_sform, has_qform = header["sform_code"] > 0, header["qform_code"] > 0
    if not (has_sform or has_qform):
        raise UnusableScan(
            f"{path.name} has no orientation (sform_code and qform_code are both 0), so left and "
            "right are unknown. Export it again with its orientation."
        )
    affine = header.get_sform() if has_sform else _qform(header, path)
    affine[:3] *= _MM_PER_UNIT.get(int(header["xyzt_units"]) & 0o07, 1.0)
    if not np.isfinite(affine).all() or abs(determinant := np.linalg.det(affine)) < 1e-12:
        raise _damaged_header(path, "its affine gives voxels no size")
    if has_sform and has_qform and (determinant < 0) != (header["pixdim"][0] < 0):
        return affine, ("the sform and qform disagree on left and right; the sform was used",)
    return affine, ()


def _qform(header: Any, path: Path) -> Array:
    from nibabel.spatialimages import HeaderDataError

    header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1  # The standard reads 0 as 1.
    try:
        return header.get_qform()
    except (HeaderDataError, ValueError):
        raise _damaged_header(path, "its qform is not valid") from None


def _dtype(header: Any, path: Path) -> np.dtype:
    try:
        dtype = header.get_data_dtype()
    except KeyError:
        raise _damaged_header(path, "its data type is unknown") from None
    if dtype.kind not in "iuf":
        raise UnusableScan(
            f"{path.name} holds {header.get_value_label('datatype')} voxels. "
            "Export it with one real number per voxel."
        )
    return dtype


def _repetition_time(header: Any) -> float | None:
    step = float(str(header["pixdim"][4]))  # Through text, so that 0.72 stays 0.72.
    unit = int(header["xyzt_units"]) & 0o70
    if header["dim"][0] < 4 or not 0 < step < math.inf:
        return None
    if unit in _UNITS_PER_SECOND:
        return step / _UNITS_PER_SECOND[unit]
    # With no unit, 1 is what writers leave when they were told nothing.
    return step if unit == 0 and step != 1 and step <= _LONGEST_TR_S else None


def _truncated(path: Path) -> UnusableScan:
    return UnusableScan(f"{path.name} is truncated: it ends before its last voxel. {_COPY_AGAIN}")


def _damaged_header(path: Path, fault: str) -> UnusableScan:
    return UnusableScan(f"{path.name} has a corrupt header: {fault}. {_COPY_AGAIN}")
