"""One run at a time in a results folder, and no job that outlives its run unnoticed.

The system drops these locks when their holder dies, however it dies.
"""

import fcntl
import os
import shlex
import shutil
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from neurofuse.errors import UserError
from neurofuse.process import exit_when

_RECORDS = Path(".snakemake")
_RUN, _JOBS, _SNAKEMAKES = _RECORDS / "run.lock", _RECORDS / "jobs.lock", _RECORDS / "locks"
_OWNER = "NEUROFUSE_RUN"


@contextmanager
def sole_run(config: Path, tell: Callable[[str], None]) -> Iterator[bool]:
    """Hold the working directory. Gives whether the run before this one was killed."""
    _RECORDS.mkdir(exist_ok=True)
    here = socket.gethostname()
    with _RUN.open("a+", encoding="utf-8") as file:
        is_held = _lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        file.seek(0)
        host, _, process = file.read().partition(" ")
        if is_held is False:
            who = f" (process {process} on {host})" if process else ""
            raise UserError(f"another run{who} is using {Path.cwd()}. Wait for it, or stop it.")
        if any(_SNAKEMAKES.glob("*")):
            # Some shared disks keep each machine's locks to itself.
            if not is_held or host not in ("", here):
                raise UserError(
                    f"a run on {host or 'some machine'} has locked {Path.cwd()}. "
                    f"If it is dead: neurofuse run {shlex.quote(str(config))} -- --unlock"
                )
            shutil.rmtree(_SNAKEMAKES)
        os.environ[_OWNER] = f"{here} {os.getpid()}"
        file.truncate(0)
        os.write(file.fileno(), os.environ[_OWNER].encode())
        try:
            with _JOBS.open("a+") as jobs:
                if _lock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB) is False:
                    tell("Waiting for the jobs that a stopped run left behind.")
                    _lock(jobs, fcntl.LOCK_EX)
            yield bool(host)
        finally:
            file.truncate(0)


@contextmanager
def part_of_run() -> Iterator[None]:
    """For a job. One that went on alone could overwrite what the next run makes."""
    _end_with_run()
    _RECORDS.mkdir(exist_ok=True)
    with _JOBS.open("a+") as file:
        _lock(file, fcntl.LOCK_SH)
        yield


@cache
def _end_with_run() -> None:
    host, _, process = os.environ.get(_OWNER, "").partition(" ")
    # A container may hide the run's process.
    if host == socket.gethostname() and _is_alive(int(process)):
        exit_when(lambda: not _is_alive(int(process)))


def _lock(file: IO[str], how: int) -> bool | None:
    """None if the disk has no locks."""
    try:
        fcntl.flock(file, how)
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    with suppress(OSError):  # On Linux, Z marks a dead process that nobody has waited for.
        return Path(f"/proc/{process}/stat").read_bytes().rpartition(b") ")[2][:1] != b"Z"
    return True
