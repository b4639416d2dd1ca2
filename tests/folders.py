"""A small study on disk, and the commands that users run on it."""

import re
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import yaml

from neurofuse.io.artifacts import read_records, write_tsv
from neurofuse.paths import WORKFLOW

PEOPLE = [f"sub-{number:02}" for number in range(1, 25)]
REGIONS = ["a", "b", "c", "d", "e", "f"]
AFFINE = np.diag([4.0, 4, 4, 1])
LABELS = np.pad(np.repeat(np.arange(1, 7), 2)[:, None, None] * np.ones((12, 4, 4), np.uint8), 2)


def save_image(path, values):
    path.parent.mkdir(exist_ok=True)
    nib.save(nib.Nifti1Image(values.astype(np.float32), AFFINE), path)


def write_scans(folder, subject, patient, rng):
    by_region = rng.normal(0.6, 0.05, 7) - 0.08 * patient * (np.arange(7) == 1)
    save_image(folder / "gm" / f"mwp1{subject}.nii.gz", by_region[LABELS] * (LABELS > 0))
    signals = rng.normal(100, 1, (7, 50)) + rng.normal(0, 1, 50)
    save_image(folder / "bold" / f"{subject}.nii.gz", signals[LABELS] * (LABELS > 0)[..., None])


def write_study(folder):
    """Twelve patients and twelve controls with grey matter, BOLD and a table."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    save_image(folder / "atlas.nii.gz", LABELS)
    write_tsv(folder / "labels.tsv", ["index", "name"], enumerate(REGIONS, start=1))
    people = [(subject, "AD" if row % 2 else "CN") for row, subject in enumerate(PEOPLE)]
    write_tsv(folder / "participants.tsv", ["participant_id", "diagnosis"], people)
    markers = [(s, *rng.normal(2.0 * (label == "AD"), 1, 2)) for s, label in people]
    write_tsv(folder / "csf.tsv", ["participant_id", "tau", "<i>x</i>"], markers)
    for subject, label in people:
        write_scans(folder, subject, label == "AD", rng)
    network = {"tr": 2, "window_s": 40, "densities": [0.3, 0.5]}
    config = {
        "atlas": {"image": "atlas.nii.gz", "labels": "labels.tsv"},
        "methods": ["none-svm", "group_lasso-mksvm"],
        "validation": {"folds": 3, "repeats": 2, "inner_folds": 2},
        "cohorts": {
            "clinic": {
                "participants": {"path": "participants.tsv", "label": "diagnosis"},
                "modalities": {
                    "gm": {"kind": "gm", "path": "gm/mwp1{subject}.nii.gz"},
                    "net": {"kind": "bold", "path": "bold/{subject}.nii.gz", **network},
                    "csf": {"kind": "table", "path": "csf.tsv"},
                },
                "tasks": {"ad": {"positive": ["AD"], "negative": ["CN"]}},
            }
        },
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder / "study.yaml"


def edit_config(path, changes):
    """Set values by dotted key. `clinic.` stands for `cohorts.clinic.`."""
    config = yaml.safe_load(path.read_text())
    for dotted, value in changes.items():
        *parents, last = dotted.replace("clinic.", "cohorts.clinic.", 1).split(".")
        node = config
        for key in parents:
            node = node.setdefault(key, {})
        node[last] = value
    path.write_text(yaml.safe_dump(config, sort_keys=False))


def edit_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def _command(name, arguments, status, cwd):
    program = Path(sys.executable).with_name(name)
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, cwd=cwd)
    output = done.stdout + done.stderr
    assert done.returncode == status, output
    assert "Traceback" not in output
    return output


def neurofuse(*arguments, status=0, cwd=None):
    return _command("neurofuse", arguments, status, cwd)


def snakemake_options(config):
    # The default scheduler starts a solver each time that it chooses jobs.
    return [
        *("--snakefile", WORKFLOW / "Snakefile", "--configfile", config),
        *("--cores", 2, "--scheduler", "greedy"),
    ]


def snakemake(config, *arguments, status=0):
    return _command("snakemake", [*arguments, *snakemake_options(config)], status, config.parent)


def dry_run(config, *arguments):
    """How many jobs of each rule would run, and why."""
    output = neurofuse("run", config, "--dry-run", *arguments)
    rows = re.findall(r"^(\w+) +(\d+)  (.*)", output, re.MULTILINE)
    assert rows or "Nothing would run" in output
    return {rule: (int(jobs), why) for rule, jobs, why in rows}


def scans_read(config):
    logs = (config.parent / "results").glob("*/logs/**/*.log")
    return sum(log.read_text().count("\nReading ") for log in logs)


def result_files(config, pattern="**/*"):
    """The content of all that a user sees among the results, but for logs."""
    results = config.parent / "results"
    paths = (path.relative_to(results) for path in results.glob(pattern) if path.is_file())
    return {
        str(path): (results / path).read_bytes()
        for path in paths
        if not any(part == "logs" or part.startswith(".") for part in path.parts)
    }


def aucs(cohort_folder):
    rows = read_records(cohort_folder / "metrics.tsv", ["value"])
    return {row["method"]: row["value"] for row in rows if row["metric"] == "auc"}
