"""Which settings come from the model, and which from the new config."""

from dataclasses import replace

import pytest

from neurofuse.atlas.loading import AtlasFiles
from neurofuse.errors import UserError
from neurofuse.frozen import load
from neurofuse.frozen.new_config import chosen_cohorts, extraction_config
from neurofuse.frozen.recipes import Luggage, recipe_of
from tests.folders import LABELS, save_image
from tests.frozen.clinic import FILES
from tests.phantoms import kind


def derived(stored, top=None, **changes):
    frozen = load(stored / "model")
    modalities = {name: keys | changes.get(name, {}) for name, keys in FILES.items()}
    cohort = {"participants": {"path": "people.tsv", "label": "gone"}, "modalities": modalities}
    chosen, _ = chosen_cohorts(frozen, {"cohorts": {"c": cohort}, **(top or {})}, [])
    return extraction_config(frozen, chosen, stored / "people")["cohorts"]["c"]


def test_the_model_defines_the_features_and_the_config_describes_the_files(stored):
    cohort = derived(stored, gm={"space": "IXI549Space", "head_size": "tiv", "smooth_mm": "4"})
    gm, fdg, csf, _ = (cohort["modalities"][name] for name in FILES)
    assert (gm["space"], gm["head_size"], gm["measure"]) == ("IXI549Space", "tiv", "volume")
    assert gm["atlas"]["image"].startswith(str(stored / "model"))
    assert fdg["reference"].startswith(str(stored / "model"))
    assert csf["columns"] == ["tau", "abeta", "apoe"]
    assert "label" not in cohort["participants"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gm": {"smooth_mm": "8"}}, "smooth_mm is 8.0, but the model was trained with 4.0"),
        ({"gm": {"smooth_mm": None}}, "smooth_mm is none"),
        ({"gm": {"layout": "fmriprep"}}, "measure is density"),
        ({"gm": {"head_size": None}}, "adjusts for head_size"),
        ({"gm": {"kind": "cbf"}}, "trained on kind gm, not cbf"),
        ({"gm": {"atlas": "aal90"}}, "the atlas is not the one"),
        ({"top": {"atlas": "aal116"}}, "the atlas is not the one"),
        ({"top": {"atlass": "aal116"}}, "Did you mean 'atlas'"),
        ({"fdg": {"reference": "pons"}}, r"reference is \[pons\]"),
        ({"fdg": {"reference": "other.nii.gz"}}, "the reference is not the one"),
        ({"csf": {"columns": ["tau"]}}, "leaves out abeta"),
        ({"csf": {"path": "people.tsv"}}, "no column 'tau'"),
        ({"snp": {"snps": ["rs1"]}}, r"snps is \[rs1\]"),
    ],
)
def test_a_conflict_is_refused(stored, changes, message):
    save_image(stored / "people/other.nii.gz", LABELS == 5)
    with pytest.raises(UserError, match=message):
        derived(stored, **changes)


def derived_for(stored, kind, atlas, given):
    """For a model whose one modality had these settings."""
    recipe = recipe_of([(kind, atlas)], stored, Luggage())
    frozen = load(stored / "model")
    frozen = replace(frozen, manifest=frozen.manifest.model_copy(update={"recipes": {"x": recipe}}))
    cohort = {"participants": {"path": "none"}, "modalities": {"x": given}, "atlas": None}
    return extraction_config(frozen, {"c": cohort}, stored)["cohorts"]["c"]["modalities"]["x"]


def test_runs_must_be_cleaned_as_the_training_ones_were(stored):
    trained = kind("bold", confounds="{subject}.tsv", window_s=60, tr=2)
    with pytest.raises(UserError, match="Name each run's file as `confounds`"):
        derived_for(stored, trained, "aal90", {"path": "x"})
    keys = derived_for(stored, trained, "aal90", {"path": "x", "space": "native"})
    assert keys["window_s"] == 60 and "tr" not in keys


def test_an_atlas_s_transform_serves_only_its_template(stored):
    (stored / "warp.mat").write_text("a transform")
    trained = kind("pet", space="MNI152NLin2009cAsym")
    atlas = AtlasFiles(name="aal90", transform="warp.mat")

    def transform(space):
        keys = derived_for(stored, trained, atlas, {"path": "x", "space": space})
        return keys["atlas"].get("transform", "")

    assert transform("MNI152NLin2009cAsym").endswith("warp.mat")
    assert not transform("native")
    with pytest.raises(UserError, match="these scans are in mni152nlin6asym"):
        transform("MNI152NLin6Asym")


def test_cohorts_without_the_modalities_are_named_and_pools_stand_for_their_cohorts(stored):
    frozen, full = load(stored / "model"), {"modalities": FILES}
    cohorts = {"a": full, "b": full, "c": full, "d": {"modalities": {"eeg": {}}}}
    config = {"cohorts": cohorts | {"both": {"pool": ["a", "c"]}}}
    chosen, (note,) = chosen_cohorts(frozen, config, [])
    assert list(chosen) == ["a", "b", "c"] and note.startswith("cohorts.d has eeg")
    assert list(chosen_cohorts(frozen, config, ["both"])[0]) == ["a", "c"]
    with pytest.raises(UserError, match="needs a modality named"):
        chosen_cohorts(frozen, config, ["d"])
