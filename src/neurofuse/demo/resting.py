"""Resting signals from a modular brain, whose modules a few hubs join."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from neurofuse.data import Array

TR_S = 2.0

# By the start of AAL's names. All other regions make up a last module.
_MODULES = (
    ("Precuneus", "Cingulum", "Angular", "Frontal_Sup_Medial", "Frontal_Med", "Rectus"),
    ("Calcarine", "Cuneus", "Lingual", "Occipital", "Fusiform"),
    ("Precentral", "Postcentral", "Supp_Motor", "Paracentral", "Parietal", "SupraMarginal"),
    ("Frontal",),
    ("Temporal", "Heschl", "Rolandic", "Insula"),
)
_OWN_SIGNAL = 0.35


def regional_signals(
    names: tuple[str, ...],
    hubs: tuple[str, ...],
    loss: float,
    volumes: int,
    rng: np.random.Generator,
) -> Array:
    """Time by region signals of unit variance. As `loss` goes from 0 to 1, the hubs let go."""
    loadings = np.eye(len(_MODULES) + 1)[[_module(name) for name in names]]
    for order, hub in enumerate(hubs):
        loadings[names.index(hub), order + 1] = 1 - loss
    sources = _slow_noise(len(_MODULES) + 1, volumes, rng)
    signals = sources @ loadings.T + _OWN_SIGNAL * _slow_noise(len(names), volumes, rng)
    return signals / signals.std(axis=0)


def _module(name: str) -> int:
    matches = (module for module, starts in enumerate(_MODULES) if name.startswith(starts))
    return next(matches, len(_MODULES))


def _slow_noise(count: int, volumes: int, rng: np.random.Generator) -> Array:
    noise = gaussian_filter1d(rng.standard_normal((volumes, count)), 0.8, axis=0)
    return noise / noise.std(axis=0)
