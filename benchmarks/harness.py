"""Time neurofuse beside a peer, by CPU time on one core.

Peers run at their newest release, in an environment of their own (`make bench` builds it).
A benchmark module therefore imports neurofuse and its peers inside the functions that use them.
"""

import os
import pickle
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PEER_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")}


def best_time(work, repeats=3):
    """The least CPU time of `work()` over some repeats, and its result."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def peak_megabytes():
    """Of this process, on Linux. Unlike getrusage, it does not inherit the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


class Cost(NamedTuple):
    seconds: float
    """CPU time of a command and all its jobs."""
    wall: float
    megabytes: float
    """The peak of the largest process."""


def command_cost(arguments, cwd=None, program="neurofuse"):
    """Run one of this environment's commands, or the program at an absolute path."""
    # A child's peak starts at its parent's, so a small process stands between them.
    return Cost(*ours(_usage, [Path(sys.executable).parent / program, *arguments], cwd))


def _usage(command, cwd):
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    wall, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024 / 1e6


def ours(function, *arguments):
    """Call a benchmark module's function in a fresh one-thread process."""
    return _call(sys.executable, function, arguments)


def peer(function, *arguments):
    """The same, in the peers' environment."""
    return _call(PEER_PYTHON, function, arguments)


def report(work, peer_name, our_seconds, peer_seconds, agreement):
    """Print one row of the table in docs/performance.md."""
    times = f"{peer_seconds * 1e3:,.1f} ms | {our_seconds * 1e3:,.1f} ms"
    print(f"| {work} | {peer_name} | {times} | {peer_seconds / our_seconds:.1f} | {agreement} |")


def _call(python, function, arguments):
    with tempfile.TemporaryDirectory() as folder:
        message = Path(folder, "message")
        message.write_bytes(pickle.dumps(arguments))
        command = [python, __file__, function.__code__.co_filename, function.__name__, message]
        paths = {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, ROOT / "src"]))}
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD | paths)
        return pickle.loads(message.read_bytes())


if __name__ == "__main__":
    module, name, message = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    result = runpy.run_path(module)[name](*pickle.loads(message.read_bytes()))
    message.write_bytes(pickle.dumps(result))
