"""What the compiled kernels share."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, DTypeLike

from neurofuse.data import Array

# Sums may be reordered, so that they vectorise; infinities keep their meaning.
compiled = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


def kernel_input(values: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """A writable C-ordered array, copied only if it must be, so that kernels compile once."""
    return np.require(values, dtype, ["C", "A", "W", "E"])


def finite_input(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    """A checked `kernel_input`. Kernels test no bounds, and would turn NaN into a number."""
    array = kernel_input(values)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array


def sign_input(y: ArrayLike) -> Array:
    """A `kernel_input` of two-class labels."""
    signs = kernel_input(y)
    if signs.ndim != 1 or not (np.abs(signs) == 1).all():
        raise ValueError("y must be a vector of +1 and -1")
    return signs
