"""Runs the jobs of this machine in warm processes. Most take less time than a fresh Python does.

Each rule's shell command still says what its job is, and is what a cluster's node or a conda
environment runs. This takes the place of the function with which Snakemake would start it.
"""

import inspect
import json
import os
import shlex
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from snakemake.benchmark import benchmarked
from snakemake.exceptions import SpawnedJobError
from snakemake.shell import shell
from snakemake.utils import format as formatted

from neurofuse.plan.interpreter import PYTHON

_OURS, _INPUT = "{resources.run}/", " <<< {params:q}"
# As Snakemake sets them for a shell.
_THREADS = [f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]
_THREADS += ["VECLIB_MAXIMUM_THREADS"]
_MOST_BYTES_KEPT = 500e6


@contextmanager
def warm_workers(workflow: Any) -> Iterator[None]:
    idle: dict[object, list[_Worker]] = defaultdict(list)
    # A cap on memory counts running jobs alone, so under one nothing may wait in memory.
    is_capped = "mem_mb" in workflow.resource_settings.resources
    if not (is_capped or shell._process_prefix or shell._process_suffix):
        for rule in workflow.rules:
            if (rule.shellcmd or "").startswith(_OURS) and rule.shellcmd.endswith(_INPUT):
                rule.run_func = _starter(rule.shellcmd, rule.run_func, idle)
    try:
        yield
    finally:
        for worker in (worker for own in idle.values() for worker in own):
            worker.dismiss()


def _starter(
    command: str, in_shell: Callable[..., None], idle: dict[object, list["_Worker"]]
) -> Callable[..., None]:
    def start(*arguments: object) -> None:
        job = inspect.signature(in_shell).bind(*arguments).arguments
        words = shlex.split(formatted(command.removesuffix(_INPUT), **job))
        is_elsewhere = job["conda_env"] or job["container_img"] or job["env_modules"]
        if is_elsewhere or words[: len(PYTHON)] != PYTHON:
            in_shell(*arguments)
            return
        setup = job["threads"], job["resources"].tmpdir
        worker = _living(idle[setup]) or _Worker(*setup)
        worker.run(words[len(PYTHON) :], str(*job["params"]), job["bench_record"])
        if worker.process.memory_info().rss > _MOST_BYTES_KEPT:
            worker.dismiss()
        else:
            idle[setup].append(worker)

    return start


def _living(waiting: list["_Worker"]) -> "_Worker | None":
    """The one that worked last, which has loaded the most. Jobs' threads share the list."""
    with suppress(IndexError):
        while (worker := waiting.pop()).process.poll() is not None:
            worker.dismiss()
        return worker
    return None


class _Worker:
    def __init__(self, threads: int, tmpdir: str) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self.process = psutil.Popen(
                [*PYTHON, "-m", "neurofuse.stages.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | dict.fromkeys(_THREADS, str(threads)) | {"TMPDIR": tmpdir},
            )

    def run(self, command_line: list[str], text: str, record: Any) -> None:
        """`record` is Snakemake's benchmark of the job."""
        is_done = False
        with suppress(ConnectionError, psutil.NoSuchProcess):
            before = self._usage()
            with benchmarked(self.process.pid, record):
                self._channel.sendall(json.dumps([command_line, text]).encode() + b"\n")
                is_done = bool(self._channel.recv(1))
            # Snakemake has the process's totals, which include earlier jobs.
            for name, total in self._usage().items():
                setattr(record, name, total - before[name])
            record.cpu_usage = 100 * record.cpu_time
        if not is_done:
            self.dismiss()
            raise SpawnedJobError  # Snakemake adds no traceback to it, and the run gives the cause.

    def dismiss(self) -> None:
        self._channel.close()
        self.process.wait()

    def _usage(self) -> dict[str, float]:
        usage = {"cpu_time": sum(self.process.cpu_times()[:4])}
        if sys.platform == "linux":
            disk = self.process.io_counters()
            usage |= {"io_in": disk.read_bytes / 2**20, "io_out": disk.write_bytes / 2**20}
        return usage
