"""What the compiled kernels share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numba import __version__ as numba_version
from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numpy.typing import ArrayLike, DTypeLike

from neurofuse.data import Array
from neurofuse.io.fingerprints import code_digest, digest


class _FilePerKey(IndexDataCacheFile):
    """Names each file by its processor, argument types and source.

    Numba numbers its files and lists them in an index, with no lock. Two jobs that compile at once
    can take the same number, and one's entry then loads the other's machine code.
    """

    def save(self, key: object, data: object) -> None:
        self._save_data(self._name_of(key), data)

    def load(self, key: object) -> object:
        with suppress(OSError):
            return self._load_data(self._name_of(key))
        return None

    def _name_of(self, key: object) -> str:
        return f"{self._index_name}.{digest([numba_version, self._source_stamp, repr(key)])}.nbc"


class _SharedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba's own stamp misses a change in a kernel that this one calls from another file.
        is_ours = function.__module__.startswith("neurofuse.")
        stamp = code_digest(function.__module__) if is_ours else self._cache_file._source_stamp
        self._cache_file = _FilePerKey(self._cache_path, self._impl.filename_base, stamp)


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`njit(cache=True)`, made safe for many jobs and unlike machines on one disk."""

    def decorate(function: Callable[..., Any]) -> Any:
        kernel = njit(**options)(function)
        with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
            kernel._cache = _SharedCache(function)
        return kernel

    return decorate


def compiled(function: Callable[..., Any]) -> Any:
    """Sums may be reordered, so that they vectorise; infinities keep their meaning.

    Unless kernels are inlined into their callers, the process that compiles them calls other copies
    than those that load them from the cache, and the two differ in the last digits.
    """
    liberties = {"reassoc", "contract", "nsz"}
    return cached_njit(error_model="numpy", fastmath=liberties, forceinline=True)(function)


def compiled_exactly(function: Callable[..., Any]) -> Any:
    """Arithmetic stays as written, so all copies agree without inlining, which can halve speed."""
    # An option that is left out would be inherited from the caller.
    return cached_njit(error_model="numpy", fastmath=False, forceinline=False)(function)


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
