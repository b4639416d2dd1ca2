"""The demo on a real SLURM cluster of two nodes, with a read-only installation and home folder."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from neurofuse.paths import WORKFLOW
from tests.folders import edit_config, neurofuse

pytestmark = pytest.mark.system

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter")
# These would point to a real cluster, or to a cache that can be written.
NOT_INHERITED = re.compile("SLURM|SBATCH|SQUEUE|XDG_|MPLCONFIGDIR|NUMBA_CACHE")


@pytest.fixture
def on_cluster(tmp_path):
    """The start of a command that runs on the cluster's login node."""
    lacking = [name for name in PROGRAMS if not shutil.which(name)] + ["root"] * (os.geteuid() != 0)
    if lacking:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"starting SLURM needs {', '.join(lacking)}")
    home = tmp_path / "home"
    home.mkdir()
    start = [Path(__file__).with_name("slurm_daemons.sh"), tmp_path, WORKFLOW, home]
    # Leaving the block closes the script's input, which ends everything that runs on the cluster.
    with subprocess.Popen(start, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as daemons:
        assert daemons.stdout.readline() == b"ready\n"
        yield [
            *("nsenter", f"--target={daemons.pid}", "--net", "--mount", "--uts"),
            f"--pid=/proc/{daemons.pid}/ns/pid_for_children",
            *("env", *(f"--unset={name}" for name in os.environ if NOT_INHERITED.match(name))),
            f"HOME={home}",
        ]


def queue(on_cluster, *options):
    """Each job's id, state, node, megabytes, minutes, and its rule with the wildcards."""
    listing = ["squeue", "--noheader", "--sort=i", "--format=%i|%T|%N|%m|%l|%k", *options]
    lines = subprocess.check_output([*on_cluster, *listing], text=True).splitlines()
    return [line.split("|") for line in lines]


def cancel_a_fit(on_cluster, run, logs):
    """Wait until one is at work, so that the cancellation interrupts more than the queue."""
    while run.poll() is None:
        for job, *_, comment in queue(on_cluster, "--states=running"):
            if "classify_folds" in comment and any(logs.glob("classify_folds/**/*.log")):
                subprocess.run([*on_cluster, "scancel", job], check=True)
                return comment
        time.sleep(0.3)
    return None


def tables(results):
    paths = [path for path in results.glob("demo/**/*.tsv") if "logs" not in path.parts]
    return {str(path.relative_to(results)): path.read_bytes() for path in paths}


def test_the_demo_outlives_a_cancelled_job_and_gives_the_local_numbers(on_cluster, tmp_path):
    folder = tmp_path / "my $demo é"
    config, results, log = folder / "study.yaml", folder / "results", tmp_path / "snakemake.log"
    neurofuse("demo", folder, "--no-run")
    # One of the four methods, and one repeat of five, keep the test short.
    edit_config(config, {"methods": ["group_lasso-mksvm"], "validation.repeats": 1})

    command = [Path(sys.executable).with_name("neurofuse"), "run", config, "--", "--profile=slurm"]
    command += ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
    with log.open("w") as file:
        run = subprocess.Popen([*on_cluster, "timeout", "1200", *command], stdout=file, stderr=file)
    cancelled = cancel_a_fit(on_cluster, run, results / "demo" / "logs")
    assert run.wait() == 0, log.read_text()

    jobs = queue(on_cluster, "--states=all")
    first, second = (job for job in jobs if job[-1] == cancelled)
    assert [job for job in jobs if job[1] != "COMPLETED"] == [first]
    assert first[1] == "CANCELLED"
    for column in (3, 4):
        once, again = (int(re.match(r"\d+", job[column])[0]) for job in (first, second))
        assert again == 2 * once
    assert {job[2] for job in jobs} == {"one", "two"}
    sent = {re.match(r"rule_(\w+?)_wildcards", job[-1])[1] for job in jobs}
    assert "extract_scans" in sent
    assert "list_scans" not in sent
    for job_log in results.glob("demo/logs/**/*.log"):
        assert job_log.with_suffix(".benchmark").is_file()
    assert "Nothing to be done" in neurofuse("run", config)

    edit_config(config, {"results": "local"})
    neurofuse("run", config, "--cores", 2)
    sent_out, local = tables(results), tables(folder / "local")
    assert {"demo/metrics.tsv", "demo/features/net.tsv"} <= sent_out.keys() == local.keys()
    assert [name for name in local if sent_out[name] != local[name]] == []
