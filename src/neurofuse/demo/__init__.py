"""The demo: a synthetic cohort, and the config that analyses it."""

import shutil
import sys
from pathlib import Path

from neurofuse.errors import UserError
from neurofuse.paths import WORKFLOW

DEMO_CONFIG = WORKFLOW / "config" / "config.yaml"
_DATA = "demo-data"


def prepare_bundled_demo(config: Path) -> None:
    """Write the cohort that the demo's own config names. Any other config is left alone."""
    if config.resolve() == DEMO_CONFIG:
        _write_cohort_once(WORKFLOW / _DATA)


def write_demo(folder: Path) -> Path:
    """Write the demo's cohort and config into a folder, and return the config's path."""
    config, text = folder / "study.yaml", DEMO_CONFIG.read_text("utf-8").replace("../", "")
    if config.exists() and not (folder / _DATA).is_dir():
        raise UserError(f"{config} exists already, and is not the demo's. Name another folder.")
    _write_cohort_once(folder / _DATA)
    if not config.exists():
        config.write_text(text, encoding="utf-8")
    return config


def _write_cohort_once(folder: Path) -> None:
    if folder.exists():
        return
    from neurofuse.demo.synthetic import write_cohort

    print(f"Writing the synthetic demo cohort to {folder}", file=sys.stderr)
    # An interrupted run must not leave half a cohort that passes for a whole one.
    scratch = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    write_cohort(scratch)
    scratch.rename(folder)
