"""A synthetic clinic with one of everything that a model must carry. Run it to store a model:

python -m tests.frozen.clinic
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from neurofuse.frozen.manifest import FORMAT
from neurofuse.io.artifacts import write_records, write_tsv
from tests.folders import LABELS, REGIONS, neurofuse, save_image

STORED = Path(__file__).with_name("stored")
CLASSES = ("CN", "MCI", "AD")
FILES = {
    "gm": {"path": "gm/mwp1{subject}.nii.gz"},
    "fdg": {"path": "fdg/{subject}.nii.gz"},
    "csf": {"path": "csf.tsv"},
    "snp": {"path": "snps.raw"},
}
SETTINGS = {
    "gm": {"kind": "gm", "smooth_mm": 4, "head_size": "icv"},
    "fdg": {"kind": "pet", "reference": "mask.nii.gz"},
    "csf": {"kind": "table", "columns": ["tau", "abeta"], "categorical": ["apoe"]},
    "snp": {"kind": "genotypes", "keep": 4},
}


def write_people(folder, prefix, count, seed):
    """Their files, and a config that says only where these are."""
    folder.mkdir(parents=True)
    rng, people, markers = np.random.default_rng(seed), [], []
    calls = ["FID IID PAT MAT SEX PHENOTYPE " + " ".join(f"rs{n}_A(/G)" for n in range(1, 7))]
    for number in range(count):
        id_, stage, site = f"{prefix}-{number:02}", number % 3, number % 2
        age, icv = round(rng.normal(72, 6)), round(rng.normal(1500, 100))
        people.append(
            {"participant_id": id_, "dx": CLASSES[stage], "age": age, "sex": "FM"[number // 2 % 2]}
            | {"icv": icv, "hospital": ("North", "South")[site]}
        )
        loss = 0.08 * stage * (np.arange(7) == 2)
        grey = (rng.normal(0.6, 0.03, 7) - loss + 0.03 * site) * icv / 1500
        save_image(folder / "gm" / f"mwp1{id_}.nii.gz", grey[LABELS] * (LABELS > 0))
        uptake = 1000 * (rng.normal(1, 0.04, 7) - loss)
        save_image(folder / "fdg" / f"{id_}.nii.gz", uptake[LABELS] * (LABELS > 0))
        tau, abeta = np.exp(rng.normal([5.5 + 0.3 * stage, 6.8 - 0.2 * stage], 0.25)).round()
        apoe = rng.choice(["e3", "e4"], p=[0.7 - 0.2 * stage, 0.3 + 0.2 * stage])
        markers.append([id_, "free text", tau, abeta, str(apoe)])
        counts = rng.binomial(2, [0.15 + 0.3 * stage, 0.5, 0.4, 0.3, 0.2, 0.1])
        calls.append(f"{id_} {id_} 0 0 0 -9 {' '.join(map(str, counts))}")
    write_records(folder / "people.tsv", people)
    write_tsv(folder / "csf.tsv", ["participant_id", "note", "tau", "abeta", "apoe"], markers)
    (folder / "snps.raw").write_text("\n".join(calls) + "\n")
    cohort = {"participants": {"path": "people.tsv"}, "modalities": FILES}
    (folder / "new.yaml").write_text(yaml.safe_dump({"cohorts": {"clinic": cohort}}))
    return folder / "new.yaml"


def write_training(folder):
    write_people(folder, "patient", 48, seed=0)
    save_image(folder / "atlas.nii.gz", LABELS)
    save_image(folder / "mask.nii.gz", LABELS == 6)
    write_tsv(folder / "labels.tsv", ["index", "name"], enumerate(REGIONS, start=1))
    cohort = {
        "participants": {"path": "people.tsv", "label": "dx", "site": "hospital"},
        "modalities": {name: FILES[name] | SETTINGS[name] for name in FILES},
        "tasks": {"stage": {"classes": list(CLASSES)}},
    }
    config = {
        "atlas": {"image": "atlas.nii.gz", "labels": "labels.tsv"},
        "methods": ["group_lasso-mksvm"],
        "validation": {"folds": 3, "repeats": 1, "inner_folds": 3},
        "confounds": ["age", "sex"],
        "demographics": ["age", "sex"],
        "harmonize": "combat",
        "missing_modalities": "keep",
        "cohorts": {"clinic": cohort},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return folder / "study.yaml"


def store():
    target = STORED / f"format-{FORMAT}"
    new = write_people(target / "people", "new", 3, seed=1)
    with TemporaryDirectory() as scratch:
        config = write_training(Path(scratch, "study"))
        neurofuse("run", config, "model", "--cores", 1)
        (model,) = config.parent.glob("results/*/tasks/*/*/model")
        shutil.copytree(model, target / "model", ignore=shutil.ignore_patterns(".*"))
    neurofuse("predict", target / "model", new, "--out", target / "scores.tsv", "--cores", 1)


if __name__ == "__main__":
    store()
