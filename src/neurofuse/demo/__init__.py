"""The demo: a synthetic cohort, and the config that analyses it."""

import shutil
import sys
from pathlib import Path

from neurofuse.errors import UserError, suggestion
from neurofuse.paths import WORKFLOW

DEMO_CONFIG = WORKFLOW / "config" / "config.yaml"
_DATA = "demo-data"

# Each paper's class sizes and modalities.
RECIPES = {
    "hao2020": ({"AD": 51, "MCI-C": 43, "MCI-NC": 56, "CN": 52}, ("gm", "fdg")),
    "zhang2014": ({"AD": 49, "MCI": 93, "CN": 47}, ("gm", "fdg", "csf", "snp")),
    "song2023": ({"ESRD-MCI": 44, "CN": 44}, ("cbf", "net")),
}


def prepare_bundled_demo(config: Path) -> None:
    """Write the cohort that the demo's own config names. Any other config is left alone."""
    if config.resolve() == DEMO_CONFIG:
        _write_cohort_once(WORKFLOW / _DATA)


def write_demo(folder: Path, recipe: str | None = None) -> Path:
    """Write a synthetic cohort and its config into a folder, and return the config's path."""
    if recipe and recipe not in RECIPES:
        raise UserError(f"unknown recipe '{recipe}'. {suggestion(recipe, list(RECIPES))}")
    source = DEMO_CONFIG.parent / "examples" / f"{recipe}.yaml" if recipe else DEMO_CONFIG
    config, data = folder / "study.yaml", folder / (f"{recipe}-data" if recipe else _DATA)
    if config.exists() and not data.is_dir():
        raise UserError(f"{config} exists already, and is not this demo's. Name another folder.")
    _write_cohort_once(data, recipe)
    if not config.exists():
        config.write_text(source.read_text("utf-8").replace("../", ""), encoding="utf-8")
    return config


def _write_cohort_once(folder: Path, recipe: str | None = None) -> None:
    if folder.exists():
        return
    from neurofuse.demo.synthetic import write_cohort, write_paper_cohort

    print(f"Writing the synthetic demo cohort to {folder}", file=sys.stderr)
    # An interrupted run must not leave half a cohort that passes for a whole one.
    scratch = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    if recipe:
        write_paper_cohort(scratch, *RECIPES[recipe])
    else:
        write_cohort(scratch)
    scratch.rename(folder)
