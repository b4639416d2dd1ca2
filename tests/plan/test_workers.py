import json
import shlex
from types import SimpleNamespace

import psutil
import pytest
from snakemake.benchmark import BenchmarkRecord
from snakemake.exceptions import SpawnedJobError
from snakemake.shell import shell

from neurofuse.plan.interpreter import PYTHON
from neurofuse.plan.workers import warm_workers

SCRIPT = """
import json, os, sys, time
text = sys.stdin.read()
if text == "fail":
    sys.exit(3)
if text == "hoard":
    sys.hoard = b"x" * 600_000_000
while text == "work" and time.process_time() < 1:
    pass
if text == "warn":
    import contextlib, logging, numpy
    # As one of PyTorch's handlers, this has no stream yet.
    logging.getLogger("lazy").addHandler(logging.FileHandler(sys.argv[1], delay=True))
    with open(sys.argv[1], "w") as log, contextlib.redirect_stderr(log):
        import nibabel
        numpy.mean([])
        nibabel.imageglobals.logger.warning("odd header")
    text = open(sys.argv[1]).read()
seen = {"pid": os.getpid(), "text": text, "threads": os.environ["OPENBLAS_NUM_THREADS"]}
with open(sys.argv[1], "w") as file:
    json.dump(seen, file)
"""


def in_shell(
    output, params, threads, resources, conda_env, container_img, env_modules, bench_record
):
    output.write_text('"in a shell"')


def workflow_of(**caps):
    rule = SimpleNamespace(
        shellcmd="{resources.run}/job.py {output:q} <<< {params:q}", run_func=in_shell
    )
    return SimpleNamespace(rules=[rule], resource_settings=SimpleNamespace(resources=caps))


@pytest.fixture
def job(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    resources = SimpleNamespace(run=shlex.join([*PYTHON, str(tmp_path)]), tmpdir=str(tmp_path))

    def run(workflow, text="", threads=1, conda_env=None, record=None):
        output, record = tmp_path / "it's $HOME.json", record or BenchmarkRecord()
        start = workflow.rules[0].run_func
        start(output, [text], threads, resources, conda_env, None, None, record)
        return json.loads(output.read_text())

    return run


def test_jobs_share_a_process_which_ends_with_the_run(job):
    text, busy, idle = "é'\n" * 200_000, BenchmarkRecord(), BenchmarkRecord()
    with warm_workers(workflow := workflow_of()):
        first, second = job(workflow, "work", record=busy), job(workflow, text, record=idle)
        assert job(workflow, threads=2)["threads"] == "2"
    assert second == {"pid": first["pid"], "text": text, "threads": "1"}
    assert idle.cpu_time < 0.5 < busy.cpu_time
    assert not psutil.pid_exists(first["pid"])


def test_a_process_that_fails_dies_or_grows_gets_no_further_job(job):
    with warm_workers(workflow := workflow_of()):
        failed = job(workflow)["pid"]
        with pytest.raises(SpawnedJobError):
            job(workflow, "fail")
        grown = job(workflow, "hoard")["pid"]
        killed = psutil.Process(job(workflow)["pid"])
        killed.kill()
        killed.wait()
        assert len({failed, grown, killed.pid, job(workflow)["pid"]}) == 4


def test_every_job_logs_its_own_warnings(job):
    with warm_workers(workflow := workflow_of()):
        first, second = job(workflow, "warn"), job(workflow, "warn")
    assert first == second
    assert "Mean of empty slice" in second["text"] and "odd header" in second["text"]


def test_conda_a_cap_on_memory_and_a_shell_prefix_leave_jobs_to_the_shell(job, monkeypatch):
    with warm_workers(plain := workflow_of()), warm_workers(capped := workflow_of(mem_mb=1)):
        assert job(plain, conda_env="env") == job(capped) == "in a shell"
    monkeypatch.setattr(shell, "_process_prefix", "module load python; ")
    with warm_workers(prefixed := workflow_of()):
        assert job(prefixed) == "in a shell"
