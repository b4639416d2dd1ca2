"""PET and BOLD scans simulated from an Anatomy, and read as the workflow reads native ones."""

import json

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter

from neurofuse.io.grids import Grid
from neurofuse.preprocess.rigid import rigid_matrix
from neurofuse.preprocess.storage import Stored, store
from neurofuse.preprocess.template import template, template_grid
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions
from tests.phantoms import AAL90, aal_labels, kind, save

FDG, EPI, AMYLOID = (4, 1, 0), (800, 650, 1000), (1.2, 2, 0.2)
"""The brightness of grey matter, white matter and CSF."""
BRAIN = transformed(template().brain.affine, np.argwhere(template().brain.values)[::200].T)
STILL = np.eye(4)


def movement(*parameters):
    """From three shifts in millimetres and three turns in degrees."""
    return rigid_matrix(np.append(parameters[:3], np.radians(parameters[3:])), BRAIN.mean(axis=1))


def apart_mm(one, other):
    return np.linalg.norm(one - other, axis=0).mean()


def painted_tissues(anatomy, contrast, regional=1):
    """In template space. `regional` scales the grey matter of, or nearest to, each AAL region."""
    labels, affine = aal_labels(2)
    nearest = labels[tuple(distance_transform_edt(labels == 0, None, False, True))]
    grid = template_grid(2)
    positions = voxel_positions(grid)
    factors = Volume(np.broadcast_to(regional, 116)[nearest - 1], affine).at(positions, 0, 1)
    tissues = (anatomy.grey, anatomy.white, anatomy.csf)
    grey, white, csf = (tissue.at(positions, outside=0) for tissue in tissues)
    return Volume(np.tensordot(contrast, [grey * factors, white, csf], 1), grid.affine)


def scanner_grid(centre, mm=4):
    shape, affine = (np.array([190, 220, 180]) // mm).astype(int), np.diag([-mm, mm, mm, 1.0])
    affine[:3, 3] = centre - affine[:3, :3] @ (shape - 1) / 2
    return Grid.of(shape, affine)


def scanned(head, grid, moved=STILL, fwhm_mm=6):
    """The head's point p is seen at `moved` @ p."""
    sharp = Volume(gaussian_filter(head.values, fwhm_mm / 2.355 / head.grid.voxel_mm), head.affine)
    seen = sharp.at(transformed(np.linalg.inv(moved), voxel_positions(grid)), outside=0)
    return Volume(seen, grid.affine)


def simulated_pet(anatomy, seed):
    """True uptake in template space, and a noisy scan of it with the head moved from its T1."""
    rng = np.random.default_rng(seed)
    truth = painted_tissues(anatomy, FDG, rng.uniform(0.7, 1.3, 116))
    brain = anatomy.placement.to_scan(BRAIN)
    own = scanner_grid(brain.mean(axis=1), 2)
    uptake = truth.at(anatomy.placement.to_template(voxel_positions(own)), outside=0)
    head, inside = (v.at(voxel_positions(own), outside=0) for v in (anatomy.head, anatomy.brain))
    uptake += 0.5 * (inside < 0.5) * (head > 0.3 * np.median(head[inside > 0.5]))
    moved = movement(*rng.uniform(-40, 40, 3), *rng.uniform(-15, 15, 3))
    grid = scanner_grid(transformed(moved, brain).mean(axis=1), 2.4)
    scan = scanned(Volume(uptake, own.affine), grid, moved)
    return truth, Volume(noisy(scan.values, 0.1, seed), grid.affine)


def noisy(values, share, seed=0):
    noise = np.random.default_rng(seed).normal(0, share * values.max(), values.shape)
    return (values + noise).astype(np.float32)


def write_scan(folder, values, affine, sidecar=None, name="scan"):
    files = {"path": save(folder / f"{name}.nii", values, affine)}
    if sidecar is not None:
        files["sidecar"] = folder / f"{name}.json"
        files["sidecar"].write_text(json.dumps(sidecar))
    return files


def preprocessed(name, files, anatomy, **keys):
    return kind(name, space="native", **keys).preprocess(files, {}, anatomy)


def stored_files(result, folder):
    (folder / "stored").mkdir(exist_ok=True)
    store(folder / "stored", result)
    return Stored.open(folder / "stored").files


def features(name, files, **keys):
    modality = kind(name, space="native", **keys)
    return modality.derive(modality.extract(files, AAL90), files, AAL90)
