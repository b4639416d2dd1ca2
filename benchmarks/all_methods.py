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
from neurofuse.paths import WORKFLOW
from neurofuse.selection import SELECTORS
from tests.folders import aucs

METHODS = [f"none-{name}" for name in CLASSIFIERS]
METHODS += [f"{name}-mksvm" for name in SELECTORS if name != "none"]
# Few folds, because the swarm and the learned graphs are slow on a thousand people.
VALIDATION = {"folds": 5, "repeats": 1, "inner_folds": 3}


def aucs_of(example, cohort):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, cohort).symlink_to(Path(os.environ["NEUROFUSE_TEST_DATA"], cohort).resolve())
        config = yaml.safe_load((WORKFLOW / "config" / "examples" / f"{example}.yaml").read_text())
        config |= {"methods": METHODS, "validation": VALIDATION}
        Path(folder, "study.yaml").write_text(yaml.safe_dump(config))
        command = [Path(sys.executable).with_name("neurofuse"), "run", "study.yaml", "evaluate"]
        subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
        return aucs(Path(folder, "results", cohort))


def main():
    columns = aucs_of("csf", "csf"), aucs_of("abide_freesurfer", "abide")
    for method in METHODS:
        print(f"| `{method}` | {' | '.join(f'{own[method]:.3f}' for own in columns)} |")


if __name__ == "__main__":
    main()
