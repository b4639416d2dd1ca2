"""A native BOLD run in template space, with its confounds.

The run is streamed, so that only the result is ever held whole.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan, listing
from neurofuse.io.images import Image
from neurofuse.preprocess.coregistration import coregister
from neurofuse.preprocess.interpolation import sample
from neurofuse.preprocess.motion import Realigner
from neurofuse.preprocess.nuisance import confound_table, tissue_signals
from neurofuse.preprocess.results import Anatomy, Preprocessed, Run
from neurofuse.preprocess.slice_timing import retimed
from neurofuse.preprocess.template import template, template_grid
from neurofuse.preprocess.tissue_model import brain_halo
from neurofuse.preprocess.volume import Volume, volumes_of

MOST_VOLUMES = 1_250
"""Their template-space copy takes 0.6 GB."""

_GRID_MM = 3
# A centimetre beyond the brain's surface. Voxels further out are left missing.
_NEAR_HALO = 0.02
_OPENING_VOLUMES = 30
_UNSTEADY_SHARE, _UNSTEADY_DEVIATIONS = 0.01, 5


def preprocess_run(image: Image, lags: Array | None, anatomy: Anatomy | None) -> Preprocessed:
    """`lags` come from `slice_lags`. Every volume is kept, and interpolated once in space."""
    if image.n_volumes > MOST_VOLUMES:
        raise UnusableScan(
            f"{image.path.name} has {image.n_volumes:,} volumes, past the limit of "
            f"{MOST_VOLUMES:,} for a native run. Shorten it, or give it in template space."
        )
    reference, n_unsteady, masked = _opening(image)
    placement, quality, flags = coregister(reference, anatomy)
    grid = template_grid(_GRID_MM)
    centres = grid.centres(np.arange(grid.size))
    voxels = np.flatnonzero(sample(brain_halo(template()), centres) > _NEAR_HALO)
    positions = np.ascontiguousarray(placement.to_scan(centres[:, voxels]))

    realigner, matrices, blank = Realigner(reference), [np.eye(4)], []
    run = Run(grid, voxels, np.empty((image.n_volumes, len(voxels)), np.float32))
    for time, (raw, timed) in enumerate(_raw_and_retimed(image, lags, n_unsteady)):
        # Motion comes from the raw volume: slice timing would mix in its neighbours' positions.
        matrices.append(realigner.fit(raw, matrices[-1]))
        if not raw.values.any():
            blank.append(time + 1)
        present = Volume(np.where(masked, np.nan, timed.values), timed.affine)
        run.values[time] = sample(present, positions, matrices[-1])
    if blank:
        flags += (f"blank volumes: {listing(blank)}",)

    signals, sizes, doubts = tissue_signals(run, anatomy or template())
    return Preprocessed(
        {"path": run},
        reference,
        placement,
        quality | sizes | {"unsteady_volumes": float(n_unsteady)},
        image.flags + flags + doubts,
        confounds=confound_table(realigner.parameters(np.array(matrices[1:])), signals),
    )


def _opening(image: Image) -> tuple[Volume, int, Array]:
    """A typical steady volume, how many unsteady ones begin the run, and the voxels masked out."""
    volumes = np.array([volume.values for volume in islice(_finite(image), _OPENING_VOLUMES)])
    means, steady = volumes.mean(axis=(1, 2, 3)), slice(len(volumes) // 2, None)
    level = np.median(means[steady])
    deviation = np.median(np.abs(means[steady] - level))
    limit = max(_UNSTEADY_SHARE * abs(level), _UNSTEADY_DEVIATIONS * deviation)
    n_unsteady = int(np.cumprod(np.abs(means[: steady.start] - level) > limit).sum())
    typical = np.median(volumes[steady], axis=0)
    reference = min(volumes[steady], key=lambda volume: np.abs(volume - typical).sum())
    masked = np.asfortranarray(~volumes.any(axis=0))
    return Volume(reference.copy(), image.grid.affine), n_unsteady, masked


def _raw_and_retimed(
    image: Image, lags: Array | None, n_unsteady: int
) -> Iterator[tuple[Volume, Volume]]:
    """Unsteady volumes are not retimed, as their brightness would ring on into the rest."""
    volumes = _finite(image)
    for volume in volumes if lags is None else islice(volumes, n_unsteady):
        yield volume, volume
    if lags is not None:
        yield from retimed(volumes, lags)


def _finite(image: Image) -> Iterator[Volume]:
    for volume in volumes_of(image):
        volume.values[~np.isfinite(volume.values)] = 0
        yield volume
