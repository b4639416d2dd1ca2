"""Stage `model`, and `neurofuse predict` on what it wrote."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from neurofuse.frozen import load
from neurofuse.stages.task import TaskData
from tests.folders import edit_config, neurofuse, write_study

MODEL = "results/clinic/tasks/ad/group_lasso-mksvm/model"


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def scores_in_training(model, dataset):
    return load(model).model.score(TaskData.read(dataset).dataset.blocks)[0]


def test_a_moved_model_gives_the_same_scores_and_leaves_its_study_alone(config, tmp_path):
    study, out = config.parent, tmp_path / "scores.tsv"
    expected = scores_in_training(study / MODEL, study / "results/clinic/work/tasks/ad/dataset.npz")
    before = stamps(study)
    neurofuse("predict", study / MODEL, config, "--out", out, "--cores", 1)
    assert stamps(study) == before
    np.testing.assert_allclose(pd.read_csv(out, sep="\t").score, expected, atol=1e-12)

    model, new = shutil.move(study / MODEL, tmp_path / "elsewhere"), tmp_path / "new"
    new.mkdir()
    for name in "gm/mwp1sub-02.nii.gz", "bold/sub-02.nii.gz", "csf.tsv":
        shutil.move(study / name, new)
    shutil.rmtree(study)
    (new / "one.csv").write_text("participant_id\nsub-02\n")
    modalities = {
        "gm": {"path": "mwp1{subject}.nii.gz"},
        "net": {"path": "{subject}.nii.gz", "tr": 2},
        "csf": {"path": "csf.tsv"},
    }
    cohort = {"participants": {"path": "one.csv"}, "modalities": modalities}
    (new / "one.yaml").write_text(yaml.safe_dump({"cohorts": {"walk-in": cohort}}))
    neurofuse("predict", model, "one.yaml", "--out", out, "--cores", 1, cwd=new)
    assert pd.read_csv(out, sep="\t").score.item() == pytest.approx(expected[1], abs=1e-12)


def test_a_model_names_no_person_or_path_and_its_card_has_the_figures(finished):
    model = finished.parent / MODEL
    with np.load(model / "weights.npz", allow_pickle=False) as arrays:
        texts = [arrays["tree"].tobytes().decode(), *arrays["text"].tolist()]
    card = (model / "README.md").read_text()
    for text in *texts, card, (model / "model.json").read_text():
        assert not any(word in text for word in ("sub-", "{study}", "mwp1", "csf.tsv"))
    metrics = pd.read_csv(finished.parent / "results/clinic/metrics.tsv", sep="\t")
    auc = metrics.query("method == 'group_lasso-mksvm' and metric == 'auc'").value.item()
    assert f"| AUC | {auc:.3f} |" in card and "| People | 12 | 12 |" in card
    assert "not a medical device" in card and "no participant's row" in card


@pytest.mark.slow
def test_a_pool_s_model_takes_its_cohorts_atlas_its_sites_and_a_quality_figure(tmp_path):
    config = write_study(tmp_path / "study")
    given = yaml.safe_load(config.read_text())
    clinic, atlas = given["cohorts"].pop("clinic"), given.pop("atlas")
    task = {"ad": clinic.pop("tasks")["ad"] | {"modalities": ["gm", "csf"]}}
    for name, numbers in ("north", range(13, 25)), ("south", range(1, 13)):
        people = clinic["participants"] | {"exclude": [f"sub-{n:02}" for n in numbers]}
        given["cohorts"][name] = clinic | {"participants": people, "atlas": atlas}
    given["cohorts"]["both"] = {"pool": ["north", "south"], "tasks": task, "harmonize": "combat"}
    config.write_text(yaml.safe_dump(given))
    edit_config(config, {"methods": ["none-knn"], "validation.repeats": 1})
    edit_config(config, {"cohorts.both.confounds": ["net.volumes", "gm.total_ml"]})
    neurofuse("run", config, "model", "--cores", 1)
    results, out = config.parent / "results/both", tmp_path / "scores.tsv"
    model = results / "tasks/ad/none-knn/model"
    neurofuse("predict", model, config, "--out", out, "--cores", 1)
    scores = pd.read_csv(out, sep="\t").dropna(subset="score")
    expected = scores_in_training(model, results / "work/tasks/ad/dataset.npz")
    np.testing.assert_allclose(scores.score, expected, atol=1e-12)
    assert not scores["flags"].str.contains("uncorrected").any()
    assert "It holds training participants' rows" in (model / "README.md").read_text()
