"""How often `unlike_training` is raised on real tables, and how often a wrong unit raises it.

NEUROFUSE_TEST_DATA=folder python -m benchmarks.unlike
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from neurofuse.frozen.typical import Typical

TABLES = {
    "ABIDE thickness": "abide/freesurfer/lh.aparc_table_thickness.tsv",
    "ABIDE cortical volumes": "abide/freesurfer/lh.aparc_table_volume.tsv",
    "ABIDE subcortical volumes": "abide/freesurfer/aseg_table.tsv",
}
TRAINING, DRAWS = 100, 20


def shares(values: np.ndarray) -> list[float]:
    """Flagged as they are, then with one feature, or all, in a unit 1,000 times off."""
    rng, found = np.random.default_rng(0), []
    for _ in range(DRAWS):
        training, new = np.split(rng.permutation(values), [TRAINING])
        typical = Typical.of(training, np.arange(TRAINING))
        one = np.eye(new.shape[1])[rng.integers(new.shape[1], size=len(new))]
        cases = new, new * 1000**one, new / 1000**one, new * 1000, new / 1000
        names = np.arange(new.shape[1])
        found.append([np.mean(np.array(typical.remarks(case, names)) != "") for case in cases])
    return np.mean(found, axis=0).tolist()


def main(folder: Path) -> None:
    tables = {
        name: pd.read_csv(folder / path, sep="\t", index_col=0) for name, path in TABLES.items()
    }
    tables["CSF markers"] = pd.read_csv(folder / "csf/alzheimer_csf.csv", index_col=0)
    print("table", "features", "as is", "one x", "one /", "all x", "all /", sep="\t")
    for name, table in tables.items():
        values = table.select_dtypes("number").to_numpy(float)
        print(name, values.shape[1], *(f"{share:.1%}" for share in shares(values)), sep="\t")


if __name__ == "__main__":
    main(Path(os.environ["NEUROFUSE_TEST_DATA"]))
