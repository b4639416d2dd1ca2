"""The contributing page is enough to add a selector and a kind. The architecture page is true."""

import re
import shutil
import subprocess
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest

from tests.docs.pages import ROOT, code_in, named_file
from tests.folders import aucs, edit_config, neurofuse, write_study


@pytest.fixture
def extended(tmp_path, monkeypatch):
    """A copy of the checkout, with each of the page's modules and its one registry line."""
    checkout, page = tmp_path / "checkout", (ROOT / "docs" / "contributing.md").read_text("utf-8")
    for folder in ("src", "rules", "scripts", "atlases", "envs"):
        shutil.copytree(ROOT / folder, checkout / folder)
    shutil.copy(ROOT / "Snakefile", checkout)
    modules = [code for code in code_in("python") if code.page == "contributing.md"]
    for code, line in zip(modules, re.findall(r"Add `(.*?)` to", page), strict=True):
        (module := checkout / named_file(code)).write_text(code.text)
        registry = module.with_name("__init__.py")
        others = re.sub(rf"    {line.partition('=')[0]}=.*\n", "", registry.read_text())
        registry.write_text(others.removesuffix(")\n") + f"    {line}\n)\n")
    monkeypatch.setenv("PYTHONPATH", str(checkout / "src"))


def test_the_pages_selector_and_kind_run_from_scans_to_report_and_prediction(extended, tmp_path):
    config = write_study(tmp_path / "study")
    scans = "gm/mwp1{subject}.nii.gz"
    modalities = {
        "fa": {"kind": "fa", "path": scans, "full_scale": 2},
        "gm": {"kind": "gm", "path": scans, "measure": "density"},
    }
    changes = {"methods": ["widest_gap-mksvm"], "grids.widest_gap.keep": [2, 3]}
    edit_config(config, changes | {"clinic.modalities": modalities})
    neurofuse("run", config, "--cores", 1)

    cohort = config.parent / "results" / "clinic"
    method = cohort / "tasks" / "ad" / "widest_gap-mksvm"
    fa, gm = (pd.read_table(cohort / "features" / f"{m}.tsv", index_col=0) for m in modalities)
    np.testing.assert_allclose(fa, gm / 2)
    assert aucs(cohort)["widest_gap-mksvm"] > 0.7
    assert set(pd.read_table(method / "parameters.tsv").kept) <= {2, 3}
    assert pd.read_table(method / "regions.tsv").feature[0] == "a"
    assert "of the kind" in (cohort / "methods.md").read_text("utf-8")

    neurofuse("predict", method / "model", config, "--out", tmp_path / "scores.tsv")
    scores = pd.read_table(tmp_path / "scores.tsv").score
    assert scores[1::2].mean() > 0 > scores[::2].mean()
    importing = "from neurofuse.estimators import WidestGapSelector"
    subprocess.run([sys.executable, "-c", importing], check=True)


def test_the_architecture_page_shows_the_order_of_imports_that_is_enforced():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    enforced = project["tool"]["importlinter"]["contracts"][0]["layers"]
    rows = re.findall(r"(?m)^\| (`.*?`) \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    assert [row.replace("`", "").replace(",", " |") for row in rows] == enforced
