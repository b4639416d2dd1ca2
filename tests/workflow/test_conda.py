import re
import shutil
import tomllib

import pytest
import yaml

from neurofuse.paths import WORKFLOW
from tests.folders import aucs, snakemake, write_study


def by_package(requirements):
    return {re.match(r"[\w.-]+", line)[0].lower().replace("_", "-"): line for line in requirements}


def test_the_environment_holds_every_library_at_its_tested_version():
    environment = yaml.safe_load((WORKFLOW / "envs" / "environment.yaml").read_text())
    project = tomllib.loads((WORKFLOW / "pyproject.toml").read_text())["project"]
    lines = (WORKFLOW / "envs" / "requirements.txt").read_text().splitlines()
    pins = by_package(line for line in lines if line and not line.startswith("#"))
    assert environment["channels"] == ["conda-forge"]
    assert by_package(environment["dependencies"][-1]["pip"]) == {
        package: pins.get(package, package)
        for package in by_package(project["dependencies"])
        if not package.startswith("snakemake")
    }


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("conda"), reason="conda is not installed")
def test_a_study_runs_in_the_conda_environment(finished, tmp_path):
    config, environments = write_study(tmp_path / "my study"), tmp_path / "environments"
    options = ["--software-deployment-method", "conda", "--conda-prefix", environments]
    output = snakemake(config, *options, "--scheduler", "greedy")
    assert "Activating conda environment" in output
    results, expected = (each.parent / "results" / "clinic" for each in (config, finished))
    assert aucs(results) == aucs(expected)
    assert (results / "report.html").is_file()
    assert "Nothing to be done" in snakemake(config, *options)
    # Jobs must not fall back on the libraries beside Snakemake.
    (numpy,) = {path.resolve() for path in environments.glob("*/lib/*/site-packages/numpy")}
    shutil.rmtree(numpy)
    (results / "demographics.tsv").unlink()
    with pytest.raises(AssertionError, match="No module named 'numpy'"):
        snakemake(config, *options)
