"""Every selector and classifier on the real CSF and ABIDE tables, through the command.

NEUROFUSE_TEST_DATA names the folder that holds them.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from neurofuse.classification import CLASSIFIERS
from neurofuse.io.artifacts import read_records
from neurofuse.paths import WORKFLOW
from neurofuse.selection import SELECTORS

METHODS = [f"none-{name}" for name in CLASSIFIERS]
METHODS += [f"{name}-mksvm" for name in SELECTORS if name != "none"]
# Few folds, because the swarm and the learned graphs are slow on a thousand people.
VALIDATION = {"folds": 5, "repeats": 1, "inner_folds": 3}


def aucs(example, cohort):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, cohort).symlink_to(Path(os.environ["NEUROFUSE_TEST_DATA"], cohort).resolve())
        config = yaml.safe_load((WORKFLOW / "config" / "examples" / f"{example}.yaml").read_text())
        config |= {"methods": METHODS, "validation": VALIDATION}
        Path(folder, "study.yaml").write_text(yaml.safe_dump(config))
        command = [Path(sys.executable).with_name("neurofuse"), "run", "study.yaml", "evaluate"]
        subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
        rows = read_records(
            Path(folder, "results", cohort, "metrics.tsv"), ["value", "ci_low", "ci_high"]
        )
    return [
        "{value:.3f} ({ci_low:.2f} to {ci_high:.2f})".format_map(r)
        for r in rows
        if r["metric"] == "auc"
    ]


def main():
    columns = aucs("csf", "csf"), aucs("abide_freesurfer", "abide")
    for method, *figures in zip(METHODS, *columns, strict=True):
        print(f"| `{method}` | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()
