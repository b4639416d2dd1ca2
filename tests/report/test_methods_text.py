"""The methods text: of a study that has run, and of configs with made-up artifacts."""

import json
import re

import numpy as np
import pytest
import yaml
from markdown_it import MarkdownIt

from neurofuse.classification import CLASSIFIERS
from neurofuse.features import KINDS
from neurofuse.features.networks.dynamic import LEAST_WINDOW_KEPT
from neurofuse.io.artifacts import write_arrays, write_records, write_tsv
from neurofuse.io.names import file_name
from neurofuse.paths import WORKFLOW
from neurofuse.plan.jobs import CohortJobs
from neurofuse.plan.study import survey_study
from neurofuse.preprocess.asl.kinetics import PARTITION_ML_PER_G
from neurofuse.report import methods
from neurofuse.report.methods import WORDING, methods_text
from neurofuse.report.methods.phrases import number
from neurofuse.selection import SELECTORS
from neurofuse.stages import provenance
from tests.folders import PEOPLE, edit_config, neurofuse, write_study

TABLE = {"kind": "table", "path": "data/csf.tsv"}
NETWORK = {"tr": 2, "window_volumes": 50, "step_volumes": 2}
ROWS = 12


def prose(folder):
    """The paragraphs, once they have passed what holds for every text."""
    made = methods_text(folder)
    paragraphs = [paragraph for _, own in made.sections for paragraph in own]
    text = "\n".join(paragraphs)
    assert all(own for _, own in made.sections)
    assert all(p[0] in "“" + p[0].upper() and p.endswith(".") for p in paragraphs), text
    assert not re.search(
        r" [,.;:)]|[,;(][,.;)]|\.\.|  |None|\{[{%]|[a-z]\.[A-Z“]|“”|[,;][^\s\d]", text
    ), text
    assert not re.search(r"sub-\d|data/|\.nii|\.tsv|\.csv|\.bed", text), text
    cited = set(re.findall(r"([\w-]+)(?: et al\.| and [A-Z]\w+)?(?:, | \()(\d{4})[;)]", text))
    listed = [re.match(r"([\w-]+),.*?\((\d{4})\)", each).groups() for each in made.references]
    assert cited == set(listed)
    assert len(re.findall(r"^@", made.bibtex, re.MULTILINE)) == len(listed)
    return text


def planned(folder, config, qc=None, folds=lambda row: row % 3 + 1, basis="folds"):
    """Write each cohort's real config.yaml, and made-up tables. Return the last one's folder."""
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    study = survey_study([folder / "study.yaml"], {}, problems := [])
    assert not [problem for problem in problems if problem.startswith("study.yaml")]
    for survey, own in zip(study.cohorts.values(), study.folders, strict=True):
        told = json.loads(CohortJobs(survey, ledger=None).provenance())["arguments"]
        provenance.run(**told, config=own / "config.yaml", versions=own / "versions.tsv")
        _write_tables(own, survey.settings, qc or {}, folds, basis)
    return own


def _write_tables(folder, cohort, qc, folds, basis):
    prefixes = [f"{name}:" for name in cohort.pool] if cohort.pool else [""]
    ids = [f"{prefixes[row % len(prefixes)]}sub-{row}" for row in range(ROWS)]
    people = [
        {"participant_id": id_, "person": id_, "site": "ab"[row % 2] * cohort.has_sites}
        for row, id_ in enumerate(ids)
    ]
    write_records(folder / "participants.tsv", [row | {"included": True} for row in people])
    for name in cohort.modalities:
        figures = qc.get(name, [NETWORK])
        rows = [{"participant_id": id_, "status": "ok"} for id_ in ids]
        rows = [row | figures[k % len(figures)] for k, row in enumerate(rows)]
        write_records(folder / "qc" / file_name(name, ".tsv"), rows)
        features = np.arange(500 if cohort.modalities[name].kind == "genotypes" else 90)
        write_arrays(folder / "features" / file_name(name, ".npz"), {"features": features})
    metrics = []
    for name, task in cohort.tasks.items():
        own, size = folder / "tasks" / file_name(name), ROWS // len(task.groups)
        counts = dict.fromkeys(["missing", "failed", "excluded", "incomplete"], 0)
        counts |= dict.fromkeys(["listed", "analysed", "persons"], size)
        write_records(own / "classes.tsv", [{"class": "+".join(g)} | counts for g in task.groups])
        write_records(own / "people.tsv", people)
        write_tsv(own / "splits.tsv", ["repeat", "fold"], ((1, folds(row)) for row in range(ROWS)))
        for method in cohort.analyses(name):
            metrics.append({"task": name, "method": method, "basis": basis})
            write_tsv(own / file_name(method) / "parameters.tsv", ["fell_back"], [[False]])
    write_records(folder / "metrics.tsv", metrics, ["task"])


def cohort_of(modalities=None, participants=(), **keys):
    return {
        "participants": {"path": "data/people.tsv", "label": "dx", **dict(participants)},
        "modalities": modalities or {"m": TABLE},
        "tasks": {"t": {"positive": "AD", "negative": "CN"}},
        "methods": ["none-svm"],
    } | keys


def image(kind, **keys):
    return {"kind": kind, "path": "data/mwp1{subject}.nii.gz", **keys}


@pytest.fixture
def text_of(tmp_path):
    def text(cohort, **artifacts):
        return prose(planned(tmp_path, {"cohorts": {"c": cohort}}, **artifacts))

    return text


def check(text, says=(), omits=()):
    assert [phrase for phrase in says if phrase not in text] == [], text
    assert [phrase for phrase in omits if phrase in text] == [], text


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    config = write_study(tmp_path_factory.mktemp("methods"))
    rows = [
        (id_, "AD" if k % 2 else "CN", 60 + 7 * k % 23, "ab"[k // 2 % 2])
        for k, id_ in enumerate(PEOPLE)
    ]
    write_tsv(
        config.parent / "participants.tsv", ["participant_id", "diagnosis", "*age*", "s"], rows
    )
    (config.parent / "gm" / "mwp1sub-01.nii.gz").unlink()
    (config.parent / "gm" / "mwp1sub-02.nii.gz").write_text("broken")
    changes = {
        "seed": 7,
        "methods": ["group_lasso-mksvm"],
        "confounds": ["*age*"],
        "demographics": ["*age*"],
        "harmonize": "combat",
        "clinic.participants.site": "s",
        "clinic.participants.exclude": ["sub-03"],
        "clinic.tasks.ad.operating_point": {"sensitivity": 0.9},
    }
    edit_config(config, changes)
    neurofuse("run", config, "evaluate", "--cores", 1)
    return config.parent / "results" / "clinic"


def test_a_real_run_is_described_by_its_own_numbers(finished):
    says = [
        "listed 24 participants, of whom 21 were analysed, from 2 sites.",
        "AD (the positive class, n = 11) from CN (n = 10)",
        "1 by the study's criteria (CN: 1), 1 for missing data (CN: 1) and 1 for unusable data (AD",
        "windows of 20 volumes (TR 2 s)",
        "removed from “gm” and “net” with parametric ComBat",
        "removed “*age*” and site from every feature",
        "stratified 3-fold cross-validation, repeated twice",
        "a sensitivity of 90%",
        "given only “*age*” and the site",
        "Welch's t-test (“*age*”)",
        "computed in each test fold and averaged",
        f"NumPy {np.__version__}",
        "seed was 7.",
    ]
    check(prose(finished), says, ["greedy", "dcm2niix", "permutation", "Anatomical", str(finished)])


def test_markdown_renders_as_the_plain_text(finished):
    made = methods_text(finished)
    inline = [t.children for t in MarkdownIt().enable("strikethrough").parse(made.markdown)]
    parts = [own for own in inline if own]
    assert {token.type for own in parts for token in own} == {"text"}
    expected = [text for heading, own in made.sections for text in (heading, *own)]
    shown = ["".join(token.content for token in own) for own in parts]
    assert shown == ["Methods", *expected, "References", *made.references]
    assert "“<i>x</i>”" in "".join(shown)


@pytest.mark.parametrize(
    ("recipe", "says"),
    [
        (
            "hao2020",
            [
                "In “mfcc-raw” these differed: the similarity matrix itself as the penalty matrix.",
                "σ ∈ {0.01, 0.1, 1, 10} for “mri”",  # noqa: RUF001
                "“mfcc-mksvm” was also run on each modality alone.",
                "optimistically biased",
            ],
        ),
        (
            "zhang2014",
            [
                "In “snp”, variants were kept",
                "at most 189 were retained, ranked without the labels by the Laplacian score",
                "Modalities “snp” and “snp_laplacian”: allele counts",
                "objective reconstructed",
                "fitted all classes jointly",
            ],
        ),
        ("song2023", ["reconstruction of Song et al. (2023)", "repeated 10 times", "betweenness"]),
    ],
)
def test_recipes(tmp_path, recipe, says):
    config = yaml.safe_load((WORKFLOW / "config" / "examples" / f"{recipe}.yaml").read_text())
    check(prose(planned(tmp_path, config)), says)


ASL = {"efficiency": 0.85, "blood_t1": 1.65, "route": "template"}
PAIRED = ASL | {"pairs": 30, "m0_type": "Separate", "m0_recovery": 0.9}


@pytest.mark.parametrize(
    ("modality", "qc", "says", "omits"),
    [
        (image("gm", smooth_mm=8), [{}], ["volume (mL)", "8 mm"], ["Colin27", "egression"]),
        (image("gm", measure="density", head_size="tiv"), [{}], ["size (“tiv”)"], ["modulated"]),
        (image("t1w"), [{}], ["greedy", "Jacobian", "intracranial volume from"], ["dcm2niix"]),
        (image("t1w", measure="density"), [{}], ["density"], ["Jacobian", "intracranial"]),
        (image("pet"), [{"frames_used": 1}], ["the cerebellum"], ["rames"]),
        (image("pet", reference="data/a.nii"), [{}], ["reference mask"], ["cerebellum"]),
        (image("pet", reference="none"), [{}], ["no division"], ["ratio:"]),
        (
            image("pet", space="native", window_min=[30, 60], reference=["pons", "Vermis_6"]),
            [{"route": "t1", "frames_used": 4}] * 2 + [{"route": "template", "frames_used": 1}],
            ["template (n = 8) or affinely to the template (n = 4)", "In 8 dynamic", "greedy"],
            [],
        ),
        (image("cbf", space="native"), [{"route": "template"}], ["affinely"], ["T1", "greedy"]),
        (
            image("asl", hematocrit="hct", hematocrit_fallback=40, m0_divisor=10),
            [PAIRED | {"hematocrit_source": "table"}, PAIRED | {"hematocrit_source": "fallback"}],
            ["separate scan", "haematocrit of 0.4 (n = 6)", f"{PARTITION_ML_PER_G} mL/g", "of 10."],
            ["difference images"],
        ),
        (
            image("asl"),
            [ASL | {"m0_type": "Estimate"}],
            ["difference images were used."],
            ["realigned", "partition", "Lu et al."],
        ),
        (image("asl"), [{"m0_type": "none", "route": "t1"}], ["supplied"], ["Alsop", "M0"]),
        (
            image("bold", space="native", censor_fd_mm=0.4, low_pass_hz=None),
            [
                NETWORK | {"route": "t1", "slice_timing": state, "confounds": 8, "mean_fd_mm": 0.1}
                for state in ("corrected", "not recorded")
            ],
            ["mid-acquisition (n = 6)", "high-pass", "Six motion", f"{LEAST_WINDOW_KEPT:.0%}"],
            ["band-pass"],
        ),
        (
            image("bold", confounds="data/rp_{subject}.txt", drop_volumes=0, detrend=False),
            [NETWORK | {"confounds": 6}],
            ["(6 in all)"],
            ["white-matter", "discarded", "detrended", "displacement", "Slice"],
        ),
        (
            image("timeseries", tr=2, densities=0.2, weighted=True),
            [NETWORK, NETWORK | {"tr": 3, "window_volumes": 34}],
            ["34 to 50 volumes (TR 2 to 3 s)", "length 1/r", "a density of 0.2."],
            ["Butterworth", "over densities"],
        ),
        (
            {"kind": "regions", "path": "data/{subject}/aseg.stats"},
            [{}],
            ["FreeSurfer", "intracranial volume"],
            ["atlas"],
        ),
        ({"kind": "genotypes", "path": "data/a.bed"}, [{}], ["10⁻⁶"], ["ranked", "candidate"]),
    ],
)
def test_kinds_say_what_qc_recorded(text_of, modality, qc, says, omits):
    check(text_of(cohort_of({"m": modality}), qc={"m": qc}), says, omits)


def test_losses_and_visits_are_counted_by_class(tmp_path):
    folder = planned(tmp_path, {"cohorts": {"c": cohort_of({"a": TABLE, "b": TABLE})}})
    header = ["class", "listed", "analysed", "missing", "failed", "excluded", "incomplete"]
    rows = [("CN", 9, 6, 3, 0, 0, 1), ("A\n\nD", 8, 6, 1, 1, 0, 2)]
    write_tsv(folder / "tasks" / "t" / "classes.tsv", header, rows)
    people = [(f"sub-{row}", f"sub-{row // 2}", "") for row in range(ROWS)]
    write_tsv(folder / "tasks" / "t" / "people.tsv", ["participant_id", "person", "site"], people)
    says = [
        "These 12 records came from 6 persons.",
        "Of its 17 listed records, we excluded 4 for missing data (CN: 3; A D: 1) and 1 for",
        "We kept 3 with only some",
        "set to zero",
        "same side of every split",
    ]
    check(prose(folder), says, ["criteria"])


def test_dicom_is_known_by_the_listed_scans(tmp_path):
    folder = planned(tmp_path, {"cohorts": {"c": cohort_of({"m": image("t1w")})}})
    write_tsv(folder / "scans.tsv", ["modality", "role", "path"], [("m", "path", "data/dicom")])
    check(prose(folder), ["converted with dcm2niix"])


@pytest.mark.parametrize(
    ("design", "folds", "basis", "says", "omits"),
    [
        (
            "leave_one_out",
            lambda row: row + 1,
            "pooled",
            ["person-out", "lacked a"],
            ["repeated 5"],
        ),
        ("leave_one_site_out", lambda row: row % 2 + 1, "weighted_folds", ["over 2 sites"], []),
        (
            {"test_on": "b"},
            lambda row: 1 if row < 4 else None,
            "held_out",
            ["site “b” (n = 4) after training on the rest (n = 8)"],
            ["doubled", "10-fold"],
        ),
        (
            {"splits": "data/own.csv"},
            lambda row: row % 4 or None,
            "folds",
            ["3 predefined folds (with n = 3 used for training only)"],
            ["10-fold", "repeats"],
        ),
    ],
)
def test_designs(text_of, design, folds, basis, says, omits):
    cohort = cohort_of(participants={"site": "s"}, validation={"design": design})
    check(text_of(cohort, folds=folds, basis=basis), says, omits)


@pytest.mark.parametrize(
    ("keys", "says", "omits"),
    [
        ({}, ["One method"], ["Holm", "baseline", "selected", "kernel weights", "threshold"]),
        ({"tasks": {}}, ["listed 12 participants."], ["validation", "seed", "Selectors"]),
        ({"validation": {"permutations": 99}}, ["(b + 1)/100"], ["within sites", "Holm"]),
        ({"validation": {"criterion": "auc"}}, ["highest mean area"], ["correlation"]),
        ({"confounds": "age", "fit_confounds_on": "controls"}, ["negative class only"], []),
        ({"methods": "auto"}, ["linear and radial basis", "300 trees"], ["highest mean"]),
        (
            {"methods": ["auto", "none-svm"], "grids": {"mksvm": {"kernel": "linear"}}},
            ["Except in “auto”"],
            ["radial"],
        ),
        (
            {"participants": {"where": {"RID": ["sub-1"], "age": {"min": 55}}, "exclude": "sub-2"}},
            ["depended on “RID” and “age” (at least 55)."],
            [],
        ),
        (
            {
                "modalities": {"m": {"kind": "genotypes", "path": "data/a.bed"}},
                "participants": {"site": "s"},
                "harmonize": "combat",
            },
            ["removed site from every feature"],
            ["ComBat"],
        ),
        (
            {"modalities": dict.fromkeys("abcd", TABLE), "methods": ["lasso-mksvm", "lasso-svm"]},
            ["hill climbing", "In “lasso-svm” these differed: fitted to all modalities together"],
            [],
        ),
    ],
)
def test_settings_decide_the_sentences(text_of, keys, says, omits):
    check(text_of(cohort_of(**keys)), says, omits)


def test_a_pool_gives_each_cohorts_own_pipeline(tmp_path):
    cohorts = {
        "north": cohort_of({"gm": image("gm"), "csf": TABLE}),
        "south": cohort_of({"gm": image("gm", smooth_mm=6), "csf": TABLE}),
        "both": {"pool": ["north", "south"], "tasks": cohort_of()["tasks"]},
    }
    text = prose(planned(tmp_path, {"cohorts": cohorts}))
    check(text, ["“north” and “south” were pooled", "Modality “csf”: ", "given only the cohort"])
    assert ["6 mm" in line for line in text.split("\n") if "“gm” in" in line] == [False, True]


@pytest.mark.parametrize("selector", SELECTORS)
def test_every_selector_has_a_sentence(text_of, selector):
    check(text_of(cohort_of(methods=f"{selector}-svm")), [f"“{selector}” "])


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_every_classifier_has_a_sentence(text_of, monkeypatch, classifier):
    monkeypatch.setattr("neurofuse.classification.hdnn.find_spec", lambda _: True)
    check(text_of(cohort_of(methods=f"none-{classifier}")), [f"“{classifier}” "])


def test_plug_ins_without_wording_are_named_with_their_settings(text_of, monkeypatch):
    monkeypatch.setitem(SELECTORS._locations, "fresh", "hypergraph:Hypergraph")
    monkeypatch.setitem(KINDS._locations, "fresh", "pet:Pet")
    modality = image("fresh", reference="data/mask.nii", window_min=[30, 60])
    says = [
        "The selector “fresh” was used. Its settings were: ",
        "“k” = 7",
        "kind “fresh” were used (“window_min”",
    ]
    check(text_of(cohort_of({"m": modality}, methods="fresh-svm")), says, ["Laplacian"])


def test_every_reference_can_be_cited_and_is_plain_bibtex():
    works = methods._data("references")
    files = [path for path in WORDING.rglob("*.*") if path.stem != "references"]
    keys = {
        key for path in files for key in re.findall(r'"([a-z]+\d{4})"', path.read_text("utf-8"))
    }
    assert keys == set(works)
    bibliography = methods.Bibliography(works)
    bibliography.cite(*works)
    bibtex = bibliography.bibtex()
    assert bibtex.isascii() and bibtex.count("{") == bibtex.count("}")
    check(bibtex, ["{Alzheimer}'s disease", r"Alzheimer's \& Dementia", r"M{\"o}lder, F. and"])


@pytest.mark.parametrize(
    ("value", "shown"), [(1.0, "1"), (0.1 + 0.2, "0.3"), (10_000, "10,000"), (1e-6, "10⁻⁶")]
)
def test_numbers(value, shown):
    assert number(value) == shown
