"""Registration by picsl-greedy: silent and exactly repeatable."""

import ctypes
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.io.itk import RAS_TO_LPS, itk_image
from neurofuse.preprocess.volume import Volume

Metric = Literal["NCC", "NMI"]
"""Local correlation for like contrasts, or mutual information for unlike ones."""

_METRICS = {"NCC": "NCC 2x2x2", "NMI": "NMI"}
# Greedy repeats itself only on one thread, and a seed of 0 means the clock.
_REPEATABLE = "-threads 1 -seed 1 -V 0"


def align(
    fixed: Volume,
    moving: Volume,
    dof: Literal[6, 7, 12],
    metric: Metric,
    start: Array,
    mask: Volume | None = None,
    iterations: Sequence[int] = (100, 50, 10),
) -> Array:
    """The matrix from fixed to moving RAS millimetres: rigid (6), with a scale (7) or affine (12).

    `mask` is on the fixed grid, which sets the cost. `iterations` has an entry per level, each
    twice as fine as the one before and the last at the fixed grid's own resolution.
    """
    with TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "start.mat"), start)  # Greedy takes no matrix from memory.
        options = f'-a -dof {dof} -ia "{path}"'
        return np.array(_run(options, fixed, moving, metric, mask, iterations))


def deform(
    fixed: Volume,
    moving: Volume,
    mask: Volume | None = None,
    iterations: Sequence[int] = (100, 50, 10),
) -> Volume:
    """The displacement d, in RAS millimetres, by which moving at p + d(p) matches fixed at p.

    Both are on one grid.
    """
    import SimpleITK as sitk

    options = "-s 1.732vox 0.707vox -wp 0"  # The sigmas smooth each update, and the whole field.
    field = sitk.GetArrayFromImage(_run(options, fixed, moving, "NCC", mask, iterations))
    return Volume((field.transpose(2, 1, 0, 3) * RAS_TO_LPS).astype(np.float32), fixed.affine)


def _run(
    options: str,
    fixed: Volume,
    moving: Volume,
    metric: Metric,
    mask: Volume | None,
    iterations: Sequence[int],
) -> Any:
    from picsl_greedy import Greedy3D

    inputs = {"fixed": _as_itk(fixed), "moving": _as_itk(moving)}
    if mask is not None:
        options, inputs["mask"] = f"{options} -gm mask", _as_itk(mask)
    # Greedy crashes if its first level has no iterations.
    levels = "x".join(map(str, np.trim_zeros(list(iterations), "f")))
    command = f"-i fixed moving -o result -m {_METRICS[metric]} -n {levels} {options} {_REPEATABLE}"
    greedy, chatter = Greedy3D(), io.StringIO()
    try:
        with _silence():
            greedy.execute(command, out=chatter, err=chatter, result=None, **inputs)
    except RuntimeError as error:
        if "alloc" in str(error):
            raise MemoryError(str(error)) from error
        raise UnusableScan(f"registration failed ({error}). Look at the scan.") from error
    return greedy["result"]


@contextmanager
def _silence() -> Iterator[None]:
    """Greedy's optimiser prints from C, past the streams that it is given."""
    flush = ctypes.CDLL(None).fflush
    flush(None)
    kept, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 1)
        yield
    finally:
        flush(None)
        os.dup2(kept, 1)
        os.close(kept)
        os.close(nowhere)


def _as_itk(volume: Volume) -> Any:
    return itk_image(np.nan_to_num(volume.values.astype(float), posinf=0, neginf=0), volume.grid)
