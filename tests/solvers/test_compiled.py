import os
import subprocess
import sys

import pytest

KERNEL = """
from neurofuse.solvers.compiled import compiled

@compiled
def halve(x):
    return x / 2
"""
CALL = "from kernel import halve; print(halve({}), sum(halve.stats.cache_hits.values()))"


def halve(folder, value, **environment):
    """The result, and whether the machine code came from the cache, in a new process."""
    (folder / "kernel.py").write_text(KERNEL)
    inherited = {name: text for name, text in os.environ.items() if "NUMBA" not in name}
    command = [sys.executable, "-c", CALL.format(value)]
    result, hits = subprocess.check_output(command, cwd=folder, env=inherited | environment).split()
    return float(result), hits == b"1"


def test_jobs_that_compile_at_once_keep_their_own_code(tmp_path):
    """Neither sees the other's files, and whichever finishes last replaces any of the same name."""
    cache, aside = tmp_path / "__pycache__", tmp_path / "aside"
    assert halve(tmp_path, 3) == (1.5, False)
    cache.rename(aside)
    assert halve(tmp_path, 5.5) == (2.75, False)
    for code in aside.glob("*.nbc"):
        code.replace(cache / code.name)
    assert halve(tmp_path, 5.5) == (2.75, True)
    assert halve(tmp_path, 3) == (1.5, True)
    assert halve(tmp_path, 3, NUMBA_CPU_NAME="generic") == (1.5, False)


def test_kernels_run_with_nowhere_to_keep_their_code(tmp_path):
    (not_a_folder := tmp_path / "__pycache__").touch()
    home = {"HOME": str(not_a_folder), "XDG_CACHE_HOME": str(not_a_folder)}
    assert halve(tmp_path, 3, **home) == (1.5, False)


FIT = """
import numpy as np
from neurofuse.solvers.descent import Layout, descend
from neurofuse.solvers.svm import fit_svm, score_kernel_mixes

x = np.random.default_rng(0).normal(size=(80, 91))
x, y, columns = x[:, 1:], x[:, 0], np.arange(90)
layout = Layout(np.arange(91), np.ones(90), 0 * columns, columns, x.T @ y, np.array([90]))
trace, _ = descend(x.T @ x, layout, 2.0, weights := np.zeros(90), 1e-9, 50)
print(trace.tolist(), weights.tolist())

kernel, signs, costs = x[:, :9] @ x[:, :9].T, np.sign(y), np.array([0.1, 10.0])
scores = score_kernel_mixes(kernel[None], kernel[None], signs, signs**2, np.ones((2, 1)), costs)
print(scores.tolist())
print(fit_svm(kernel, signs, 10 * signs**2).dual.tolist())
"""


@pytest.mark.slow
def test_the_process_that_compiles_gets_the_same_digits_as_later_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first = subprocess.check_output([sys.executable, "-c", FIT], env=environment)
    assert any(tmp_path.rglob("*.nbc"))
    assert subprocess.check_output([sys.executable, "-c", FIT], env=environment) == first
