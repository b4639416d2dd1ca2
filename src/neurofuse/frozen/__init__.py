"""Frozen models: a folder that holds all that is needed to score new people."""

from neurofuse.frozen.folder import load
from neurofuse.frozen.scoring import FrozenModel

__all__ = ["FrozenModel", "load"]
