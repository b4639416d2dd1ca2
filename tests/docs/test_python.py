"""The manual's Python. Each page with any has its test here."""

import re
import shutil

import pytest

from neurofuse.estimators import MfccSelector, MultiKernelSVC
from tests.docs.pages import code_in


def run_page(page):
    names = {}
    for code in (code for code in code_in("python") if code.page == page):
        exec(code.text, names)
    return names


def test_no_page_with_python_lacks_a_test():
    assert {code.page for code in code_in("python")} == {
        "python.md",
        "models.md",
        "contributing.md",
    }


def test_the_pipeline_finds_the_planted_region():
    names = run_page("python.md")
    assert names["auc"] > 0.9
    assert {"gm_region3", "fdg_region3"} <= set(names["kept"]) < set(names["columns"])


def test_the_parameters_in_the_tables_exist_and_have_those_defaults():
    spans = [code.text for code in code_in("inline") if code.page == "python.md"]
    shown = [span.split("=") for span in spans if re.fullmatch(r"\w+=[^{]+", span)]
    defaults = MfccSelector().get_params() | MultiKernelSVC().get_params()
    assert len(shown) > 10
    assert [name for name, value in shown if defaults[name] != eval(value)] == []


@pytest.mark.slow
def test_a_frozen_model_scores_tables(analysed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = analysed / "results" / "clinic"
    shutil.copytree(results / "features", tmp_path, dirs_exist_ok=True)
    shutil.copytree(results / "tasks/ad_vs_cn/auto/model", "model")
    shutil.copy(analysed / "participants.tsv", "people.tsv")
    predicted = run_page("models.md")["scores"].predicted
    assert (predicted["sub-005"], predicted["sub-006"]) == ("AD", "CN")
