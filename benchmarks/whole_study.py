"""A study from images to metrics, beside a plain nilearn, bctpy and scikit-learn script.

Each person has grey matter and PET at 2 mm, and 140 BOLD volumes at 3 mm. Both sides run
`lasso-mksvm` at its default grid, on the same 10 by 5 folds. The command also checks every scan,
tries each modality alone and gives intervals, which the script does not.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.betweenness import (
    bctpy_betweenness,
    dynamic_features,
    resting_signals,
    with_neurofuse,
)
from benchmarks.harness import ROOT, command_cost, ours, peer, report
from benchmarks.nested_search import agreement, plain_splits, searched_scores, task_of_run

PEOPLE, VOLUMES, TR_S = 200, 140, 2
MODALITIES = {
    "fdg": {"kind": "pet", "path": "fdg/{subject}.nii.gz", "reference": "cerebellum"},
    "gm": {"kind": "gm", "path": "gm/mwp1{subject}.nii.gz"},
    "net": {"kind": "bold", "path": "bold/{subject}.nii.gz"},
}


def path_of(folder, modality, subject):
    return folder / MODALITIES[modality]["path"].format(subject=subject)


def write_scans(study):
    from neurofuse.atlas.loading import bundled_atlas
    from neurofuse.demo.canvas import Canvas
    from neurofuse.demo.resting import regional_signals

    fine, coarse, rng = Canvas("LAS", (2, 2, 2)), Canvas("LAS", (3, 3, 3)), study.rng
    for modality, grey, white in ("gm", 0.55, 0.05), ("fdg", 8000, 3000):
        anatomy = fine.anatomy(grey, white, blur_mm=1.5)
        for subject, factors in zip(study.subjects, study.regional_values(), strict=True):
            voxels = anatomy * fine.painted(np.append(factors, np.ones(26)))
            voxels *= rng.normal(1, 0.08, len(voxels))
            fine.save(path_of(study.folder, modality, subject), voxels.astype(np.float32))
    names, brain = bundled_atlas("aal116").names, coarse.brain
    run = np.zeros((VOLUMES, coarse.grid.size), np.int16)
    for subject, ill in zip(study.subjects, study.ill, strict=True):
        signals = regional_signals(names, ("Precuneus_L", "Precuneus_R"), 0.3 * ill, VOLUMES, rng)
        levels = (800 + 10 * np.pad(signals, [(0, 0), (1, 0)])).astype(np.int16)
        noise = rng.integers(-30, 30, (VOLUMES, brain.sum()), np.int16)
        run[:, brain] = levels[:, coarse.numbers[brain]] + noise
        coarse.save(path_of(study.folder, "net", subject), run, tr=TR_S)


def load_kernels():
    """The first use of each compiles it, once for the installation."""
    from tests.studies import cross_validate, method_of, simulate

    with_neurofuse(resting_signals(90, 1), weighted=False)
    cross_validate(method_of("lasso-mksvm"), simulate())


def plain_script(folder, subjects, y, splits):
    from nilearn.image import load_img
    from nilearn.maskers import NiftiLabelsMasker
    from nilearn.signal import clean
    from sklearn.metrics import roc_auc_score

    aal = load_img(ROOT / "atlases" / "aal" / "aal.nii.gz")

    def regional_means(modality):
        paths = [path_of(folder, modality, subject) for subject in subjects]
        masker = NiftiLabelsMasker(aal, standardize=None, reports=False).fit(paths[0])
        return np.array([masker.transform(path) for path in paths], float), masker.labels_img_

    def sizes(labels):
        return np.unique(labels.get_fdata(), return_counts=True)[1][1:]

    def network(series):
        band = {"high_pass": 0.01, "low_pass": 0.08, "t_r": TR_S}
        return dynamic_features(
            clean(series[10:, :90], standardize=None, **band), bctpy_betweenness
        )

    (uptake, labels), (density, _), (runs, _) = map(regional_means, MODALITIES)
    features = [
        uptake[:, :90] / np.average(uptake[:, 90:], 1, sizes(labels)[90:], keepdims=True),
        (density * sizes(aal) / 1000)[:, :90],
        np.array([network(series) for series in runs]),
    ]
    scores = searched_scores(features, y, splits)
    aucs = [
        roc_auc_score(y[outer[1]], own) for (outer, *_), own in zip(splits, scores, strict=True)
    ]
    return time.process_time(), features, scores, np.mean(aucs)


def main():
    from benchmarks.synthetic import Study
    from tests.folders import aucs

    with tempfile.TemporaryDirectory() as folder:
        study = Study(Path(folder, "study"), PEOPLE)
        write_scans(study)
        study.configure(MODALITIES, methods=["lasso-mksvm"], validation={"repeats": 1})
        ours(load_kernels)
        cost = command_cost(["run", study.config, "evaluate", "--cores", 1])
        (task, our_scores), our_auc = task_of_run(study.results), aucs(study.results / "large")
        inputs = study.folder, study.subjects, task.dataset.targets[0], plain_splits(task.splits)
        seconds, features, scores, auc = peer(plain_script, *inputs)
    for modality, values in zip(MODALITIES, features, strict=True):
        np.testing.assert_allclose(task.dataset.blocks[modality].values, values, rtol=1e-3)
    np.testing.assert_allclose(our_auc["lasso-mksvm"], auc, atol=0.005)
    notes = f"{agreement(our_scores, scores)}; AUC {our_auc['lasso-mksvm']:.3f} and {auc:.3f}"
    work = f"Whole study, {PEOPLE} people"
    report(work, "nilearn, bctpy, scikit-learn", cost.seconds, seconds, notes)


if __name__ == "__main__":
    main()
