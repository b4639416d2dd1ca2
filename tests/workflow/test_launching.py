"""The workflow under a profile, and inside another Snakefile."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from neurofuse.cli.launch import snakemake_command
from neurofuse.paths import WORKFLOW
from tests.docs.pages import code_in
from tests.folders import result_files, write_study

(OUTER,) = (code.text for code in code_in("snakemake"))


def options_for(*options, cores=None):
    command = snakemake_command(Path("study.yaml"), Path("results"), [], cores, options)
    return command[command.index("greedy") + 1 :]


def test_a_shipped_profile_is_found_by_name_and_sets_the_cores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    shipped = ["--profile", str(WORKFLOW / "config" / "profiles" / "slurm")]
    assert options_for("--profile", "slurm") == options_for("--profile=slurm") == shipped
    assert options_for("--profile", "slurm", cores="4") == ["--cores", "4", *shipped]
    assert options_for("-k") == ["--cores", "all", "-k"]
    (own := tmp_path / "snakemake" / "slurm").mkdir(parents=True)
    (own / "config.yaml").write_text("executor: slurm")
    assert options_for("--profile", "slurm") == ["--profile", "slurm"]


def run_outer(folder, snakefile, *arguments):
    (folder / "Snakefile").write_text(snakefile)
    command = [Path(sys.executable).with_name("snakemake"), "--cores", "2", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_another_snakefile_builds_on_ours_as_a_module(finished, tmp_path):
    config = write_study(tmp_path / "data")
    snakefile = OUTER.replace("study.yaml", "data/study.yaml")
    status, output = run_outer(tmp_path, snakefile)
    assert status == 0, output
    assert (config.parent / "results" / "lines.txt").read_text().strip() == "25"
    features = "clinic/features/gm.tsv"
    assert result_files(config)[features] == result_files(finished)[features]
    _, output = run_outer(tmp_path, snakefile, "-n", "-q", "all", "-R", "nf_features")
    assert "nf_extract_scans                2  forced" in output


@pytest.mark.parametrize(
    ("directives", "message"),
    [("", "needs `config: "), ('config: {"study": "s.yaml"}\n    prefix: "a"', "no `prefix`")],
)
def test_a_module_that_is_set_up_wrongly_says_how(tmp_path, directives, message):
    status, output = run_outer(tmp_path, re.sub("config: .*", directives, OUTER))
    assert status == 1
    assert message in output
