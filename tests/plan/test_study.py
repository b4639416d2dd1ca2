import pytest

from neurofuse.errors import UserError
from neurofuse.plan.study import check_study
from tests.folders import edit_config, edit_text, write_study


@pytest.fixture
def config(tmp_path):
    return write_study(tmp_path)


def problems_of(config, targets=()):
    with pytest.raises(UserError) as caught:
        check_study([config], targets=targets)
    return caught.value.problems


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("sead", 1, "sead: unknown key. Did you mean 'seed'?"),
        ("validation.fold", 3, "validation.fold: unknown key. Did you mean 'folds'?"),
        ("validation.folds", 1, "validation.folds: should be greater than or equal to 2"),
        ("validation.criterion", "f1", "validation.criterion: should be 'correlation'"),
        ("atlas", "aal9", "unknown atlas 'aal9'. Did you mean 'aal90'?"),
        ("atlas.image", "gone.nii", "gone.nii"),
        ("methods", ["mfc-svm"], "unknown selector 'mfc'. Did you mean 'mfcc'?"),
        ("methods", ["svm"], "'svm' is not <selector>-<classifier>"),
        ("methods", ["none-svm", "none-svm"], "'none-svm' appears 2 times"),
        ("methods", [{"method": "lasso-svm", "surfaces": "c"}], "searches no 'c'"),
        ("methods", [{"method": "lasso-svm", "similarity": True}], "builds no graph"),
        ("clinic.tasks.ad", {"classes": ["AD", "CN"]}, "`classes` takes three or more"),
        ("clinic.tasks.ad", {"positive": ["AD"]}, "needs `positive` and `negative`"),
        ("clinic.modalities.gm.unit_norm", True, "Set it on all or on none"),
        ("demographics", ["age"], "no column 'age'"),
        ("methods", [], "methods: is empty"),
        ("grids.mksvn", {}, "grids.mksvn: unknown key. Did you mean 'mksvm'?"),
        ("grids.mksvm.c", [1], "grids.mksvm.c: unknown key. Did you mean 'C'?"),
        ("grids.mksvm.C", [1, -1], "grids.mksvm.C: should be greater than 0"),
        ("grids.mksvm.C", list(range(1, 3000)), "the limit is 10,000"),
        ("grids.mfcc.sigma", {"gm": "x"}, "grids.mfcc.sigma.gm: should be a valid number"),
        ("results", ".", "holds input files"),
        ("results", "csf.tsv", "cannot write to"),
        ("clinic.results", "x", "cohorts.clinic.results: unknown key"),
        ("clinic.participants.path", "gone.tsv", "gone.tsv: No such file"),
        ("clinic.participants.label", "diagnoses", "Did you mean 'diagnosis'?"),
        ("clinic.participants.label", None, "name the column that holds the diagnosis"),
        ("clinic.participants.exclude", ["sub-1"], "exclude: 'sub-1' is not in"),
        ("clinic.modalities.gm.kind", "grey", "unknown kind 'grey'"),
        ("clinic.modalities.gm.smooth", 8, "Did you mean 'smooth_mm'?"),
        ("clinic.modalities.gm.path", "vbm/mwp1{subject}.nii", "the path matches nobody"),
        ("clinic.modalities.gm.path", "gm/mwp1{id}.nii.gz", "must hold {subject}"),
        ("clinic.modalities.csf.columns", ["ptau"], "no column 'ptau'"),
        ("clinic.modalities.a\nb", {"kind": "table", "path": "csf.tsv"}, "cannot be a name"),
        ("clinic.modalities.label", {"kind": "table", "path": "csf.tsv"}, "'label' is taken"),
        ("clinic.tasks.ad.positive", ["MCI"], "nobody has the label 'MCI'. The labels are: AD, CN"),
        ("clinic.tasks.ad.positive", ["cn"], "the label 'cn' is in two classes"),
        ("clinic.tasks.ad.modalities", ["gm", "nett"], "unknown modality 'nett'"),
    ],
)
def test_one_mistake_gives_one_message_that_names_it(config, key, value, message):
    edit_config(config, {key: value})
    (problem,) = problems_of(config)
    assert message in problem


def test_every_problem_is_listed_at_once(config):
    changes = {"sead": 1, "validation.folds": 13, "clinic.modalities.csf.columns": ["ptau"]}
    tasks = {"clinic.tasks.mci": {"positive": "MCI", "negative": "CN"}}
    edit_config(config, changes | tasks | {"clinic.modalities.net.kind": "fmri"})
    edit_text(config.parent / "participants.tsv", "sub-02\tAD\n", "sub-02\tAD\nsub-02\tAD\n")
    listed = "\n".join(problems_of(config))
    for sign in "sead", "'fmri'", "'ptau'", "'MCI'", "sub-02 (2 times)", "'CN' has 12 usable":
        assert sign in listed


def test_small_classes_stop_the_tasks_but_not_the_features(config):
    edit_config(config, {"validation.folds": 13})
    assert len(problems_of(config, ["splits"])) == 2
    assert len(check_study([config], targets=["features"]).cohorts["clinic"].ids) == 24


def test_ids_that_differ_only_in_spelling_are_all_listed(config):
    edit_text(config.parent / "participants.tsv", "sub-0", "sub-")
    problems = problems_of(config)
    assert len(problems) == 3
    assert all("sub-1 / sub-01" in p and "sub-9 / sub-09" in p for p in problems)


@pytest.mark.parametrize("coding", [{"AD": "1", "CN": "0"}, {"AD": "-3.5", "CN": "7"}])
def test_a_table_that_holds_a_recoded_label_is_refused(config, coding):
    text = (config.parent / "participants.tsv").read_text().replace("diagnosis", "group")
    for label, code in coding.items():
        text = text.replace(label, code)
    (config.parent / "csf.tsv").write_text(text)
    (problem,) = problems_of(config)
    assert "the column group is the label, or a copy of it" in problem


@pytest.mark.parametrize(
    ("positive", "negative", "cells"),
    [("yes", "no", ("Yes", "No")), ("010", "1", ("010", "1.0")), ("ad", "cn", ("AD ", " CN"))],
)
def test_labels_match_as_typed_whatever_yaml_would_make_of_them(config, positive, negative, cells):
    edit_text(config, "- AD", f"- {positive}")
    edit_text(config, "- CN", f"- {negative}")
    for label, cell in zip(("AD", "CN"), cells, strict=True):
        edit_text(config.parent / "participants.tsv", label, cell)
    assert len(check_study([config]).cohorts["clinic"].members["ad"]) == 24


def test_a_cohort_overrides_single_keys_and_inherits_the_rest(config):
    shared = {"grids.mksvm": {"C": [2], "beta_step": 0.5}, "seed": 4}
    edit_config(config, shared | {"clinic.grids.mksvm.C": [3], "clinic.validation.repeats": 7})
    cohort = check_study([config]).cohorts["clinic"].settings
    assert (cohort.seed, cohort.validation.folds, cohort.validation.repeats) == (4, 3, 7)
    classifier = cohort.analyses("ad")["group_lasso-mksvm"].method.classifiers[0]
    assert (classifier.C, classifier.beta_step) == ((3,), 0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2\n", "line 2: the key 'seed' appears twice"),
        ("cohorts:\n\tclinic: 1\n", "line 2"),
        ("a: {path: {subject}.nii}\n", "put paths that hold {subject} in quotes"),
        ("", "holds no settings"),
        ("seed: 1\n", "cohorts: this key is required"),
        ("a: " + "[" * 5000 + "]" * 5000, "too large"),
        ("a: &a [*a]", "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_config_file_is_explained(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(text)
    assert message in problems_of(tmp_path / "study.yaml")[0]


@pytest.mark.parametrize("visit", ["_ses-m06", "_run-2_echo-1", "_MR2"])
def test_ids_that_name_a_visit_are_grouped_by_person(config, visit):
    edit_text(config.parent / "participants.tsv", "sub-02\t", f"sub-01{visit}\t")
    first, second, *_ = check_study([config]).cohorts["clinic"].people.everyone
    assert (second.id, second.person) == (f"sub-01{visit}", first.person)


def test_faults_in_other_people_s_rows_do_not_stop_a_table(config):
    edit_text(config.parent / "csf.tsv", "sub-01\t", "\tpg/mL\t\nx\t>1700\t1\nx\t1\t1\nsub-01\t")
    assert len(check_study([config]).cohorts["clinic"].present["csf"]) == 24
