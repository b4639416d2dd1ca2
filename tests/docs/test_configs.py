"""The manual's YAML. A new example needs its files in clinic.py."""

import re
import shutil
from contextlib import suppress

import pandas as pd
import pytest
import yaml
from pydantic import ValidationError, create_model
from typer.testing import CliRunner

from neurofuse.classification import CLASSIFIERS
from neurofuse.cli import app
from neurofuse.config.loading import load_study
from neurofuse.config.study import Cohort, Study
from neurofuse.features import KINDS
from neurofuse.selection import SELECTORS
from neurofuse.settings import Settings
from tests.docs.clinic import COHORT, QUICK
from tests.docs.pages import ROOT, code_in, named_file
from tests.folders import aucs, edit_config, neurofuse

EXAMPLES = [code for code in code_in("yaml") if not named_file(code)]
SETTING = re.compile(r"(?:\w+\.)*([a-z]\w*): (.+)")
SETTINGS = {code.text: code for code in code_in("inline") if SETTING.fullmatch(code.text)}


def write_completed(example, folder):
    """An example, with whatever it leaves out taken from the clinic's own cohort."""
    study = yaml.safe_load(example.text)
    cohort_keys = (study.keys() & Cohort.model_fields.keys()) - Study.model_fields.keys()
    of_a_cohort = {key: study.pop(key) for key in cohort_keys}
    cohorts = study.setdefault("cohorts", {"clinic": of_a_cohort})
    people = pd.read_csv(folder / "participants.tsv", sep="\t")
    for name, cohort in list(cohorts.items()):
        if "pool" not in cohort:
            cohorts[name] = COHORT | cohort
        for number, part in enumerate(pool := cohort.get("pool", ())):
            own = people[people.index // 2 % len(pool) == number]
            own.to_csv(folder / f"{part}.csv", index=False)
            cohorts[part] = COHORT | {"tasks": {}}
            cohorts[part]["participants"] = COHORT["participants"] | {"path": f"{part}.csv"}
    (folder / "example.yaml").write_text(yaml.safe_dump(study))
    return folder / "example.yaml"


def has_raw_scans(example):
    return bool(re.search(r"kind: (t1w|asl)|space: native|layout: bids", example.text))


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_an_example_passes_the_check(example, clinic):
    done = CliRunner().invoke(app, ["check", str(write_completed(example, clinic))])
    assert "No problems found." in done.output
    assert "left out" not in done.output


# Registering a cohort takes minutes. tests/workflow/test_raw_scans.py does that for all four kinds.
@pytest.mark.slow
@pytest.mark.parametrize("example", [e for e in EXAMPLES if not has_raw_scans(e)], ids=str)
def test_an_example_runs_on_fewer_folds(example, clinic, tmp_path):
    config = write_completed(example, shutil.copytree(clinic, tmp_path / "study"))
    changes = {f"validation.{key}": value for key, value in QUICK.items()}
    edit_config(config, changes | ({} if "methods:" in example.text else {"methods": "none-svm"}))
    config.write_text(re.sub(r"permutations: \d+", "permutations: 3", config.read_text()))
    neurofuse("run", config, "evaluate", "--cores", 1)
    cohorts = load_study([config], {}, []).cohorts
    assert all(aucs(config.parent / "results" / n) for n in cohorts if cohorts[n].tasks)


def sections(model):
    for child in model.__subclasses__():
        if child.__module__.startswith("neurofuse."):
            yield child
            yield from sections(child)


def is_allowed(key, value):
    plugins = [*KINDS.values(), *SELECTORS.values(), *CLASSIFIERS.values()]
    for section in {*plugins, *sections(Settings)}:
        if field := section.model_fields.get(key):
            alone = create_model("Alone", __base__=Settings, value=(field.annotation, field))
            with suppress(ValidationError):
                return bool(alone(value=value))
    return False


def test_every_setting_within_the_text_is_a_key_with_a_value_that_it_takes():
    pairs = {code: SETTING.fullmatch(text).groups() for text, code in SETTINGS.items()}
    assert len(pairs) > 20
    assert [str(c) for c, (k, v) in pairs.items() if not is_allowed(k, yaml.safe_load(v))] == []
    assert not is_allowed("missing_modalities", "kept")


def test_every_list_and_mapping_in_the_reference_is_a_value_of_its_key():
    rows = re.findall(r"^\| `(\w+)` (.*)", (ROOT / "docs/reference.md").read_text("utf-8"), re.M)
    pairs = [(k, v) for k, row in rows for v in re.findall(r"`(\[[^`]+\]|\{\w+: [^`]+)`", row)]
    assert len(pairs) > 20
    assert [(k, v) for k, v in pairs if not is_allowed(k, yaml.safe_load(v))] == []
