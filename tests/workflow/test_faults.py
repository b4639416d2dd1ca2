"""After any fault, the same command finishes with the numbers of an undisturbed run."""

import fcntl
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.folders import neurofuse, result_files, snakemake, snakemake_options, write_study

COMMANDS = ["neurofuse", pytest.param("snakemake", marks=pytest.mark.slow)]
WORKER = "neurofuse.stages.worker"


def command_line(name, config, *stages):
    ours = ["run", config, *stages, "--cores", 2]
    arguments = ours if name == "neurofuse" else [*stages, *snakemake_options(config)]
    return [str(word) for word in (Path(sys.executable).with_name(name), *arguments)]


@contextmanager
def started(name, config, *stages):
    """The run has a process group of its own, of which nothing outlives the block."""
    with (config.parent / "output.txt").open("a") as output:
        line, streams = command_line(name, config, *stages), {"stdout": output, "stderr": output}
        run = subprocess.Popen(line, cwd=config.parent, start_new_session=True, **streams)
    try:
        yield run
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()


def said(config):
    return (config.parent / "output.txt").read_text()


def finish(name, config, *stages):
    with started(name, config, *stages) as run:
        assert run.wait() == 0, said(config)
    assert "Traceback" not in said(config)


def wait_until(is_so):
    deadline = time.monotonic() + 300
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def held_in_extraction(name, config):
    """A run whose job for `gm` waits at its first scan, as if another job were reading that."""
    results = config.parent / "results"
    log = results / "clinic/logs/extract_scans/gm/1-of-1.log"
    log.unlink()
    (results / "clinic/work/extractions/gm/1-of-1.npz").unlink()
    with ExitStack() as locks:
        for entry in list(results.glob(".cache/extracted/*/*.npz")):
            entry.unlink()
            fcntl.flock(locks.enter_context(entry.with_suffix(".lock").open("w")), fcntl.LOCK_EX)
        with started(name, config, "features") as run:
            wait_until(lambda: log.exists() and log.stat().st_size)
            yield run, locks.close


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("name", COMMANDS)
def test_a_live_run_shuts_others_out_and_a_killed_one_does_not(config, finished, name):
    with held_in_extraction(name, config) as (run, _):
        for output in snakemake(config, status=1), neurofuse("clean", config, status=1):
            assert "Error: another run (process" in output
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        wait_until(lambda: all(map(is_gone, children)))
    finish(name, config, "features")
    assert result_files(config) == result_files(finished)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_scan_that_vanishes_fails_the_job_and_excludes_nobody(config, finished, name):
    scan = config.parent / "gm" / "mwp1sub-07.nii.gz"
    content = scan.read_bytes()
    with held_in_extraction(name, config) as (run, release):
        scan.unlink()
        release()
        assert run.wait() == 1
    assert "Error: gm/mwp1sub-07.nii.gz vanished or changed during the run" in said(config)
    assert f"Log: {config.parent}/results/clinic/logs/extract_scans/gm/1-of-1.log" in said(config)
    scan.write_bytes(content)
    finish(name, config, "features")
    assert result_files(config) == result_files(finished)


def test_a_node_that_finds_a_scan_gone_does_not_go_on_without_it(config):
    """A cluster's node runs Snakemake for its one job, and so lists the scans again."""
    job = "extract_scans:cohort=clinic,modality=gm,part=1-of-1"
    on_node = ["--mode", "remote", "--no-hooks", "--target-jobs", job]
    on_node += ["--allowed-rules", "extract_scans"]
    snakemake(config, *on_node)
    (config.parent / "gm" / "mwp1sub-07.nii.gz").unlink()
    snakemake(config, *on_node, status=1)
    log = config.parent / "results/clinic/logs/extract_scans/gm/1-of-1.log"
    assert "changed during the run" in log.read_text()


def test_a_job_that_is_killed_is_named_with_its_log(config):
    with held_in_extraction("neurofuse", config) as (run, _):
        for child in psutil.Process(run.pid).children(recursive=True):
            if WORKER in child.cmdline():
                child.kill()
        assert run.wait() == 1
    assert "a job of extract_scans ended without giving a reason" in said(config)
    assert "logs/extract_scans/gm/1-of-1.log" in said(config)


def test_a_lock_from_another_machine_gets_a_remedy_that_works(config):
    records = config.parent / "results" / ".snakemake"
    (records / "run.lock").write_text("elsewhere 1")
    (records / "locks").mkdir(exist_ok=True)
    (records / "locks" / "0.output.lock").write_text("clinic/metrics.tsv\n")
    (line,) = neurofuse("run", config, status=1).splitlines()
    assert "a run on elsewhere has locked" in line
    neurofuse(*shlex.split(line.partition("If it is dead: neurofuse")[2]))
    assert "Nothing to be done" in neurofuse("run", config)


@pytest.mark.slow
def test_twenty_kills_at_random_moments_each_resume_to_the_same_results(finished, tmp_path):
    """Each resumed run is killed in its turn, until one finishes and a new study is begun."""
    expected, rng = result_files(finished), random.Random(0)
    kills, studies = 0, 0
    while kills < 20:
        config = write_study(tmp_path / str(studies := studies + 1))
        with ExitStack() as runs:  # What a kill leaves running is there when the next run starts.
            while True:
                name = ["neurofuse", "snakemake"][kills % 2]
                run = runs.enter_context(started(name, config))
                if kills < 20 and is_running_at_a_random_moment(run, config, rng):
                    (os.kill if kills % 4 < 2 else os.killpg)(run.pid, signal.SIGKILL)
                    kills += 1
                if run.wait() != -signal.SIGKILL:
                    break
                with suppress(FileNotFoundError):  # A job may still be on its way out.
                    assert result_files(config).items() <= expected.items()
        assert run.returncode == 0, said(config)
        assert result_files(config) == expected
        assert not list(config.parent.rglob(".partial-*"))


def is_running_at_a_random_moment(run, config, rng):
    """Progress is counted in jobs started, so that a slow machine sees the same spread."""

    def logs():
        return len(list(config.parent.glob("results/*/logs/**/*.log")))

    wanted = min(logs() + rng.randrange(9), 37)
    wait_until(lambda: run.poll() is not None or logs() >= wanted)
    time.sleep(rng.uniform(0, 0.4))
    return run.poll() is None


@pytest.mark.slow
def test_a_disk_that_fills_again_and_again(finished, tmp_path):
    """The results are on a small tmpfs, which only this test's processes can see."""
    config = write_study(tmp_path)
    (results := tmp_path / "results").mkdir()
    private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=4k small results"
    if not shutil.which("unshare") or subprocess.call([*private, mount], cwd=tmp_path):
        pytest.skip("this machine lets no user mount a tmpfs")
    script, sizes = [mount], [4, 40, 200, 500, 800, 1100, 1400, 1700, 2000, 2300]
    for number, size in enumerate([*sizes, 20_000]):
        line = shlex.join(command_line(["neurofuse", "snakemake"][number % 2], config))
        script += [
            f"mount -o remount,size={size}k results",
            f"mkdir {size}; {line} >{size}/output.txt 2>&1 || touch {size}/failed",
            f"cp -r results {size}",
        ]
    subprocess.run([*private, "\n".join(script)], cwd=tmp_path, check=True)
    failed = [tmp_path / str(n) / config.name for n in sizes if (tmp_path / f"{n}/failed").exists()]
    assert len(failed) >= 8
    for attempt in failed:
        assert f"holds {results} is full" in said(attempt)
        assert "Traceback" not in said(attempt)
        assert result_files(attempt).items() <= result_files(finished).items()
    assert not (tmp_path / "20000" / "failed").exists()
    assert result_files(tmp_path / "20000" / config.name) == result_files(finished)


@pytest.mark.slow
def test_two_cores_keep_two_threads_busy_whatever_the_environment_says(tmp_path, monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.setenv(name, "8")
    seconds, most_at_once = {}, 0
    with started("neurofuse", write_study(tmp_path)) as run:
        top = psutil.Process(run.pid)
        while run.poll() is None:
            jobs = []
            for child in top.children(recursive=True):
                with suppress(psutil.Error):
                    if WORKER in child.cmdline():
                        jobs.append(child)
                        used = {t.id: t.user_time + t.system_time for t in child.threads()}
                        seconds.setdefault(child.pid, {}).update(used)
            most_at_once = max(most_at_once, sum(not is_gone(job) for job in jobs))
            time.sleep(0.05)
    assert run.returncode == 0
    assert most_at_once == 2
    main = sum(threads.pop(job, 0) for job, threads in seconds.items())
    assert sum(sum(threads.values()) for threads in seconds.values()) < 0.01 * main
